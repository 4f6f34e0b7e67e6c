import re
from typing import Any

from agentlab.course.comparing import compare, in_any_order
from agentlab.course.exercise import Function, exercise, expect, require
from agentlab.course.inputs import Arguments, Dice, assistant_message, every, generated, user_message
from agentlab.course.stages import Tool
from agentlab.schema import Schema
from agentlab.wire.scripts import Play, Scene, script, use

FILES: dict[str, str] = {}


@script("How much rye is left?", r"how (?:much|many) (.+?) (?:is|are) left")
def stock(scene: Scene) -> Play:
    if not scene.tools:
        return "I cannot see your shelves, so I do not know."
    items = re.split(r",? and |, ", scene.match[1])
    results = yield [use("count_stock", item=item) for item in items]
    sentences = []
    for item, result in zip(items, results, strict=True):
        if result.failed:
            sentences.append(f"I could not count {item} ({result.text}).")
        else:
            sentences.append(f"You have {result.text} {item}.")
    return " ".join(sentences)


@script("How much flour do 12 loaves need?", r"flour do (\d+) loaves need")
def flour(scene: Scene) -> Play:
    got = yield use("flour_for", loaves=int(scene.match[1]))
    if got.failed:
        return f"The tool failed: {got.text}"
    return f"They need {got.text} grams of flour."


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
    require(tool.description.strip(), "Write a description: it is how a model knows what the tool is for.")
    expect("your schema, for its type", tool.input_schema.get("type"), "object")

    def schema_says(function: Function, arguments: dict[str, Any]) -> str:
        if Schema(function().input_schema).problem(arguments):
            return "the schema refuses them"
        return "the schema allows them"

    def grams(function: Function, loaves: int) -> object:
        result = function().function(loaves=loaves)
        # The model is sent text in any case, so "5,400 grams" is as good as 5400.
        numbers = re.findall(r"-?\d+(?:\.\d+)?", str(result).replace(",", ""))
        if loaves * 450 in map(float, numbers):
            return loaves * 450
        return result

    calls = [{"loaves": value} for value in (1, 12, 100, 2.5, "some", None)]
    compare(answer, flour_tool, every([{}, *calls]), schema_says)
    compare(answer, flour_tool, every([1, 2, 7, 12, 100]), grams)


def unanswered(reply: dict[str, Any], following: dict[str, Any]) -> list[str]:
    answered = []
    if isinstance(following["content"], list):
        for block in following["content"]:
            if block["type"] == "tool_result":
                answered.append(block["tool_use_id"])

    missing = []
    for block in reply["content"]:
        if block["type"] == "tool_use" and block["id"] not in answered:
            missing.append(block["id"])
    return missing


@exercise(
    unanswered,
    'First gather the "tool_use_id" of every result in the following message.',
    "The following message's content may be a plain string, which answers nothing.",
)
def check_unanswered(answer: Function) -> None:
    def exchange(dice: Dice) -> Arguments:
        reply = assistant_message(dice)
        return reply, user_message(dice, reply)

    def ids(function: Function, reply: Any, following: Any) -> Any:
        return in_any_order(function(reply, following))

    compare(answer, unanswered, generated(exchange), ids)


EXERCISES = [check_flour_tool, check_unanswered]
