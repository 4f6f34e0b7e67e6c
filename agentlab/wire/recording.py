"""Replaying saved runs. A reply is given only to the request that got it; any other is told where it departs."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import httpx2

from agentlab.messages import Json
from agentlab.settings import SetupError
from agentlab.trace import Trace, common_prefix, request_bodies
from agentlab.wire import sse
from agentlab.wire.outline import Outline, gist, outline

__all__ = ["Recording", "origin", "outline"]


class Recording:
    def __init__(self, path: Path, pace: float = 0, loose: bool = False) -> None:
        """A `loose` one, as in a lesson, also answers a request that has the gist of a recorded one."""
        self.pace = pace
        self.loose = loose
        self.replies: dict[Outline, list[Json]] = defaultdict(list)
        self.by_gist: dict[Outline, Outline] = {}
        self.played: Counter[Outline] = Counter()
        self.free = True
        self._origins: dict[str, None] = {}
        files = [path]
        if path.is_dir():
            files = sorted(path.glob("*.jsonl"))
        for file in files:
            self._add(Trace.load(file).records)
        if not self.replies:
            raise SetupError(f"{path} holds no replies to play. Make a recording with `agentlab record`.")
        self.label = "recorded: " + "; ".join(self._origins)

    def _add(self, records: list[Json]) -> None:
        bodies = request_bodies(records)
        requests = {record["n"]: record for record in records if record["kind"] == "request"}
        any_real = any(request["source"] != "scripted" for request in requests.values())
        for record in records:
            if record["kind"] != "response" or record["error"]:
                continue
            request = requests[record["n"]]
            if request["source"] == "scripted" and any_real:
                continue  # a staged cell must not pass for the model
            body = bodies[record["n"]]
            self.replies[outline(body)].append(record["message"])
            self.by_gist.setdefault(gist(body), outline(body))
            self.model = str(body["model"])
            self._origins[origin(request, record["message"])] = None
            if record["dollars"] != 0:
                self.free = False

    def match(self, body: Json) -> Outline | None:
        """The recorded request that this one counts as."""
        asked = outline(body)
        if asked in self.replies:
            return asked
        if self.loose:
            return self.by_gist.get(gist(body))
        return None

    def __call__(self, request: httpx2.Request) -> httpx2.Response:
        if not request.url.path.endswith("/messages"):
            return sse.error_response(404, "not_found_error", "A recording holds only replies to /v1/messages.")
        body = body_of(request)
        found = self.match(body)
        if found is None:
            remedy = "Undo the change, or choose the scripted or a live source."
            return sse.error_response(400, "invalid_request_error", f"{self.departure(outline(body))} {remedy}")
        replies = self.replies[found]
        reply = replies[self.played[found] % len(replies)]  # a request that was sent twice has two
        self.played[found] += 1
        return sse.respond(reply, bool(body.get("stream")), self.pace)

    def departure(self, asked: Outline) -> str:
        return describe_departure(asked, list(self.replies))


def body_of(request: httpx2.Request) -> Json:
    """With keys hidden, as they are in a recording."""
    body: Json = Trace().scrub(json.loads(request.read()))
    return body


def describe_departure(asked: Outline, recorded: list[Outline]) -> str:
    def closeness(other: Outline) -> tuple[int, int, int]:
        """Parts in common, how many of them come first, and characters in common in the first part that differs."""
        index = common_prefix(asked, other)
        return len(set(asked) & set(other)), index, common_prefix(asked[index][1], other[index][1])

    nearest = max(recorded, key=closeness)
    _, index, shared = closeness(nearest)
    place, yours = asked[index]
    its_place, its = nearest[index]
    start = 0
    if place == its_place:
        start = max(0, shared - 40)
    return (
        f"This request departs from the recording at {place}. You sent: {yours[start : start + 120]} "
        f"The nearest recorded request has, at {its_place}: {its[start : start + 120]}"
    )


def origin(request: Json, message: Json) -> str:
    """Which model gave a reply, and when."""
    if request["source"] != "live":
        return str(request["label"]).removeprefix("recorded: ")
    model = str(message.get("model")).replace("\\", "/").rsplit("/", 1)[-1]  # llama.cpp reports a file's path
    if request.get("precision"):
        model += f" ({request['precision']})"
    return f"{model}, {request['date']}"
