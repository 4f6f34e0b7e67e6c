import re
from typing import Any

from agentlab.course.exercise import Function, exercise, expect, require, table
from agentlab.course.stages import Tool
from agentlab.wire.scripts import Play, Scene, script, use

FILES: dict[str, str] = {}


@script("How much rye is left?", r"how (?:much|many) (.+?) (?:is|are) left")
def stock(scene: Scene) -> Play:
    if not scene.tools:
        return "I cannot see your shelves, so I do not know."
    items = re.split(r",? and |, ", scene.match[1])
    results = yield [use("count_stock", item=item) for item in items]
    found = zip(items, results, strict=True)
    return " ".join(f"I could not count {i} ({r.text})." if r.failed else f"You have {r.text} {i}." for i, r in found)


@script("How much flour do 12 loaves need?", r"flour do (\d+) loaves need")
def flour(scene: Scene) -> Play:
    got = yield use("flour_for", loaves=int(scene.match[1]))
    return f"The tool failed: {got.text}" if got.failed else f"They need {got.text} grams of flour."


SCRIPTS = [stock, flour]


def flour_tool() -> Tool:
    return Tool(
        name="flour_for",
        description="Work out how many grams of flour a number of loaves needs.",
        input_schema={"type": "object", "properties": {"loaves": {"type": "integer"}}, "required": ["loaves"]},
        function=lambda loaves: loaves * 450,
    )


@exercise(
    flour_tool,
    "Copy the four fields of stock_tool above, and change each in turn.",
    'JSON Schema calls a whole number "integer". The function\'s argument must be called `loaves` too.',
)
def check_flour_tool(answer: Function) -> None:
    tool = answer()
    expect("your tool, for its name", getattr(tool, "name", tool), "flour_for")
    require(len(tool.description.split()) >= 5, "Write a sentence as the description: it is all that a model sees.")
    schema = tool.input_schema
    expect("your schema, for its type", schema.get("type"), "object")
    expect("your schema, for the type of loaves", schema.get("properties", {}).get("loaves", {}).get("type"), "integer")
    expect("your schema, for what is required", schema.get("required"), ["loaves"])
    expect("loaves=12", tool.function(loaves=12), 5400)


def unanswered(reply: dict[str, Any], following: dict[str, Any]) -> list[str]:
    content = following["content"]
    answered = set() if isinstance(content, str) else {block.get("tool_use_id") for block in content}
    return [b["id"] for b in reply["content"] if b["type"] == "tool_use" and b["id"] not in answered]


@exercise(
    unanswered,
    'First gather the "tool_use_id" of every result in the following message.',
    "The following message's content may be a plain string, which answers nothing.",
)
def check_unanswered(answer: Function) -> None:
    calls = [{"type": "tool_use", "id": name} for name in "ab"]
    reply = {"role": "assistant", "content": [{"type": "text", "text": "Hm."}, *calls]}

    def results(ids: str) -> dict[str, Any]:
        return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": name} for name in ids]}

    words = {"role": "user", "content": "Never mind."}
    table(answer, (reply, results("ba"), []), (reply, results("b"), ["a"]), (reply, words, ["a", "b"]))


EXERCISES = [check_flour_tool, check_unanswered]
