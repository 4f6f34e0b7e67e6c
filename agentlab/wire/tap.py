"""The transport under every client: it applies the caps, and writes each exchange into the trace."""

import datetime
import json
import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import httpx2

from agentlab import cost, window
from agentlab.messages import Json
from agentlab.stream import Assembler
from agentlab.tidy import tidy_message
from agentlab.trace import Trace
from agentlab.wire import sse
from agentlab.wire.network import ON_SILENCE, Send, with_body

PARSED = "agentlab.parsed"  # a request's extension: its JSON, from a caller that has had to read it already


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
    free: bool = False  # the model runs on the user's own computer
    precision: str = ""  # of its weights, where that is known

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        self.note_secrets(request)
        if request.method != "POST" or not request.url.path.endswith("/messages"):
            return self.send(request)
        content = request.read()
        body = request.extensions.get(PARSED) or json.loads(content)
        if not isinstance(body.get("messages"), list):
            return self.send(request)  # the server will say what is wrong
        n = self.record_request(body)

        def on_silence(seconds: float) -> None:
            self.trace.add({"kind": "silent", "n": n, "seconds": int(seconds)})

        request.extensions = {**request.extensions, ON_SILENCE: on_silence}
        try:
            response = self.over_cap() or self.send(request)
        except Exception as error:
            self.record(n, body, 0, {}, f"No answer: {type(error).__name__}")
            raise

        def on_close(data: bytes) -> None:
            message, problem = parse(response, data)
            self.record(n, body, response.status_code, message, problem)
            self.warn_if_partly_read(body, len(content), message)

        return with_body(response, Copy(response, on_close))

    def note_secrets(self, request: httpx2.Request) -> None:
        for header in ("authorization", "x-api-key"):
            secret = request.headers.get(header, "").removeprefix("Bearer ")
            if len(secret) >= 8:  # hiding a shorter one would blot out ordinary words
                self.trace.secrets.add(secret)

    def over_cap(self) -> httpx2.Response | None:
        costs_money = self.source == "live" and not self.free
        with lock:
            if self.requests >= self.max_requests:
                return capped(f"{self.max_requests:,.0f} requests", "AGENTLAB_MAX_REQUESTS")
            if costs_money and spent.dollars >= self.max_dollars:
                return capped(f"{cost.money(self.max_dollars)} of live spending", "AGENTLAB_MAX_DOLLARS")
            if costs_money and spent.unpriced_tokens >= self.max_tokens:
                return capped(f"{self.max_tokens:,.0f} tokens on models with no known price", "AGENTLAB_MAX_TOKENS")
            self.requests += 1
        return None

    def record_request(self, body: Json) -> int:
        fields = {"source": self.source, "label": self.label.replace("{model}", str(body.get("model")))}
        if self.source == "live":
            fields["date"] = datetime.date.today().isoformat()
        if self.precision:
            fields["precision"] = self.precision
        return self.trace.add_request(body, **fields)

    def record(self, n: int, body: Json, status: int, message: Json, error: str) -> None:
        usage = message.get("usage") or {}
        price: float | None = 0.0
        if usage and not self.free:
            price = cost.dollars(cost.priced_model(message["model"], str(body.get("model"))), usage)
        if self.source == "live":
            with lock:
                if price is None:
                    spent.unpriced_tokens += cost.total_tokens(usage)
                else:
                    spent.dollars += price
        fields = {"n": n, "status": status, "message": message, "error": error, "dollars": price}
        self.trace.add({"kind": "response", **fields})

    def warn_if_partly_read(self, body: Json, size: int, message: Json) -> None:
        if self.source != "live":
            return
        read = cost.input_tokens(message.get("usage") or {})
        model = str(body.get("model"))
        at_most = math.ceil(size / cost.CHARACTERS_PER_TOKEN)
        if not window.shortfall(model, at_most, read):
            return  # the usual case, which spares us going through the whole request once more
        warning = window.shortfall(model, cost.estimate(body), read)
        if warning:
            self.trace.add({"kind": "warning", "text": warning})


def capped(what: str, variable: str) -> httpx2.Response:
    message = f"agentlab's own cap of {what} was reached, so this was not sent. {variable} raises it."
    return sse.error_response(402, "billing_error", message, {"x-agentlab": "cap", "x-should-retry": "false"})


class Copy(httpx2.SyncByteStream):
    """Passes a body on as it arrives, and hands `done` whatever had arrived when it is closed."""

    def __init__(self, response: httpx2.Response, done: Callable[[bytes], None]) -> None:
        self.response = response
        self.done = done
        self.chunks: list[bytes] = []

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self.response.iter_bytes():
            self.chunks.append(chunk)
            yield chunk

    def close(self) -> None:
        self.response.close()
        self.done(b"".join(self.chunks))


def parse(response: httpx2.Response, data: bytes) -> tuple[Json, str]:
    """The message in a response's body, and what is wrong with it, if anything."""
    if "event-stream" in response.headers.get("content-type", "") and response.is_success:
        reply = Assembler()
        reply.feed(data)
        reply.finish()
        return reply.message, reply.problem
    try:
        body = json.loads(data)
        if response.is_success and isinstance(body["content"], list):
            return tidy_message(body), ""
        return {}, str(body["error"]["message"])
    except (ValueError, LookupError, TypeError):
        return {}, f"Not a Messages API reply: {data[:200].decode('utf-8', 'replace')}"
