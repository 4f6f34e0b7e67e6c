from typing import Any

from agentlab.course.comparing import compare
from agentlab.course.exercise import Function, exercise
from agentlab.course.inputs import Arguments, Dice, assistant_message, every, generated, user_message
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
    if edit.failed:
        return report(edit, "")
    return f"Fixed: {name} now multiplies each price by its count."


SCRIPTS = [mend]


def price(tokens_in: int, tokens_out: int) -> float:
    return (tokens_in * 0.10 + tokens_out * 0.50) / 1_000_000


@exercise(price, "Work out the two parts separately, then add them.", "One input token costs 0.10 / 1_000_000 dollars.")
def check_price(answer: Function) -> None:
    counts = [0, 1, 7, 250, 3_000, 1_000_000, 2_345_678]
    compare(answer, price, every(counts, counts))


def tools_used(messages: list[Any]) -> list[str]:
    names = []
    for message in messages:
        if message["role"] == "assistant":
            for block in message["content"]:
                if block["type"] == "tool_use":
                    names.append(block["name"])
    return names


@exercise(
    tools_used,
    'Only messages whose "role" is "assistant" hold calls. Print agent.messages[1] to see one.',
    'Loop over message["content"], and take the "name" of each block whose "type" is "tool_use".',
)
def check_tools_used(answer: Function) -> None:
    def history(dice: Dice) -> Arguments:
        messages: list[Any] = [{"role": "user", "content": "Hello"}]
        for _ in range(dice.number(0, 3)):
            reply = assistant_message(dice)
            messages.append(reply)
            messages.append(user_message(dice, reply))
        length = dice.number(1, len(messages))
        return (messages[:length],)

    compare(answer, tools_used, generated(history, 150))


EXERCISES = [check_price, check_tools_used]
