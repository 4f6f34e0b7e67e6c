"""The API's rules for messages: their roles, their blocks, and the pairing of calls with results."""

from typing import Any

from agentlab.messages import Json, blocks, is_thinking, text_of
from agentlab.wire.parts import invalid, need, turns

FIELDS = {  # a block's required fields, then its optional ones
    "text": ({"text"}, {"citations", "cache_control"}),
    "thinking": ({"thinking", "signature"}, set()),
    "redacted_thinking": ({"data"}, set()),
    "tool_use": ({"id", "name", "input"}, {"caller", "toolset_name", "cache_control"}),
    "tool_result": ({"tool_use_id"}, {"content", "is_error", "status", "toolset_name", "cache_control"}),
}
# The other kinds that the SDK knows, in beta too. No lesson uses them, so their fields are not checked.
OTHER_KINDS = {
    "advisor_tool_result",
    "bash_code_execution_tool_result",
    "code_execution_tool_result",
    "compaction",
    "container_upload",
    "document",
    "fallback",
    "image",
    "mcp_tool_listing",
    "mcp_tool_result",
    "mcp_tool_use",
    "search_result",
    "server_tool_use",
    "text_editor_code_execution_tool_result",
    "tool_addition",
    "tool_removal",
    "tool_search_tool_result",
    "web_fetch_tool_result",
    "web_search_tool_result",
}
KINDS_IN_RESULTS = {"text", "image", "document", "search_result", "tool_reference", "browser_state"}
ROLE_OF = {"tool_result": "user", "tool_use": "assistant", "thinking": "assistant", "redacted_thinking": "assistant"}


def check_message(where: str, message: Any) -> None:
    bare_result = isinstance(message, dict) and message.get("type") == "tool_result"
    need(not bare_result, where, "is a tool_result, not a message", "put the results in a list, in one user message")
    need(isinstance(message, dict), where, "is not a message", "give it a role and some content")
    known = message.get("role") in ("user", "assistant", "system")
    need(known, f"{where}.role", 'must be "user", "assistant" or "system"', 'send tool results as "user"')
    allowed = {"role", "content"}
    if message["role"] == "system":
        allowed |= {"output_config", "clear_at"}
    extra = sorted(set(message) - allowed)
    need(not extra, where, f"Extra inputs are not permitted: {extra}", "send only role and content")
    content = message.get("content")
    if not content and message.get("output_config"):
        return  # a system message that only changes a setting, such as the effort
    need(content, f"{where}.content", "must be non-empty", "leave the message out")
    need(is_content(content), f"{where}.content", "must be a string or a list of blocks", "put the block in a list")
    role = message["role"]
    for index, block in enumerate(blocks(content)):
        check_block(f"{where}.content.{index}", block)
        kind = block["type"]
        need(ROLE_OF.get(kind, role) == role, where, f"a {kind} block cannot have this role", "change the role")
    problem = "the final block of an assistant message cannot be thinking"
    need(not is_thinking(blocks(content)[-1]), where, problem, "send the whole reply back")


def is_content(value: Any) -> bool:
    return isinstance(value, str) or blocks(value) == value


def check_block(where: str, block: Json) -> None:
    kind = block.get("type")
    need(isinstance(kind, str), f"{where}.type", "Field required", "give the block a type")
    if kind in OTHER_KINDS:
        return
    if kind not in FIELDS:
        raise invalid(f"{where}.type", f"there is no block of type {kind!r}", f"use one such as {', '.join(FIELDS)}")
    required, optional = FIELDS[kind]
    missing = sorted(required - set(block))
    if missing:
        raise invalid(f"{where}.{missing[0]}", "Field required", "add it")
    extra = sorted(set(block) - required - optional - {"type"})
    if extra:
        raise invalid(f"{where}.{extra[0]}", "Extra inputs are not permitted", "remove it; store blocks with to_dict()")
    if kind == "text":
        problem = "text must be non-empty and contain non-whitespace text"
        need(isinstance(block["text"], str) and block["text"].strip(), where, problem, "leave the block out")
    if kind == "tool_use":
        need(isinstance(block["input"], dict), f"{where}.input", "must be an object", "send the call back unchanged")
    if kind == "tool_result":
        check_result(where, block)


def check_result(where: str, block: Json) -> None:
    content = block.get("content", "")
    need(is_content(content), f"{where}.content", "must be a string or a list of blocks", "turn the result into a str")
    need(not {"is_error", "status"} <= set(block), where, "is_error and status exclude each other", "drop one")
    if isinstance(content, list):
        for part in content:
            problem = f"a result cannot hold a block of type {part.get('type')!r}"
            need(part.get("type") in KINDS_IN_RESULTS, f"{where}.content", problem, "turn the result into a str")
            if part["type"] == "text":
                check_block(f"{where}.content", part)
            need(not part.get("cache_control"), where, "cache_control is not allowed inside", "mark the result")
    if block.get("is_error"):
        need(text_of(content), where, "content cannot be empty if is_error is true", "say what went wrong")
        only_text = all(part["type"] == "text" for part in blocks(content))
        need(only_text, where, "an error must be text", "send only text")


def check_system_messages(messages: list[Json]) -> None:
    previous = None
    for index, role, _ in turns(messages):
        if role == "system":
            remedy = "move it, or pass a system prompt as `system=`"
            need(previous == "user", f"messages.{index}", "a system message must follow a user message", remedy)
        previous = role


def check_pairs(messages: list[Json]) -> None:
    seen: set[str] = set()
    waiting: list[str] = []
    for index, role, content in turns(messages):
        where = f"messages.{index}"
        if role == "assistant":
            waiting = [block["id"] for block in content if block["type"] == "tool_use"]
            for call in waiting:
                need(call not in seen, where, "tool_use ids must be unique", "append each reply once")
                seen.add(call)
        else:
            check_answers(where, waiting, content)
            waiting = []
    check_answers(f"messages.{len(messages)}", waiting, [])


def check_answers(where: str, calls: list[str], content: list[Json]) -> None:
    """The turn after some calls must open with one result for each."""
    answered = [block["tool_use_id"] for block in content if block["type"] == "tool_result"]
    for call in answered:
        problem = f"unexpected tool_use_id in a tool_result block: {call}"
        need(call in calls, where, problem, "keep the assistant message that made the call just before its result")
    need(len(set(answered)) == len(answered), where, "each tool_use must have a single result", "drop one")
    missing = [call for call in calls if call not in answered]
    problem = f"tool_use ids were found without tool_result blocks immediately after: {', '.join(missing)}"
    need(not missing, where, problem, "answer every call in the next user message, even if only with an error")
    first = all(block["type"] == "tool_result" for block in content[: len(answered)])
    need(first, where, "tool_result blocks must come first", "put any text after them")
