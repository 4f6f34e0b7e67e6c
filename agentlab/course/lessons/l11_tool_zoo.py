from collections import Counter
from typing import Any

import jsonschema_rs

from agentlab.course.exercise import Function, exercise, table
from agentlab.wire.scripts import Script

FILES: dict[str, str] = {}
SCRIPTS: list[Script] = []


def worst_pair(confusion: dict[tuple[str, str], int]) -> set[str]:
    mixed: Counter[frozenset[str]] = Counter()
    for (right, picked), count in confusion.items():
        if right != picked:
            mixed[frozenset([right, picked])] += count
    return set(mixed.most_common(1)[0][0])


@exercise(
    worst_pair,
    "Skip the entries in which the right tool was picked.",
    "frozenset([right, picked]) is the same key in both directions. Add the counts up under it.",
)
def check_worst_pair(answer: Function) -> None:
    table(
        answer,
        ({("a", "a"): 9, ("a", "b"): 1}, {"a", "b"}),
        ({("a", "b"): 2, ("b", "a"): 2, ("c", "d"): 3}, {"a", "b"}),
    )


def merged_schema(actions: list[str]) -> dict[str, Any]:
    fields = {"action": {"type": "string", "enum": actions}, "details": {"type": "string"}}
    return {"type": "object", "properties": fields, "required": ["action"]}


@exercise(
    merged_schema,
    'Start from {"type": "object", "properties": {...}, "required": [...]}, as in lesson 02.',
    '{"type": "string", "enum": actions} allows only those strings.',
)
def check_merged_schema(answer: Function) -> None:
    table(
        jsonschema_rs.validator_for(answer(["find", "cancel"]), offline=True).is_valid,
        ({"action": "cancel", "details": "3310"}, True),
        ({"action": "find"}, True),
        ({"action": "bake"}, False),
        ({"details": "3310"}, False),
        ({"action": "find", "details": 3}, False),
    )


EXERCISES = [check_worst_pair, check_merged_schema]
