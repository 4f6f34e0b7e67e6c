"""The requests that the Messages API answers with HTTP 400, each with what to mend.

These follow Anthropic's documentation and published error reports. They have not been compared with the live API.
"""

import re

from agentlab.messages import Json, blocks
from agentlab.schema import fits, flaw
from agentlab.wire.message_rules import FIELDS, check_block, check_message, check_pairs, check_system_messages
from agentlab.wire.parts import Invalid, canonical, digest, invalid, need, parts, turns, type_of
from agentlab.wire.signatures import check_thinking, sign

__all__ = [
    "FIELDS",
    "Invalid",
    "canonical",
    "check",
    "check_block",
    "check_cache_marks",
    "check_message",
    "check_pairs",
    "check_settings",
    "check_thinking",
    "check_tools",
    "digest",
    "need",
    "parts",
    "sign",
    "turns",
]

NO_FORCED_TOOL = re.compile(r"claude-(fable|(sonnet|opus)-5-[56])")
ALWAYS_THINKING = NO_FORCED_TOOL  # the same models
BUDGETED_THINKING = re.compile(r"claude-\w+-4-[56]")
NO_SAMPLING_FROM = "2026-10-21"  # the version of the API that dropped `temperature` and its like
TOOL_NAME = "^[a-zA-Z0-9_-]{1,128}$"
ARGUMENT_NAME = "^[a-zA-Z0-9_.-]{1,64}$"


def check(body: Json, signatures: bool = True, version: str = NO_SAMPLING_FROM) -> None:
    """Raise Invalid for the first rule that a request breaks. `version` is its `anthropic-version` header."""
    messages = body.get("messages")
    if not messages or not isinstance(messages, list):
        raise invalid("messages", "must be a non-empty list", "add a user message")
    for index, message in enumerate(messages):
        check_message(f"messages.{index}", message)
    check_system_messages(messages)
    check_settings(body, version)
    check_tools(body.get("tools") or [])
    check_pairs(messages)
    check_cache_marks(body)
    if signatures:
        check_thinking(body)


def check_settings(body: Json, version: str = NO_SAMPLING_FROM) -> None:
    model = str(body.get("model"))
    if version >= NO_SAMPLING_FROM:
        for name in ("temperature", "top_p", "top_k"):
            need(name not in body, name, "is no longer supported", "leave it out")
    check_max_tokens(body)
    for block in blocks(body.get("system") or []):
        check_block("system", block)
        need(block["type"] == "text", "system", "must be text", "put other blocks in a user message")
    check_thinking_setting(body)
    if forces_a_tool(body):
        allowed = type_of(body, "thinking") != "enabled" and not NO_FORCED_TOOL.match(model)
        need(allowed, "tool_choice", "forcing a tool is not supported for this model", 'use "auto"')
    last = body["messages"][-1]
    if last["role"] == "assistant":
        paused = any(block.get("type") == "server_tool_use" for block in blocks(last["content"]))
        problem = "this model does not support assistant prefill"
        need(paused or "-4-5" in model, "messages", problem, "end with a user message")


def forces_a_tool(body: Json) -> bool:
    return type_of(body, "tool_choice") in ("any", "tool")


def check_max_tokens(body: Json) -> None:
    limit = body.get("max_tokens", 1)  # a request to count tokens has none
    need(isinstance(limit, int) and limit >= 0, "max_tokens", "must be a whole number, 0 or more", "correct it")
    if limit == 0:  # which asks for no reply, only for the cache to be filled
        output_config = body.get("output_config") or {}
        budgeted = type_of(body, "thinking") == "enabled"
        needs_output = body.get("stream") or output_config.get("format") or budgeted or forces_a_tool(body)
        problem = "cannot be 0 with a stream, an output format, a thinking budget or a forced tool"
        need(not needs_output, "max_tokens", problem, "raise it")


def check_thinking_setting(body: Json) -> None:
    model = str(body.get("model"))
    kind = type_of(body, "thinking")
    output_config = body.get("output_config") or {}
    if kind == "enabled":
        supported = bool(BUDGETED_THINKING.match(model))
    elif kind == "adaptive":
        supported = not model.startswith("claude-haiku-4-5")
    elif kind == "disabled" and model.startswith("claude-haiku-5-5"):
        supported = output_config.get("effort") not in ("xhigh", "max")
    elif kind == "disabled":
        supported = not ALWAYS_THINKING.match(model)
    else:
        supported = kind in (None, "between_tools")
    need(supported, "thinking.type", f'"{kind}" is not supported for this model and effort', "leave `thinking` out")


def check_tools(tools: list[Json]) -> None:
    names = [str(tool.get("name", "")) for tool in tools]
    need(len(set(names)) == len(names), "tools", "tool names must be unique", "rename or remove one")
    for index, tool in enumerate(tools):
        where = f"tools.{index}"
        well_named = re.fullmatch(TOOL_NAME, names[index])
        need(well_named, f"{where}.name", f"should match pattern {TOOL_NAME}", "rename the tool")
        if tool.get("type", "custom") != "custom":
            continue  # one of Anthropic's own, which has no schema
        schema = tool.get("input_schema") or {}
        check_schema(f"{where}.input_schema", schema)
        for example in tool.get("input_examples") or []:
            need(fits(schema, example), f"{where}.input_examples", "an example does not fit the schema", "correct it")


def check_schema(where: str, schema: Json) -> None:
    need(schema.get("type") == "object", where, "must describe an object", 'give it "type": "object"')
    problem = "does not support oneOf, allOf or anyOf at the top level"
    need(not {"oneOf", "anyOf", "allOf"} & set(schema), where, problem, "move it inside a property")
    error = flaw(schema)  # by draft 2020-12, which the API's own error names
    if error:
        place = ".".join(str(step) for step in [where, *error.path])
        remedy = 'follow JSON Schema draft 2020-12, whose types are "string", "integer", "number", "boolean" and so on'
        raise invalid(place, f"JSON schema is invalid: {error.message}", remedy)
    for name in schema.get("properties", {}):
        problem = f"Property keys should match pattern {ARGUMENT_NAME}"
        need(re.fullmatch(ARGUMENT_NAME, name), f"{where}.properties", problem, f"rename the argument {name!r}")


def check_cache_marks(body: Json) -> None:
    marks = [part["cache_control"] for _, part in parts(body) if part.get("cache_control")]
    if body.get("cache_control"):
        marks.append(body["cache_control"])
    need(len(marks) <= 4, "cache_control", "a maximum of 4 blocks may be marked", "remove the older marks")
    hours = [mark.get("ttl") == "1h" for mark in marks]
    need(hours == sorted(hours, reverse=True), "cache_control", "1h marks must come before 5m marks", "swap them")
