"""A reply as HTTP: whole, or as server-sent events."""

import json
import time
from collections.abc import Iterable, Iterator

import httpx2

from agentlab.messages import Json
from agentlab.stream import DELTA_FIELDS


def error_response(status: int, kind: str, message: str, headers: dict[str, str] | None = None) -> httpx2.Response:
    return json_response({"type": "error", "error": {"type": kind, "message": message}}, status, headers)


def json_response(body: Json, status: int = 200, headers: dict[str, str] | None = None) -> httpx2.Response:
    headers = {"content-type": "application/json", **(headers or {})}
    return httpx2.Response(status, content=json.dumps(body).encode(), headers=headers)


def stream_response(events: Iterable[Json], pace: float = 0) -> httpx2.Response:
    def chunks() -> Iterator[bytes]:
        for event in events:
            if pace:
                time.sleep(pace)
            yield f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()

    return httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=chunks())


def respond(message: Json, stream: bool, pace: float = 0) -> httpx2.Response:
    if stream:
        return stream_response(to_events(message), pace)
    time.sleep(pace * 12)  # about as long as a short reply takes to stream
    return json_response(message)


def pieces(text: str) -> list[str]:
    size = max(24, len(text) // 20)
    return [text[i : i + size] for i in range(0, len(text), size)]


def to_events(message: Json) -> Iterator[Json]:
    opening: Json = {"content": [], "stop_reason": None, "usage": {**message["usage"], "output_tokens": 1}}
    yield {"type": "message_start", "message": {**message, **opening}}
    for index, block in enumerate(message["content"]):
        yield from block_events(index, block)
    ending = {name: message.get(name) for name in ("stop_reason", "stop_sequence")}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}


def block_events(index: int, block: Json) -> Iterator[Json]:
    """A block starts with its fields empty, and deltas fill them."""
    start = dict(block)
    deltas = []
    for kind, name in DELTA_FIELDS.items():
        if name not in block:
            continue
        start[name] = ""
        if name == "text":
            deltas += [{"type": kind, name: piece} for piece in pieces(block[name])]
        else:
            deltas.append({"type": kind, name: block[name]})
    if "input" in block:
        start["input"] = {}
        arguments = json.dumps(block["input"])
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces(arguments)]
    yield {"type": "content_block_start", "index": index, "content_block": start}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}
