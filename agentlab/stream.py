"""Putting a streamed reply back together, for the agent and for the trace.

The SDK can do this too, but it turns half a call's arguments into a plausible whole, and says nothing when a stream
ends early. Here, `problem` is empty only if the reply reached its end, and `flaws` names each call that is unreadable.
"""

import json
from typing import Any

from agentlab.messages import Json
from agentlab.tidy import read_arguments, tidy_block, tidy_message, tidy_stop_reason, tidy_usage

DELTA_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "signature_delta": "signature"}


class Assembler:
    def __init__(self) -> None:
        self.message: Json = {}
        self.flaws: dict[int, str] = {}  # by a call's place in the content: why its arguments cannot be read
        self._places: dict[Any, int] = {}  # a block's place, by the index that the server gave it
        self._arguments: dict[int, list[str]] = {}  # the pieces so far, for each call that is still open
        self._line: list[bytes] = []  # the pieces of a line that has not ended yet
        self._stray: list[bytes] = []  # the lines before any event
        self._error = ""
        self._whole = False

    @property
    def problem(self) -> str:
        if self._whole:
            return ""
        return self._error or "The stream ended early."

    def feed(self, chunk: bytes) -> str:
        """Take the next bytes of the server-sent events, and return any text that they add to the reply."""
        *ended, rest = chunk.split(b"\n")
        said = ""
        for ending in ended:
            said += self._read_line(b"".join([*self._line, ending]))
            self._line = []
        self._line.append(rest)
        return said

    def finish(self) -> None:
        """Nothing more will come. If no event did, the server may have sent its reply in one piece after all."""
        self.feed(b"\n")
        if self.message or self._error:
            return
        try:
            body = json.loads(b"\n".join(self._stray))
            if "content" in body:
                self._take_whole(body)
        except (ValueError, TypeError, AttributeError):
            pass  # then `problem` stands

    def _take_whole(self, body: Json) -> None:
        self._start(body)
        self._end(body.get("stop_reason"))

    def _read_line(self, line: bytes) -> str:
        if not line.startswith(b"data:"):
            if not self.message:
                self._stray.append(line)
            return ""
        data = line.removeprefix(b"data:").strip()
        if data in (b"", b"[DONE]"):
            return ""
        try:
            return self._apply(json.loads(data.decode("utf-8", "replace")))
        except (ValueError, LookupError, TypeError, AttributeError):
            self._error = self._error or "The stream was malformed."
            return ""

    def _apply(self, event: Json) -> str:
        kind = event.get("type")
        if kind == "content_block_delta":
            return self._extend(self._places[event.get("index")], event.get("delta") or {})
        if kind == "content_block_start":
            self._places[event.get("index")] = len(self.message["content"])
            self._open(event["content_block"])
        elif kind == "content_block_stop":
            self._close(self._places[event.get("index")])
        elif kind == "message_start":
            self._start(event["message"])
        elif kind == "message_delta":
            self._update(event.get("delta") or {}, event.get("usage"))
        elif kind == "message_stop":
            self._end(self.message.get("stop_reason"))
        elif kind == "error" or "error" in event or "message" in event:  # llama.cpp leaves the wrapper off
            self._error = error_text(event)
        return ""

    def _start(self, message: Json) -> None:
        self.message = tidy_message({**message, "content": []})
        for block in message.get("content") or []:
            self._open(block)

    def _open(self, block: Json) -> None:
        place = len(self.message["content"])
        self.message["content"].append(tidy_block(block))
        if block["type"] == "tool_use":
            self._arguments[place] = []
            self._set_arguments(place, block.get("input"))

    def _extend(self, place: int, delta: Json) -> str:
        field = DELTA_FIELDS.get(delta.get("type", ""))
        if field is None:
            self._arguments.setdefault(place, []).append(delta.get("partial_json") or "")
            return ""
        piece = str(delta.get(field) or "")
        block = self.message["content"][place]
        block[field] = (block.get(field) or "") + piece
        if field == "text":
            return piece
        return ""

    def _close(self, place: int) -> None:
        arguments = "".join(self._arguments.pop(place, []))
        if arguments.strip():
            self._set_arguments(place, arguments)

    def _set_arguments(self, place: int, sent: Any) -> None:
        self.flaws.pop(place, None)
        try:
            self.message["content"][place]["input"] = read_arguments(sent)
        except ValueError as error:
            self.flaws[place] = str(error)

    def _update(self, delta: Json, usage: Any) -> None:
        self.message["usage"].update(tidy_usage(usage))
        for name, value in delta.items():
            if name not in ("content", "usage", "model"):
                self.message[name] = value
        if delta.get("stop_reason"):  # the last thing that a reply needs, whatever becomes of the line afterwards
            self._end(delta["stop_reason"])

    def _end(self, stop_reason: Any) -> None:
        if self._error or self._whole:
            return
        for place in list(self._arguments):
            self._close(place)
        self.message["stop_reason"] = tidy_stop_reason(stop_reason, self.message["content"])
        self._whole = True


def error_text(event: Json) -> str:
    error = event.get("error") or event
    if isinstance(error, dict):
        return str(error.get("message") or error)
    return str(error)
