from agentlab.agent.approval import Approver, Call, read_only
from agentlab.agent.loop import Agent
from agentlab.agent.tools import Tool
from agentlab.course.comparing import compare
from agentlab.course.exercise import Function, exercise, require
from agentlab.course.inputs import Arguments, Dice, every, generated
from agentlab.course.lessons.l09_context import log
from agentlab.wire.connect import connect
from agentlab.wire.scripts import Play, Scene, report, script, use

FILES = {**{f"logs/day-{day:04}.txt": log(day) for day in range(1, 5)}, "prices.txt": "rye 4\n"}


@script("Is anything wrong in the logs?", r"anything wrong in the logs|^read every log", "list_files read_file")
def survey(scene: Scene) -> Play:
    if "delegate" in scene.tools and not scene.match[0].lower().startswith("read"):
        got = yield use("delegate", task="Read every log in logs/, and report anything unusual in one line.")
        if got.failed:
            return report(got, "")
        return str(got.text)
    listed = yield use("list_files", path="logs")
    names = listed.text.splitlines()
    texts = yield [use("read_file", path=name) for name in names]
    notes = []
    for name, got in zip(names, texts, strict=True):
        for line in got.text.splitlines():
            if "NOTE" in line:
                notes.append(f"{name} has this: {line}")
    return "\n".join(notes) or "Nothing stands out."


@script("What should we do about it?")
def advise(scene: Scene) -> str:
    if "seal is torn" in scene.earlier:
        return "Order a new door seal."
    return "I have seen nothing that needs doing."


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

    def parent_with(names: list[str], approve: Approver | None) -> Agent:
        tools = [Tool(name, "", {"type": "object"}, str) for name in names]
        return Agent(link.client, link.model, tools, approve=approve)

    def tools_of_child(function: Function, parent_has: list[str], wanted: list[str]) -> list[str]:
        child = function(parent_with(parent_has, read_only), wanted)
        require(isinstance(child, Agent), f"Expected an Agent but got {child!r}.")
        return sorted(tool.name for tool in child.tools)

    def wish(dice: Dice) -> Arguments:
        names = ["read", "read_all", "edit", "run"]
        return dice.different(names, 0, 4), dice.different(names, 0, 4)

    compare(answer, child_of, generated(wish, 40), tools_of_child)

    def edits_only(call: Call) -> bool:
        return call.name == "edit"

    # A child may have less say than its parent, so only what the parent refuses is tried.
    for approve in (read_only, edits_only, None):
        child = answer(parent_with(["edit", "run"], approve), ["edit", "run"])
        ask = child.approve or read_only
        require(ask(Call("1", "run", {})) is not True, "The child approves a call that its parent would refuse.")


def tokens_saved(read: int, answer: int, overhead: int, later: int) -> int:
    return (read - answer) * later - overhead


@exercise(
    tokens_saved,
    "Each later request carries `answer` tokens where it would have carried `read`.",
    "The overhead is paid once. The result may be negative.",
)
def check_tokens_saved(answer: Function) -> None:
    compare(answer, tokens_saved, every([100, 4_000], [7, 50, 100], [0, 30, 1_000], [0, 1, 2, 10]))


EXERCISES = [check_child_of, check_tokens_saved]
