"""A recording with the stand-in behind it. In a lesson, leaving the recorded path is an experiment, not an error."""

import json
from pathlib import Path

import httpx2

from agentlab.messages import Json, text_of
from agentlab.wire.connect import Link, sdk_client
from agentlab.wire.outline import Outline, gist, outline
from agentlab.wire.recording import Recording, body_of, describe_departure
from agentlab.wire.sources import Source
from agentlab.wire.tap import Tap


def replay_or_script(path: Path, stand_in: Link, pace: float) -> Link:
    recording = Recording(path, pace, loose=True)
    caps = stand_in.tap
    tap = Tap(
        recording, stand_in.trace, "recorded", recording.label, caps.max_requests, caps.max_dollars, caps.max_tokens
    )
    tap.free = recording.free
    source = Source("recorded", recording.label, recording, recording.model)
    client = sdk_client(source, Fallback(recording, tap, stand_in.tap))
    return Link(client, recording.model, stand_in.trace, tap)


class Fallback(httpx2.BaseTransport):
    """Each of the two has a tap of its own, so that every reply is labelled with where it really came from."""

    def __init__(self, recording: Recording, recorded: Tap, scripted: Tap) -> None:
        self.recording = recording
        self.recorded = recorded
        self.scripted = scripted
        self.last_note = ""

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        if not request.url.path.endswith("/messages"):
            return self.scripted.handle_request(request)
        body = body_of(request)
        try:
            found = self.recording.match(body)
        except (LookupError, TypeError, AttributeError):
            return self.scripted.handle_request(request)  # it is malformed, and the stand-in says how
        if found is None:
            response = self.scripted.handle_request(request)
            departure = describe_departure(gist(body), list(self.recording.by_gist))
            self.note(body, "departed", f"The scripted stand-in answers from here. {departure}")
            return response
        response = self.recorded.handle_request(request)
        sent = results_in(outline(body))
        reworded = [seen for seen in results_in(found) if seen not in sent]
        if reworded:
            text = f"The reply is replayed, though the model saw this result in other words: {reworded[-1][:300]}"
            self.note(body, text, text)
        else:
            self.last_note = ""
        return response

    def note(self, body: Json, kind: str, text: str) -> None:
        """Once for each conversation, since all its later requests differ in the same way."""
        if kind != self.last_note or len(body["messages"]) == 1:
            self.recorded.trace.add({"kind": "warning", "text": text})
        self.last_note = kind


def results_in(parts: Outline) -> list[str]:
    found = [json.loads(text) for _, text in parts if '"type": "tool_result"' in text]
    return [text_of(block.get("content")) for block in found]
