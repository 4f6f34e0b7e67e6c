"""The requests that the Messages API answers with HTTP 400, each with what to mend.

These follow Anthropic's documentation and published error reports. They have not been compared with the live API.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

import jsonschema_rs

from agentlab.events import Json, blocks, is_thinking, text_of

FIELDS = {  # a block's required fields, then its optional ones
    "text": ({"text"}, {"citations", "cache_control"}),
    "thinking": ({"thinking", "signature"}, set()),
    "redacted_thinking": ({"data"}, set()),
    "tool_use": ({"id", "name", "input"}, {"caller", "toolset_name", "cache_control"}),
    "tool_result": ({"tool_use_id"}, {"content", "is_error", "status", "toolset_name", "cache_control"}),
}
NO_FORCED_TOOL = re.compile(r"claude-(fable|(sonnet|opus)-5-[56])")
BUDGETED_THINKING = re.compile(r"claude-\w+-4-[56]")


class Invalid(Exception):
    """The API would refuse this request."""


def need(condition: Any, where: str, problem: str, remedy: str) -> None:
    if not condition:
        raise Invalid(f"{where}: {problem}. To mend it: {remedy}.")


def check(body: Json, signatures: bool = True) -> None:
    """Raise Invalid for the first rule that a request breaks."""
    messages = body.get("messages")
    need(isinstance(messages, list) and messages, "messages", "must be a non-empty list", "add a user message")
    for i, message in enumerate(body["messages"]):
        check_message(f"messages.{i}", message)
    check_settings(body)
    check_tools(body.get("tools") or [])
    check_pairs(body["messages"])
    check_cache_marks(body)
    if signatures:
        check_thinking(body)


def check_settings(body: Json) -> None:
    model, thinking = str(body.get("model")), (body.get("thinking") or {}).get("type")
    for name in ("temperature", "top_p", "top_k"):
        need(name not in body, name, "is no longer supported", "leave it out")
    limit = body.get("max_tokens", 1)
    need(isinstance(limit, int) and limit > 0, "max_tokens", "must be at least 1", "raise it")
    for block in blocks(body.get("system") or []):
        check_block("system", block)
    if thinking == "enabled":
        need(BUDGETED_THINKING.match(model), "thinking.type", '"enabled" is not supported', "leave `thinking` out")
    if (body.get("tool_choice") or {}).get("type") in ("any", "tool"):
        allowed = thinking != "enabled" and not NO_FORCED_TOOL.match(model)
        need(allowed, "tool_choice", "forcing a tool is not supported for this model", 'use "auto"')
    last = body["messages"][-1]
    paused = any(block.get("type") == "server_tool_use" for block in blocks(last["content"]))
    ends_well = last["role"] == "user" or paused or "-4-5" in model
    need(ends_well, "messages", "this model does not support assistant prefill", "end with a user message")


def check_tools(tools: list[Json]) -> None:
    names = [str(tool.get("name", "")) for tool in tools]
    need(len(set(names)) == len(names), "tools", "tool names must be unique", "rename or remove one")
    for i, (name, tool) in enumerate(zip(names, tools, strict=True)):
        pattern = "^[a-zA-Z0-9_-]{1,128}$"
        need(re.fullmatch(pattern, name), f"tools.{i}.name", f"should match pattern {pattern}", "rename the tool")
        if tool.get("type", "custom") != "custom":
            continue
        where, schema = f"tools.{i}.input_schema", tool.get("input_schema") or {}
        need(schema.get("type") == "object", where, "must describe an object", 'give it "type": "object"')
        problem = "does not support oneOf, allOf or anyOf at the top level"
        need(not {"oneOf", "anyOf", "allOf"} & set(schema), where, problem, "move it inside a property")
        for example in tool.get("input_examples") or []:
            fits = jsonschema_rs.validator_for(schema, offline=True).is_valid(example)
            need(fits, f"tools.{i}.input_examples", "an example does not fit the schema", "correct it")


def check_message(where: str, message: Any) -> None:
    shaped = isinstance(message, dict) and message.get("role") in ("user", "assistant")
    need(shaped, f"{where}.role", 'must be "user" or "assistant"', "pass a system prompt as `system=`")
    extra = set(message) - {"role", "content"}
    need(not extra, where, f"Extra inputs are not permitted: {sorted(extra)}", "send only role and content")
    content = message.get("content")
    need(content, f"{where}.content", "must be non-empty", "leave the message out")
    listed = isinstance(content, str) or (isinstance(content, list) and blocks(content) == content)
    need(listed, f"{where}.content", "must be a string or a list of blocks", "put the block in a list")
    foreign = "tool_result" if message["role"] == "assistant" else "tool_use"
    for j, block in enumerate(blocks(content)):
        check_block(f"{where}.content.{j}", block)
        need(block["type"] != foreign, where, f"a {foreign} block cannot have this role", "change the role")
    problem = "the final block of an assistant message cannot be thinking"
    need(not is_thinking(blocks(content)[-1]), where, problem, "send the whole reply back")


def check_block(where: str, block: Json) -> None:
    kind = block.get("type")
    need(isinstance(kind, str), f"{where}.type", "Field required", "give the block a type")
    if kind not in FIELDS:
        return
    required, optional = FIELDS[kind]
    if missing := sorted(required - set(block)):
        need(False, f"{where}.{missing[0]}", "Field required", "add it")
    if extra := sorted(set(block) - required - optional - {"type"}):
        need(False, f"{where}.{extra[0]}", "Extra inputs are not permitted", "remove it; store blocks with to_dict()")
    if kind == "text":
        problem = "text must be non-empty and contain non-whitespace text"
        need(isinstance(block["text"], str) and block["text"].strip(), where, problem, "leave the block out")
    if kind == "tool_use":
        need(isinstance(block["input"], dict), f"{where}.input", "must be an object", "send the call back unchanged")
    if kind == "tool_result":
        content = block.get("content", "")
        listed = isinstance(content, str) or blocks(content) == content
        need(listed, f"{where}.content", "must be a string or a list of blocks", "turn the result into a str")
        need(not {"is_error", "status"} <= set(block), where, "is_error and status exclude each other", "drop one")
        for part in blocks(content) if isinstance(content, list) else []:
            check_block(f"{where}.content", part)
            need(not part.get("cache_control"), where, "cache_control is not allowed inside", "mark the result")
        if block.get("is_error"):
            need(text_of(content), where, "content cannot be empty if is_error is true", "say what went wrong")
            need(all(b["type"] == "text" for b in blocks(content)), where, "an error must be text", "send only text")


def turns(messages: list[Json]) -> list[tuple[int, str, list[Json]]]:
    """Neighbouring messages of one role count as one turn: (index of the first, role, blocks)."""
    merged: list[tuple[int, str, list[Json]]] = []
    for i, message in enumerate(messages):
        if not merged or merged[-1][1] != message["role"]:
            merged.append((i, message["role"], []))
        merged[-1][2].extend(blocks(message["content"]))
    return merged


def check_pairs(messages: list[Json]) -> None:
    seen: set[str] = set()
    waiting: list[str] = []
    for i, role, content in [*turns(messages), (len(messages), "user", [])]:
        where = f"messages.{i}"
        if role == "assistant":
            waiting = [block["id"] for block in content if block["type"] == "tool_use"]
            for call in waiting:
                need(call not in seen, where, "tool_use ids must be unique", "append each reply once")
                seen.add(call)
            continue
        answered = [block["tool_use_id"] for block in content if block["type"] == "tool_result"]
        if stray := [call for call in answered if call not in waiting]:
            problem = f"unexpected tool_use_id in a tool_result block: {stray[0]}"
            need(False, where, problem, "keep the assistant message that made the call just before its result")
        need(len(set(answered)) == len(answered), where, "each tool_use must have a single result", "drop one")
        if missing := [call for call in waiting if call not in answered]:
            problem = f"tool_use ids were found without tool_result blocks immediately after: {', '.join(missing)}"
            need(False, where, problem, "answer every call in the next user message, even if only with an error")
        first = all(block["type"] == "tool_result" for block in content[: len(answered)])
        need(first, where, "tool_result blocks must come first", "put any text after them")
        waiting = []


def parts(body: Json) -> Iterator[tuple[str, Json]]:
    """The request in the order that the model reads it, each part with its role."""
    yield from (("tools", tool) for tool in body.get("tools") or [])
    yield from (("system", block) for block in blocks(body.get("system") or []))
    yield from ((message["role"], block) for message in body["messages"] for block in blocks(message["content"]))


def check_cache_marks(body: Json) -> None:
    marks = [part["cache_control"] for _, part in [*parts(body), ("", body)] if part.get("cache_control")]
    need(len(marks) <= 4, "cache_control", "a maximum of 4 blocks may be marked", "remove the older marks")
    hours = [mark.get("ttl") == "1h" for mark in marks]
    need(hours == sorted(hours, reverse=True), "cache_control", "1h marks must come before 5m marks", "swap them")


def canonical(part: Json) -> str:
    """A part without what makes no difference to the model: key order, nulls, defaults and cache marks."""
    plain = {k: v for k, v in part.items() if v is not None and v is not False and k != "cache_control"}
    return json.dumps(plain, sort_keys=True, ensure_ascii=False)


def digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode("utf-8", "replace")).hexdigest()[:8]


def check_thinking(body: Json) -> tuple[str, str]:
    """A signature is three hashes: the block's text, all before it but thinking, and the last thinking before it.

    So thinking may be dropped from the start or the end, but not from the middle. Returns the last two hashes as
    they stand at the end of the request, for signing the next block.
    """
    prefix = digest(*sorted(map(canonical, body.get("tools") or [])), text_of(body.get("system")))
    previous = ""
    for i, message in enumerate(body["messages"]):
        for j, block in enumerate(blocks(message["content"])):
            if not is_thinking(block):
                prefix = digest(prefix, message["role"], canonical(block))
            elif (signature := str(block.get("signature"))).startswith("scripted."):  # others' cannot be read
                where, (_, text, before, after, *_) = f"messages.{i}.content.{j}", [*signature.split("."), "", ""]
                intact = text == digest(block["thinking"])
                need(intact, where, "thinking blocks cannot be modified", "send the reply back exactly as it came")
                remedy = "leave the system prompt, the tools and earlier messages as they were, or start afresh"
                bound = before == prefix and previous in ("", after)
                need(bound, where, "this thinking block is bound to a different conversation", remedy)
                previous = digest(signature)
    return prefix, previous


def sign(body: Json, thinking: str) -> str:
    return ".".join(["scripted", digest(thinking), *check_thinking(body)])
