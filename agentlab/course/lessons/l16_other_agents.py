from typing import Any

from agentlab.course.comparing import compare
from agentlab.course.exercise import Function, exercise
from agentlab.course.inputs import Arguments, Dice, generated
from agentlab.course.lessons.l07_limits import wait
from agentlab.wire.scripts import Play, Scene, report, script, use

FILES = {"prices.txt": "rye 4\nspelt 5\nbun 3\n", "README.md": "The prices are in prices.txt.\n"}


@script("Raise the price of rye to 5.", needs="list_files read_file edit_file")
def raise_rye(scene: Scene) -> Play:
    yield use("list_files", path=".")
    prices = yield use("read_file", path="prices.txt")
    if "rye 5" in prices.text:
        return "Rye costs 5 already."
    edited = yield use("edit_file", path="prices.txt", old_str="rye 4", new_str="rye 5")
    if edited.failed:
        return report(edited, "")
    return "Rye now costs 5."


SCRIPTS = [raise_rye, wait]


def filled_by(messages: list[dict[str, Any]]) -> dict[str, int]:
    names = {}
    sizes: dict[str, int] = {}
    for message in messages:
        if isinstance(message["content"], str):
            continue
        for block in message["content"]:
            if block["type"] == "tool_use":
                names[block["id"]] = block["name"]
            if block["type"] == "tool_result":
                name = names[block["tool_use_id"]]
                sizes[name] = sizes.get(name, 0) + len(block["content"])
    return sizes


def history(dice: Dice) -> Arguments:
    messages: list[dict[str, Any]] = [{"role": "user", "content": "Go."}]
    for step in range(dice.number(0, 3)):
        calls: list[dict[str, Any]] = dice.several([{"type": "text", "text": "Next."}], 0, 1)
        results = []
        for letter in dice.different("ab", 1, 2):
            call_id = f"{letter}{step}"
            calls.append({"type": "tool_use", "id": call_id, "name": dice.pick(["read", "bash"]), "input": {}})
            results.append({"type": "tool_result", "tool_use_id": call_id, "content": "x" * dice.number(1, 9)})
        messages.append({"role": "assistant", "content": calls})
        messages.append({"role": "user", "content": dice.different(results, 2, 2)})  # in either order
    return (messages,)


@exercise(
    filled_by,
    "A result does not name its tool. As you pass each tool_use block, keep its name under its id.",
    "A message's content may be a plain string, which holds no blocks.",
)
def check_filled_by(answer: Function) -> None:
    compare(answer, filled_by, generated(history, 100))


def lost_at(before: list[dict[str, Any]], after: list[dict[str, Any]]) -> int | None:
    for index, block in enumerate(before):
        if index == len(after):
            return index
        if {**block, "cache_control": None} != {**after[index], "cache_control": None}:
            return index
    return None


def two_requests(dice: Dice) -> Arguments:
    def block(text: str) -> dict[str, Any]:
        mark = dice.pick([{}, {}, {"cache_control": {"type": "ephemeral"}}])
        return {"type": "text", "text": text, **mark}

    before = dice.several("ab", 0, 4)
    after = before[: dice.number(0, 6)] + dice.several("ab", 0, 2)
    return [block(text) for text in before], [block(text) for text in after]


@exercise(
    lost_at,
    "Go through `before` with enumerate. What `after` adds at its end loses nothing.",
    "Compare copies of the two blocks that have no cache_control. And `after` may be the shorter list.",
)
def check_lost_at(answer: Function) -> None:
    compare(answer, lost_at, generated(two_requests))


EXERCISES = [check_filled_by, check_lost_at]
