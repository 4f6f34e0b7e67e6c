"""Putting a streamed reply back together, for the agent and for the trace.

The SDK can do this too, but it turns half a call's arguments into a plausible whole, and says nothing when a stream
ends early. Here, `problem` is empty only if every part of the reply arrived.
"""

import json

from agentlab.events import Json

DELTA_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "signature_delta": "signature"}


class Assembler:
    def __init__(self) -> None:
        self.message: Json = {}
        self._unfinished: dict[int, str] = {}  # each open block, with a call's arguments so far
        self._line, self._error, self._ended = b"", "", False

    @property
    def problem(self) -> str:
        reason = self.message.get("stop_reason")
        if self._error or not (self._ended and reason):
            return self._error or "The stream ended early."
        return "A call's arguments were not whole JSON." if reason == "tool_use" and self._unfinished else ""

    def feed(self, chunk: bytes) -> str:
        """Take the next bytes of the server-sent events, and return any text that they add to the reply."""
        *lines, self._line = (self._line + chunk).split(b"\n")
        said = ""
        for line in lines:
            try:
                said += self._apply(json.loads(line[5:].decode())) if line.startswith(b"data:") else ""
            except (ValueError, LookupError, TypeError, AttributeError):
                self._error = self._error or ("" if self._ended else "The stream was malformed.")
        return said

    def _apply(self, event: Json) -> str:
        kind, message = event.get("type"), self.message
        if kind == "content_block_delta":
            index, delta = event["index"], event["delta"]
            if name := DELTA_FIELDS.get(delta["type"]):
                block = message["content"][index]
                block[name] = (block.get(name) or "") + delta[name]
                return str(delta[name]) if name == "text" else ""
            self._unfinished[index] += delta.get("partial_json", "")
        elif kind == "content_block_start":
            self._unfinished[event["index"]] = ""
            message["content"].append({"type": event["content_block"]["type"], **event["content_block"]})
        elif kind == "content_block_stop":
            try:
                if arguments := self._unfinished[event["index"]]:
                    message["content"][event["index"]]["input"] = {**json.loads(arguments)}
            except ValueError:
                return ""  # cut off, so it stays unfinished
            del self._unfinished[event["index"]]
        elif kind == "message_start":
            self.message = {**event["message"], "content": [], "usage": event["message"].get("usage") or {}}
        elif kind == "message_delta":
            message.update(event["delta"])
            message["usage"].update({name: n for name, n in event.get("usage", {}).items() if n is not None})
        elif kind == "message_stop":
            self._ended = True
        elif kind == "error" or "message" in event:  # llama.cpp leaves the wrapper off its errors
            self._error = str(event.get("error", event)["message"])
        return ""
