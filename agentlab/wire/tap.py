"""The transport under every client: it applies the caps, and writes each exchange into the trace."""

import datetime
import json
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import httpx2

from agentlab import cost
from agentlab.events import Json, Trace
from agentlab.stream import Assembler
from agentlab.wire import sse

Send = Callable[[httpx2.Request], httpx2.Response]


@dataclass
class Spent:
    dollars: float = 0.0
    unpriced_tokens: int = 0


spent = Spent()  # on live sources, by this whole process
lock = threading.Lock()


@dataclass
class Tap(httpx2.BaseTransport):
    send: Send
    trace: Trace
    source: str  # "scripted", "recorded" or "live"
    label: str
    max_requests: float
    max_dollars: float
    max_tokens: float
    requests: int = 0

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        for header in ("authorization", "x-api-key"):
            if len(secret := request.headers.get(header, "").removeprefix("Bearer ")) >= 8:
                self.trace.secrets.add(secret)
        if request.method != "POST" or not request.url.path.endswith("/messages"):
            return self.send(request)
        body = json.loads(request.read())
        if not isinstance(body.get("messages"), list):
            return self.send(request)  # the server will say what is wrong
        label = self.label.replace("{model}", str(body.get("model")))
        dated = {"date": datetime.date.today().isoformat()} if self.source == "live" else {}
        n = self.trace.add_request(body, source=self.source, label=label, **dated)
        try:
            response = self.over_cap() or self.send(request)
        except Exception as error:
            self.record(n, body, 0, {}, f"No answer: {type(error).__name__}")
            raise
        # The body is passed on decoded, so the headers that describe its encoding no longer hold.
        stale = ("content-encoding", "content-length", "transfer-encoding")
        headers = [(name, value) for name, value in response.headers.multi_items() if name not in stale]
        copy = Copy(response, lambda data: self.record(n, body, response.status_code, *parse(response, data)))
        return httpx2.Response(response.status_code, headers=headers, stream=copy)

    def over_cap(self) -> httpx2.Response | None:
        with lock:
            if self.requests >= self.max_requests:
                what, variable = f"{self.max_requests:,.0f} requests", "REQUESTS"
            elif self.source == "live" and spent.dollars >= self.max_dollars:
                what, variable = f"{cost.money(self.max_dollars)} of live spending", "DOLLARS"
            elif self.source == "live" and spent.unpriced_tokens >= self.max_tokens:
                what, variable = f"{self.max_tokens:,.0f} tokens on models with no known price", "TOKENS"
            else:
                self.requests += 1
                return None
        message = f"agentlab's own cap of {what} was reached, so this was not sent. AGENTLAB_MAX_{variable} raises it."
        return sse.error_response(402, "billing_error", message, {"x-agentlab": "cap", "x-should-retry": "false"})

    def record(self, n: int, body: Json, status: int, message: Json, error: str) -> None:
        usage = message.get("usage") or {}
        price = cost.dollars(str(message.get("model") or body.get("model")), usage) if usage else 0.0
        if self.source == "live":
            with lock:
                spent.dollars += price or 0
                spent.unpriced_tokens += cost.total_tokens(usage) if price is None else 0
        fields = {"n": n, "status": status, "message": message, "error": error, "dollars": price}
        self.trace.add({"kind": "response", **fields})


class Copy(httpx2.SyncByteStream):
    """Passes a body on as it arrives, and hands `done` whatever had arrived when it is closed."""

    def __init__(self, response: httpx2.Response, done: Callable[[bytes], None]) -> None:
        self.response, self.done = response, done
        self.chunks: list[bytes] = []

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self.response.iter_bytes():
            self.chunks.append(chunk)
            yield chunk

    def close(self) -> None:
        self.response.close()
        self.done(b"".join(self.chunks))


def parse(response: httpx2.Response, data: bytes) -> tuple[Json, str]:
    if "event-stream" in response.headers.get("content-type", "") and response.is_success:
        reply = Assembler()
        reply.feed(data + b"\n")
        return reply.message, reply.problem
    with suppress(ValueError, LookupError, TypeError):
        body = json.loads(data)
        if response.is_success and isinstance(body["content"], list):
            return body, ""
        return {}, str(body["error"]["message"])
    return {}, f"Not a Messages API reply: {data[:200].decode('utf-8', 'replace')}"
