import re
from typing import Any

from agentlab.agent.approval import Call
from agentlab.course.comparing import compare
from agentlab.course.exercise import Function, exercise
from agentlab.course.inputs import Arguments, every, joined
from agentlab.wire.scripts import Play, Scene, report, script, use

FILES = {"prices.csv": "item,price\nbun,3.00\nrye,4.00\nfocaccia,5.00\n", "notes.md": "Rye sells out by noon.\n"}


@script("In prices.csv, raise rye to 9.50.", r"raise (\w+) to (\d+\.\d\d)", "read_file edit_file")
def raise_price(scene: Scene) -> Play:
    item, price = scene.match.groups()
    prices = yield use("read_file", path="prices.csv")
    row = re.search(rf"^{item},.*$", prices.text, re.MULTILINE)
    if not row:
        return report(prices, f"There is no {item} in this:")
    remark = ""
    while True:
        edit = yield use("edit_file", remark, path="prices.csv", old_str=row[0], new_str=f"{item},{price}")
        if not edit.failed:
            return f"The price of {item} is now {price}."
        wanted = re.findall(r"\d+\.\d\d", edit.text)
        if not wanted or wanted[-1] == price:
            return "That was refused, so I have left prices.csv as it was."
        price = wanted[-1]
        remark = f"Then I will try {price}."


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
    # The exercise does not say whether a yes may have spaces round it, so none here has.
    typed = ["", " ", "n", "no", "ok", "1", "yeah", "yess", "y es", "yes no", "not yes", "yesterday's price"]
    compare(answer, is_yes, every([*typed, *joined("yesYES", 3)]))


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
    def decision(function: Function, name: str, input: dict[str, str]) -> Any:
        said = function(Call("1", name, input))
        if said is True:
            return True
        if isinstance(said, str) and said.strip():
            return "a reason for refusing"
        return f"{said!r}, which is neither True nor a reason"

    calls: list[Arguments] = [("run_command", {"command": "ls"}), ("run_command", {"command": "rm a.md"})]
    paths = ["a.md", "docs/plan.md", "v1.2.md", "a.py", "a.md.py", "a.cmd", "amd", "a.mdx", "a.md/b.txt"]
    for path in paths:
        calls.append(("edit_file", {"path": path, "old_str": "a", "new_str": "see b.md"}))
        for name in ("delete_file", "read_file", "edit_files"):
            calls.append((name, {"path": path}))
    compare(answer, notes_only, calls, decision)


EXERCISES = [check_is_yes, check_notes_only]
