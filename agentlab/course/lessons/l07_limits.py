from typing import Any

from agentlab.course.comparing import compare
from agentlab.course.exercise import Function, exercise, require
from agentlab.course.inputs import Arguments, Dice, assistant_message, every, generated, joined
from agentlab.wire.scripts import Play, Scene, script, use

FILES: dict[str, str] = {}


@script("Tell me when the bread is done.", needs="check_oven")
def wait(scene: Scene) -> Play:
    while True:
        oven = yield use("check_oven")
        if "is done" in oven.text:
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
    def spending(dice: Dice) -> Arguments:
        used = {}
        limits = {}
        for name in dice.different(["steps", "dollars", "seconds", "tokens"], 1, 4):
            used[name] = dice.pick([0, 0.25, 1, 4, 5, 9])
            limits[name] = dice.pick([None, None, 0, 0.5, 1, 5, 20])
        return used, limits

    compare(answer, over_limit, generated(spending))


def is_stuck(failures: list[str]) -> bool:
    return any(failures.count(call) >= 3 for call in failures)


@exercise(
    is_stuck,
    'Try it on ["a", "b", "a", "b", "a"]: a model that goes back and forth between two wrong ideas.',
    "Count each call in the whole list, wherever it stands.",
)
def check_is_stuck(answer: Function) -> None:
    histories = ["", *joined("abc", 5), "abcdefg", "aabbccdd", "abcdaefgha", "aaabcdefghijkl"]
    compare(answer, is_stuck, every([list(history) for history in histories]))


def closing_results(reply: dict[str, Any]) -> list[dict[str, Any]]:
    results = []
    for block in reply["content"]:
        if block["type"] == "tool_use":
            result = {"type": "tool_result", "tool_use_id": block["id"], "content": "Not run.", "is_error": True}
            results.append(result)
    return results


@exercise(
    closing_results,
    'Make one result for each block whose "type" is "tool_use".',
    'A result has four keys: "type", "tool_use_id", "content" and "is_error".',
)
def check_closing_results(answer: Function) -> None:
    def results(function: Function, reply: Any) -> Any:
        found = function(reply)
        if not isinstance(found, list | tuple):
            return found
        # The API takes results in any order, and their content as a string or as a block of text.
        for result in found:
            require(isinstance(result, dict), f"Each result must be a dictionary, but one is {result!r}.")
            if result.get("content") == [{"type": "text", "text": "Not run."}]:
                result["content"] = "Not run."
        return sorted(found, key=lambda result: str(result.get("tool_use_id")))

    compare(answer, closing_results, generated(lambda dice: (assistant_message(dice),), 100), results)


EXERCISES = [check_over_limit, check_is_stuck, check_closing_results]
