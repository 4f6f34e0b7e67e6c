from agentlab.agent.approval import read_only
from agentlab.agent.loop import Agent
from agentlab.agent.tools import Tool
from agentlab.course.exercise import Function, exercise, expect, require, table
from agentlab.course.lessons.l09_context import log
from agentlab.wire.connect import connect
from agentlab.wire.scripts import Play, Scene, report, script, use

FILES = {**{f"logs/day-{day:04}.txt": log(day) for day in range(1, 5)}, "prices.txt": "rye 4\n"}


@script("Is anything wrong in the logs?", r"anything wrong in the logs|^read every log", "list_files read_file")
def survey(scene: Scene) -> Play:
    if "delegate" in scene.tools and not scene.match[0].lower().startswith("read"):
        got = yield use("delegate", task="Read every log in logs/, and report anything unusual in one line.")
        return report(got, "") if got.failed else got.text
    names = (yield use("list_files", path="logs")).text.splitlines()
    texts = yield [use("read_file", path=name) for name in names]
    found = zip(names, texts, strict=True)
    notes = [f"{name} has this: {line}" for name, got in found for line in got.text.splitlines() if "NOTE" in line]
    return "\n".join(notes) or "Nothing stands out."


@script("What should we do about it?")
def advise(scene: Scene) -> str:
    return "Order a new door seal." if "seal is torn" in scene.earlier else "I have seen nothing that needs doing."


SCRIPTS = [survey, advise]


def child_of(parent: Agent, wanted: list[str]) -> Agent:
    tools = [tool for tool in parent.tools if tool.name in wanted]
    return Agent(parent.client, parent.model, tools, approve=parent.approve)


@exercise(
    child_of,
    "Keep only those of parent.tools whose name is in `wanted`.",
    "Pass approve=parent.approve. And leave the child's messages empty: that is the point of it.",
)
def check_child_of(answer: Function) -> None:
    link = connect("scripted")
    parent = Agent(
        link.client, link.model, [Tool(name, "", {"type": "object"}, str) for name in "ab"], approve=read_only
    )
    parent.messages.append({"role": "user", "content": "Hello"})
    child = answer(parent, ["b", "z"])
    expect("a parent with tools a and b, and a wish for b and z", [tool.name for tool in child.tools], ["b"])
    require(child.approve is read_only, "The child must ask whoever its parent asks, but it has another approver.")
    expect("a parent with one message, for the child's history", child.messages, [])


def tokens_saved(read: int, answer: int, overhead: int, later: int) -> int:
    return (read - answer) * later - overhead


@exercise(
    tokens_saved,
    "Each later request carries `answer` tokens where it would have carried `read`.",
    "The overhead is paid once. The result may be negative.",
)
def check_tokens_saved(answer: Function) -> None:
    table(answer, (4000, 50, 1000, 10, 38_500), (4000, 50, 1000, 0, -1000), (100, 50, 1000, 2, -900))


EXERCISES = [check_child_of, check_tokens_saved]
