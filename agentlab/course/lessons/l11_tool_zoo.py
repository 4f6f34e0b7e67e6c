import itertools
from collections import Counter
from typing import Any

from agentlab.course.comparing import compare, in_any_order
from agentlab.course.exercise import Function, exercise
from agentlab.course.inputs import Arguments, Dice, every, generated
from agentlab.schema import Schema
from agentlab.wire.scripts import Play, Scene, Script, report, script, use

FILES: dict[str, str] = {}


@script("What is in order 3310?", r"^What is in order (\d+)\??$", "find_order")
def look_up_order(scene: Scene) -> Play:
    number = int(scene.match[1])
    got = yield use("find_order", number=number)
    return report(got, f"Order {number} holds:")


SCRIPTS: list[Script] = [look_up_order]


def worst_pair(confusion: dict[tuple[str, str], int]) -> set[str]:
    mixed: Counter[frozenset[str]] = Counter()
    for (right, picked), count in confusion.items():
        if right != picked:
            mixed[frozenset([right, picked])] += count
    pair, _ = mixed.most_common(1)[0]
    return set(pair)


@exercise(
    worst_pair,
    "Skip the entries in which the right tool was picked.",
    "frozenset([right, picked]) is the same key in both directions. Add the counts up under it.",
)
def check_worst_pair(answer: Function) -> None:
    tools = ["find", "cancel", "pay", "bake"]

    def table_without_a_tie(dice: Dice) -> Arguments:
        while True:
            confusion = {}
            for pair in dice.different(every(tools, tools), 1, 10):
                confusion[pair] = dice.number(1, 9)
            totals = []
            for one, other in itertools.combinations(tools, 2):
                totals.append(confusion.get((one, other), 0) + confusion.get((other, one), 0))
            if totals.count(max(totals)) == 1:
                return (confusion,)

    def pair(function: Function, confusion: Any) -> Any:
        result = function(confusion)
        if isinstance(result, set | frozenset):
            return sorted(result)  # a set would be shown in another order on each run
        return in_any_order(result)

    compare(answer, worst_pair, generated(table_without_a_tie, 200), pair)


def merged_schema(actions: list[str]) -> dict[str, Any]:
    fields = {"action": {"type": "string", "enum": actions}, "details": {"type": "string"}}
    return {"type": "object", "properties": fields, "required": ["action"]}


@exercise(
    merged_schema,
    'Start from {"type": "object", "properties": {...}, "required": [...]}, as in lesson 02.',
    '{"type": "string", "enum": actions} allows only those strings.',
)
def check_merged_schema(answer: Function) -> None:
    def schema_says(function: Function, actions: list[str], call: Any) -> str:
        if Schema(function(actions)).problem(call):
            return "the schema refuses the call"
        return "the schema allows the call"

    calls: list[Any] = [{}, {"details": "3310"}, "find"]
    for action in ("find", "cancel", "bake", "fin", "", 3):
        calls.append({"action": action})
        for details in ("3310", "", 3, ["a"]):
            calls.append({"action": action, "details": details})
    actions = [["bake"], ["find", "cancel"], ["cancel", "bake", "find"]]
    compare(answer, merged_schema, every(actions, calls), schema_says)


EXERCISES = [check_worst_pair, check_merged_schema]
