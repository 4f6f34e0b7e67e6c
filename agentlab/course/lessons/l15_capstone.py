import re
from pathlib import Path
from typing import Any

from agentlab.agent.approval import Call
from agentlab.agent.limits import Limits
from agentlab.agent.loop import Agent
from agentlab.course.exercise import Function, exercise, expect, require, scratch, table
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
    if not (yield PYTEST).failed:
        return "The tests pass, so my script has nothing to mend."
    found = yield use("delegate", task="Find where Basket keeps its items, and quote the line.")
    if not (name := re.search(r"\S+\.py", found.text)):
        return report(found, "The helper found no file:")
    yield use("read_file", path=name[0])
    remark = "A default list is made once, so all baskets share it."
    old, new = "items=[]):\n        self.items = items", "items=()):\n        self.items = list(items)"
    if (edit := (yield use("edit_file", remark, path=name[0], old_str=old, new_str=new))).failed:
        return report(edit, "")
    tests = yield PYTEST
    return report(tests, "") if tests.failed else f"Fixed in {name[0]}: each basket now has a list of its own."


@script("", r"^Find where Basket keeps")
def locate(scene: Scene) -> Play:
    lines = (yield use("search_files", text="items", path="bakery")).text.splitlines()
    return next((line for line in lines if "__init__" in line), "I found nothing.")


SCRIPTS = [mend, locate]


def reviewer(client: Any, model: str, folder: Path) -> Agent:
    workspace = Workspace(folder)
    tools = [tool for tool in [*file_tools(workspace), search_tool(workspace)] if tool.read_only]
    system = "Review the code. Report bugs with their file and line."
    return Agent(client, model, tools, system=system, limits=Limits(steps=15, dollars=0.10))


@exercise(
    reviewer,
    "Start from `assemble` above. Each tool has a `read_only` field.",
    "Pass system=... and limits=Limits(steps=15, dollars=0.10).",
)
def check_reviewer(answer: Function) -> None:
    link = connect("scripted")
    with scratch({"a.py": "x = 1\n"}) as folder:
        agent = answer(link.client, link.model, folder)
        names = sorted(tool.name for tool in agent.tools)
        expect("your agent, for its tools", names, ["list_files", "read_file", "search_files"])
        expect("your agent, for its limits", (agent.limits.steps, agent.limits.dollars), (15, 0.10))
        require(agent.system.strip(), "Give it a system prompt that says what a review is.")
        require("x = 1" in agent.run("read a.py").text, "Its tools must work on the folder that was passed in.")


def small_edits(call: Call) -> bool | str:
    changed = [line for line in call.preview.splitlines()[2:] if line.startswith(("+", "-"))]
    if call.name == "edit_file" and len(changed) <= 4:
        return True
    return "Only edits of up to 4 changed lines are approved."


@exercise(
    small_edits,
    "call.preview is a diff. Its first two lines name the file, and are no change.",
    "Count the other lines that start with + or -. Check call.name too.",
)
def check_small_edits(answer: Function) -> None:
    def approved(name: str, preview: str) -> bool:
        return answer(Call("1", name, {}, preview)) is True

    head = "--- a\n+++ a\n@@ -1,3 +1,3 @@\n same\n"
    table(
        approved,
        ("edit_file", head + "-a\n-b\n+c\n+d", True),
        ("edit_file", head + "-a\n" * 5, False),
        ("run_command", "$ rm -r .", False),
    )


EXERCISES = [check_reviewer, check_small_edits]
