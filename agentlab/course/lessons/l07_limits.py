from typing import Any

from agentlab.course.exercise import Function, exercise, table
from agentlab.wire.scripts import Play, Scene, script, use

FILES: dict[str, str] = {}


@script("Tell me when the bread is done.", needs="check_oven")
def wait(scene: Scene) -> Play:
    while "is done" not in (yield use("check_oven")).text:
        pass
    return "The bread is done."


@script("Never mind. Thank you.")
def thanks(scene: Scene) -> str:
    return "You are welcome."


SCRIPTS = [wait, thanks]


def over_limit(used: dict[str, float], limits: dict[str, float | None]) -> str | None:
    for name, limit in limits.items():
        if limit is not None and used[name] >= limit:
            return name
    return None


@exercise(
    over_limit,
    "Loop over limits.items(), and return the first name that has been used up.",
    "A limit of 0 is a limit, so test `is not None`. Reaching a limit counts: use >=.",
)
def check_over_limit(answer: Function) -> None:
    used = {"steps": 5, "dollars": 0.0}
    table(
        answer,
        (used, {"steps": 6, "dollars": 1}, None),
        (used, {"steps": 5, "dollars": 1}, "steps"),
        (used, {"steps": None, "dollars": 1}, None),
        (used, {"steps": 9, "dollars": 0}, "dollars"),
    )


def is_stuck(failures: list[str]) -> bool:
    return any(failures.count(call) >= 3 for call in failures)


@exercise(
    is_stuck,
    'Try it on ["a", "b", "a", "b", "a"]: a model that goes back and forth between two wrong ideas.',
    "Count each call in the whole list, wherever it stands.",
)
def check_is_stuck(answer: Function) -> None:
    table(answer, (list("aaa"), True), (list("ababa"), True), (list("aa"), False), (list("abcde"), False), ([], False))


def closing_results(reply: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"type": "tool_result", "tool_use_id": block["id"], "content": "Not run.", "is_error": True}
        for block in reply["content"]
        if block["type"] == "tool_use"
    ]


@exercise(
    closing_results,
    'Make one result for each block whose "type" is "tool_use".',
    'A result has four keys: "type", "tool_use_id", "content" and "is_error".',
)
def check_closing_results(answer: Function) -> None:
    text, calls = {"type": "text", "text": "Hm."}, [{"type": "tool_use", "id": name} for name in "ab"]
    replies = [{"content": [text]}, {"content": [text, calls[0]]}, {"content": calls}]
    table(answer, *[(reply, closing_results(reply)) for reply in replies])


EXERCISES = [check_over_limit, check_is_stuck, check_closing_results]
