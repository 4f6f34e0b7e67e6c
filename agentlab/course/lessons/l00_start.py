from typing import Any

from agentlab.course.exercise import Function, exercise, require, table
from agentlab.wire.scripts import Play, Scene, report, script, use

FILES = {
    "till.py": '''def total(basket):
    """What a basket of (price, count) pairs costs."""
    return sum(price + count for price, count in basket)


print(total([(4, 2), (3, 5)]))  # two loaves at 4, five buns at 3
''',
    "README.md": "The till of a small bakery. Run it with `python till.py`.\n",
}


@script("The till gets totals wrong. Find the bug and fix it.", needs="list_files read_file edit_file")
def mend(scene: Scene) -> Play:
    files = yield use("list_files", "I will see what is here.", path=".")
    name = next(line for line in files.text.splitlines() if line.endswith(".py"))
    source = yield use("read_file", path=name)
    if "price + count" not in source.text:
        return f"The bug that my script knows is not in {name}."
    remark = "It adds the count to the price, where it should multiply."
    edit = yield use("edit_file", remark, path=name, old_str="price + count", new_str="price * count")
    return report(edit, "") if edit.failed else f"Fixed: {name} now multiplies each price by its count."


SCRIPTS = [mend]


def price(tokens_in: int, tokens_out: int) -> float:
    return (tokens_in * 0.10 + tokens_out * 0.50) / 1_000_000


@exercise(price, "Work out the two parts separately, then add them.", "One input token costs 0.10 / 1_000_000 dollars.")
def check_price(answer: Function) -> None:
    for tokens_in, tokens_out in [(1_000_000, 0), (0, 1_000_000), (3_000, 250)]:
        got, want = answer(tokens_in, tokens_out), price(tokens_in, tokens_out)
        close = isinstance(got, int | float) and abs(got - want) < 1e-12
        require(close, f"Given {tokens_in:,} in and {tokens_out:,} out, expected {want:g} but got {got!r}.")


def tools_used(messages: list[Any]) -> list[str]:
    replies = [message for message in messages if message["role"] == "assistant"]
    return [block["name"] for reply in replies for block in reply["content"] if block["type"] == "tool_use"]


@exercise(
    tools_used,
    'Only messages whose "role" is "assistant" hold calls. Print agent.messages[1] to see one.',
    'Loop over message["content"], and take the "name" of each block whose "type" is "tool_use".',
)
def check_tools_used(answer: Function) -> None:
    def reply(*names: str) -> dict[str, Any]:
        calls = [{"type": "tool_use", "name": name} for name in names]
        return {"role": "assistant", "content": [{"type": "text", "text": "Well."}, *calls]}

    hello = {"role": "user", "content": "Hello"}
    table(
        answer,
        ([hello, reply()], []),
        ([hello, reply("read_file"), reply("list_files", "read_file")], ["read_file", "list_files", "read_file"]),
    )


EXERCISES = [check_price, check_tools_used]
