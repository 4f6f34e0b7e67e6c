"""Ways for the stand-in to go wrong on purpose: `connect("scripted", faults=["529", None, "dropped"])`."""

import time
from collections.abc import Iterator

import httpx2

from agentlab.messages import Json
from agentlab.wire import sse

STATUSES = {"429": "rate_limit_error", "500": "api_error", "529": "overloaded_error"}
STOP_REASONS = (
    "max_tokens",
    "refusal",
    "pause_turn",
    "stop_sequence",
    "model_context_window_exceeded",
    "schema_enforcement_failed",
    "compaction",
    "server_timeout",
)
BROKEN_STREAMS = ("ends_early", "dropped", "stalled", "error_event", "bad_json", "no_body")
FAULTS = (*STATUSES, *STOP_REASONS, *BROKEN_STREAMS, "empty", "surrogate")


def inject(fault: str, message: Json, stream: bool, timeout: Json) -> httpx2.Response:
    """Spoil the reply that would have been sent."""
    if fault in STATUSES:
        wait = {}
        if fault == "429":
            wait["retry-after"] = "1"
        return sse.error_response(int(fault), STATUSES[fault], "A fault staged by the scripted stand-in.", wait)
    if fault == "empty":
        message = {**message, "content": [], "stop_reason": "end_turn"}
    elif fault == "surrogate":
        message = {**message, "content": [*message["content"], {"type": "text", "text": "Half an emoji: \ud83d"}]}
    elif fault in STOP_REASONS:
        content = message["content"]
        if fault == "max_tokens":
            content = [halve(block) for block in content]
        elif fault == "pause_turn":
            content = [{"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}}]
        message = {**message, "content": content, "stop_reason": fault}
    elif stream:
        events = list(sse.to_events(message))
        return sse.stream_response(break_stream(fault, events, timeout))
    else:
        raise httpx2.ReadError("A fault staged by the scripted stand-in.")
    return sse.respond(message, stream)


def halve(block: Json) -> Json:
    """What is left of a block that ran out of tokens: for a call, arguments that look whole and are not."""
    if block["type"] == "text":
        half = len(block["text"]) // 2 + 1
        return {**block, "text": block["text"][:half]}
    if block["type"] == "tool_use":
        return without_last_argument(block)
    return block


def without_last_argument(call: Json) -> Json:
    arguments = list(call["input"].items())
    return {**call, "input": dict(arguments[:-1])}


def break_stream(fault: str, events: list[Json], timeout: Json) -> Iterator[Json]:
    if fault == "no_body":
        return
    yield from events[:-4]  # up to the last piece of the last block
    if fault == "dropped":
        raise httpx2.ReadError("The stand-in dropped the connection.")
    if fault == "stalled":
        time.sleep(timeout.get("read") or 300)
        raise httpx2.ReadTimeout("The stand-in stalled.")
    if fault == "error_event":
        yield {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded (staged)"}}
    if fault == "bad_json":
        index = events[-3]["index"] + 1
        call = {"type": "tool_use", "id": "toolu_bad", "name": "edit_file", "input": {}}
        yield {"type": "content_block_start", "index": index, "content_block": call}
        delta = {"type": "input_json_delta", "partial_json": '{"path"; "a"}'}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
        yield {**events[-2], "delta": {"stop_reason": "tool_use"}}
        yield events[-1]
