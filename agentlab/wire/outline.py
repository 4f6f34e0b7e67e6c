"""A request as a recording knows it: all that could change the reply, as (place, text) pairs."""

import re

from agentlab.messages import AGENT_NOTE, Json, blocks, is_thinking, text_of
from agentlab.refusal import reasons_in_results
from agentlab.wire.parts import canonical, turns
from agentlab.wire.steady import steady

Outline = tuple[tuple[str, str], ...]
IGNORED = ("model", "stream", "cache_control", "metadata", "messages", "tools", "system")
BAD_ARGUMENTS = re.compile(r"Error: Bad arguments for [^:]+:")


def outline(body: Json) -> Outline:
    """Word for word."""
    found = preamble(body)
    for index, message in enumerate(body["messages"]):
        place = f"messages.{index} ({message.get('role')})"
        for block in reasons_in_results(blocks(message.get("content"))):  # which is where older recordings have them
            found.append((place, without_complaint(block)))
    found.append(("the settings", settings(body)))
    return as_outline(found)


def without_complaint(block: Json) -> Json:
    """The call and the schema settle what is wrong with an argument. The words for it vary with the validator."""
    if block.get("type") != "tool_result" or not block.get("is_error"):
        return block
    opening = BAD_ARGUMENTS.match(text_of(block.get("content")))
    if opening:
        return {**block, "content": opening[0]}
    return block


def gist(body: Json) -> Outline:
    """The same, less whatever a learner may word in their own way, or a system print in its own."""
    found = preamble(body)
    tool_names: dict[str, str] = {}
    for number, (_, role, content) in enumerate(turns(body["messages"]), 1):
        for block in reasons_in_results(content):
            if block.get("type") == "tool_use":
                tool_names[block["id"]] = block["name"]
            if not is_thinking(block):  # which a learner's loop may leave out
                found.append((f"turn {number} ({role})", gist_of_block(block, tool_names)))
    others = {name: value for name, value in settings(body).items() if name != "max_tokens"}
    found.append(("the settings", others))
    return as_outline(found)


def gist_of_block(block: Json, tool_names: dict[str, str]) -> Json:
    text = text_of([block])
    if text.startswith(AGENT_NOTE):
        return {"note": text.split("\n")[0]}  # the rest is what a check printed
    if block.get("type") != "tool_result":
        return block
    name = tool_names.get(block.get("tool_use_id", ""), "a tool")
    if block.get("is_error"):
        return {name: "failed"}
    if name in ("edit_file", "run_command"):
        return {name: "worked"}
    lines = text_of(block.get("content")).strip().splitlines()
    if name == "list_files":
        lines.sort()
    return {name: lines}  # what a file says is never taken loosely: the recorded reply is about those very words


def preamble(body: Json) -> list[tuple[str, Json]]:
    found = [(f"tools.{index}", tool) for index, tool in enumerate(body.get("tools") or [])]
    found += [("system", block) for block in blocks(body.get("system") or [])]
    return found


def settings(body: Json) -> Json:
    return {name: value for name, value in body.items() if name not in IGNORED}


def as_outline(found: list[tuple[str, Json]]) -> Outline:
    return tuple((place, steady(canonical(part))) for place, part in found)
