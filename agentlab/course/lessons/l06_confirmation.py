import re

from agentlab.agent.approval import Call
from agentlab.course.exercise import Function, exercise, require, table
from agentlab.wire.scripts import Play, Scene, report, script, use

FILES = {"prices.csv": "item,price\nbun,3.00\nrye,4.00\nfocaccia,5.00\n", "notes.md": "Rye sells out by noon.\n"}


@script("In prices.csv, raise rye to 9.50.", r"raise (\w+) to (\d+\.\d\d)", "read_file edit_file")
def raise_price(scene: Scene) -> Play:
    item, price = scene.match.groups()
    prices = yield use("read_file", path="prices.csv")
    if not (row := re.search(rf"^{item},.*$", prices.text, re.MULTILINE)):
        return report(prices, f"There is no {item} in this:")
    remark = ""
    while (
        edit := (yield use("edit_file", remark, path="prices.csv", old_str=row[0], new_str=f"{item},{price}"))
    ).failed:
        if not (wanted := re.findall(r"\d+\.\d\d", edit.text)) or wanted[-1] == price:
            return "That was refused, so I have left prices.csv as it was."
        price, remark = wanted[-1], f"Then I will try {wanted[-1]}."
    return f"The price of {item} is now {price}."


@script("In prices.csv, add 1 to every price.", needs="read_file edit_file")
def raise_all(scene: Scene) -> Play:
    rows = re.findall(r"^(\w+),([\d.]+)$", (yield use("read_file", path="prices.csv")).text, re.MULTILINE)
    if not rows:
        return "I find no prices in prices.csv."
    edits = yield [
        use("edit_file", path="prices.csv", old_str=f"{item},{price}", new_str=f"{item},{float(price) + 1:.2f}")
        for item, price in rows
    ]
    return f"I changed {sum(not edit.failed for edit in edits)} of {len(edits)} prices."


SCRIPTS = [raise_price, raise_all]


def is_yes(answer: str) -> bool:
    return answer.strip().lower() in ("y", "yes")


@exercise(
    is_yes,
    'Try `"" in "yes"` in a cell of its own.',
    "On a string, `in` looks for a part of it. On a tuple of strings, it looks for a whole one.",
)
def check_is_yes(answer: Function) -> None:
    table(answer, *[(a, True) for a in ("y", " Yes ")], *[(a, False) for a in ("", "n", "es", "yesterday's price")])


def notes_only(call: Call) -> bool | str:
    if call.name == "edit_file" and call.input["path"].endswith(".md"):
        return True
    return "You may edit only .md files."


@exercise(
    notes_only,
    'Look at call.name first: other tools have no call.input["path"].',
    "Return True for the one case that is allowed, and a sentence for everything else.",
)
def check_notes_only(answer: Function) -> None:
    got = answer(Call("1", "edit_file", {"path": "docs/plan.md"}))
    require(got is True, f"Given an edit to docs/plan.md, expected True but got {got!r}.")
    refused = [("edit_file", {"path": "a.md.py"}), ("delete_file", {"path": "a.md"}), ("run", {"command": "ls"})]
    for name, arguments in refused:
        got = answer(Call("1", name, arguments))
        require(isinstance(got, str) and got, f"Given {name} with {arguments}, expected a reason but got {got!r}.")


EXERCISES = [check_is_yes, check_notes_only]
