"""Replaying saved runs. A reply is given only to the request that got it; any other is told where it departs."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import httpx2

from agentlab.messages import Json, blocks
from agentlab.refusal import reasons_in_results
from agentlab.settings import SetupError
from agentlab.trace import Trace, common_prefix, request_bodies
from agentlab.wire import rules, sse
from agentlab.wire.steady import steady

Outline = tuple[tuple[str, str], ...]
IGNORED = ("model", "stream", "cache_control", "metadata", "messages", "tools", "system")


def outline(body: Json) -> Outline:
    """All in a request that could change the reply, as (place, text) pairs."""
    found = [(f"tools.{i}", tool) for i, tool in enumerate(body.get("tools") or [])]
    found += [("system", block) for block in blocks(body.get("system") or [])]
    for i, message in enumerate(body["messages"]):
        content = reasons_in_results(blocks(message.get("content")))  # which is where older recordings have them
        found += [(f"messages.{i} ({message.get('role')})", block) for block in content]
    found.append(("the settings", {name: value for name, value in body.items() if name not in IGNORED}))
    return tuple((place, steady(rules.canonical(part))) for place, part in found)


class Recording:
    def __init__(self, path: Path, pace: float = 0) -> None:
        self.pace = pace
        self.replies: dict[Outline, list[Json]] = defaultdict(list)
        self.played: Counter[Outline] = Counter()
        origins: dict[str, None] = {}
        for file in sorted(path.glob("*.jsonl")) if path.is_dir() else [path]:
            records = Trace.load(file).records
            bodies = request_bodies(records)
            requests = {record["n"]: record for record in records if record["kind"] == "request"}
            any_real = any(request["source"] != "scripted" for request in requests.values())
            for response in (r for r in records if r["kind"] == "response" and not r["error"]):
                request, body = requests[response["n"]], bodies[response["n"]]
                if request["source"] != "scripted" or not any_real:  # staged cells must not pass for the model
                    self.replies[outline(body)].append(response["message"])
                    self.model = str(body["model"])
                    origins[origin(request, response["message"])] = None
        if not self.replies:
            raise SetupError(f"{path} holds no replies to play. Make a recording with `agentlab record`.")
        self.label = "recorded: " + "; ".join(origins)

    def __call__(self, request: httpx2.Request) -> httpx2.Response:
        if not request.url.path.endswith("/messages"):
            return sse.error_response(404, "not_found_error", "A recording holds only replies to /v1/messages.")
        body = Trace().scrub(json.loads(request.read()))
        asked = outline(body)
        if replies := self.replies.get(asked):
            self.played[asked] += 1
            return sse.respond(replies[(self.played[asked] - 1) % len(replies)], bool(body.get("stream")), self.pace)
        return sse.error_response(400, "invalid_request_error", self.departure(asked))

    def departure(self, asked: Outline) -> str:
        def closeness(other: Outline) -> tuple[int, int, int]:
            i = common_prefix(asked, other)
            return len(set(asked) & set(other)), i, common_prefix(asked[i][1], other[i][1])

        nearest = max(self.replies, key=closeness)
        _, i, shared = closeness(nearest)
        (place, yours), (its_place, its) = asked[i], nearest[i]
        start = max(0, shared - 40) if place == its_place else 0
        return (
            f"This request departs from the recording at {place}. You sent: {yours[start : start + 120]} "
            f"The nearest recorded request has, at {its_place}: {its[start : start + 120]} "
            "Undo the change, or choose the scripted or a live source."
        )


def origin(request: Json, message: Json) -> str:
    if request["source"] == "live":
        model = str(message.get("model")).replace("\\", "/").rsplit("/", 1)[-1]  # llama.cpp reports a file's path
        return f"{model}, {request['date']}"
    return str(request["label"]).removeprefix("recorded: ")
