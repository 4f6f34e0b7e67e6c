import re
from pathlib import Path
from typing import Any

from agentlab.agent.approval import Call
from agentlab.agent.limits import Limits
from agentlab.agent.loop import Agent
from agentlab.course.comparing import compare
from agentlab.course.exercise import Function, exercise, expect, require, scratch
from agentlab.course.inputs import Arguments, Dice, generated
from agentlab.course.lessons.l12_feedback import PYTEST, PYTEST_INI
from agentlab.toolbox import file_tools
from agentlab.toolbox.listing import search_tool
from agentlab.toolbox.workspace import Workspace
from agentlab.wire.connect import connect
from agentlab.wire.scripts import Play, Scene, report, script, use

FILES = {
    "README.md": "The bakery's till. Run the tests with `pytest`.\n",
    "bakery/__init__.py": "",
    "bakery/menu.py": 'CENTS = {"rye": 400, "bun": 300, "focaccia": 500}\n',
    "bakery/basket.py": """from bakery.menu import CENTS


class Basket:
    def __init__(self, items=[]):
        self.items = items

    def add(self, item):
        self.items.append(item)

    def total(self):
        return sum(CENTS[item] for item in self.items)
""",
    "bakery/till.py": """from bakery.basket import Basket


def serve(*items):
    basket = Basket()
    for item in items:
        basket.add(item)
    return basket.total()
""",
    "tests/test_till.py": """from bakery.till import serve


def test_two_customers():
    assert serve("rye", "bun") == 700
    assert serve("bun") == 300
""",
    "pytest.ini": PYTEST_INI,
}


@script("Every customer after the first is overcharged. Find out why, and fix it.", needs="run_command delegate")
def mend(scene: Scene) -> Play:
    tests = yield PYTEST
    if not tests.failed:
        return "The tests pass, so my script has nothing to mend."
    found = yield use("delegate", task="Find where Basket keeps its items, and quote the line.")
    name = re.search(r"\S+\.py", found.text)
    if not name:
        return report(found, "The helper found no file:")
    yield use("read_file", path=name[0])
    remark = "A default list is made once, so all baskets share it."
    old = "items=[]):\n        self.items = items"
    new = "items=()):\n        self.items = list(items)"
    edit = yield use("edit_file", remark, path=name[0], old_str=old, new_str=new)
    if edit.failed:
        return report(edit, "")
    tests = yield PYTEST
    if tests.failed:
        return report(tests, "")
    return f"Fixed in {name[0]}: each basket now has a list of its own."


@script("", r"^Find where Basket keeps")
def locate(scene: Scene) -> Play:
    lines = (yield use("search_files", text="items", path="bakery")).text.splitlines()
    return next((line for line in lines if "__init__" in line), "I found nothing.")


SCRIPTS = [mend, locate]


def reviewer(client: Any, model: str, folder: Path) -> Agent:
    workspace = Workspace(folder)
    every_tool = [*file_tools(workspace), search_tool(workspace)]
    tools = [tool for tool in every_tool if tool.read_only]
    system = "Review the code. Report bugs with their file and line."
    return Agent(client, model, tools, system=system, limits=Limits(steps=15, dollars=0.10))


@exercise(
    reviewer,
    "Start from `assemble` above. Each tool has a `read_only` field.",
    "Pass system=... and limits=Limits(steps=15, dollars=0.10).",
)
def check_reviewer(answer: Function) -> None:
    link = connect("scripted")
    with scratch({"only_here.py": "loaves = 4821\n"}) as folder:
        agent = answer(link.client, link.model, folder)
        require(isinstance(agent, Agent), f"Expected an Agent but got {agent!r}.")
        tools = {tool.name: tool for tool in agent.tools}
        for name, tool in tools.items():
            require(tool.read_only and name != "edit_file", f"A reviewer must change nothing, but it has {name}.")
        trials = [
            ("read_file", {"path": "only_here.py"}, "4821"),
            ("list_files", {"path": "."}, "only_here.py"),
            ("search_files", {"text": "loaves = 4821"}, "only_here.py"),
        ]
        for name, arguments, wanted in trials:
            require(name in tools, f"A reviewer can read, list and search, but yours has no {name}.")
            require(wanted in tools[name].run(arguments), f"Its {name} must work on the folder that was passed in.")
        expect("your agent, for its limit on steps", agent.limits.steps, 15)
        expect("your agent, for its limit on dollars", agent.limits.dollars, 0.10)
        expect("your agent, for its model", agent.model, link.model)
        require(agent.system.strip(), "Give it a system prompt that says what a review is.")


def small_edits(call: Call) -> bool | str:
    lines = call.preview.splitlines()[2:]  # the first two name the file
    changed = [line for line in lines if line.startswith(("+", "-"))]
    if call.name == "edit_file" and len(changed) <= 4:
        return True
    return "Only edits of up to 4 changed lines are approved."


@exercise(
    small_edits,
    "call.preview is a diff. Its first two lines name the file, and are no change.",
    "Count the other lines that start with + or -. Check call.name too.",
)
def check_small_edits(answer: Function) -> None:
    def decision(function: Function, name: str, preview: str) -> str:
        arguments = {"path": "a", "old_str": "a", "new_str": "b"}
        if function(Call("1", name, arguments, preview)) is True:
            return "approved"
        return "refused"

    def call(dice: Dice) -> Arguments:
        # A changed line may itself begin with dashes or pluses, and so look like the header.
        body = dice.several(["-a", "+b", "-", "+", "--- c", "+++ d", " same", " - e"], 0, 8)
        preview = "\n".join(["--- a", "+++ a", "@@ -1 +1 @@", dice.pick(["-a", "+b"]), *body])
        return dice.pick(["edit_file", "edit_file", "edit_file", "delete_file", "run_command"]), preview

    compare(answer, small_edits, [("run_command", "$ rm -r ."), *generated(call)], decision)


EXERCISES = [check_reviewer, check_small_edits]
