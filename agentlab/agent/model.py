"""Getting one whole reply out of a network that is busy, slow or broken."""

import json
import queue
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from typing import Any

import anthropic

from agentlab.agent.history import encodable
from agentlab.agent.limits import Budget, Stop
from agentlab.events import Json

ATTEMPTS = 5
SILENCE = 120.0  # seconds without a byte before a stream counts as stalled
TRANSIENT = ("overloaded_error", "api_error", "rate_limit_error", "timeout_error")
Emit = Callable[..., None]


class Broken(Exception):
    """A stream that gave less than a whole reply. The SDK does not raise for most of these."""


class TooLong(Exception):
    """The history does not fit the model's window."""


def ask(client: anthropic.Anthropic, request: Json, budget: Budget, emit: Emit) -> Json:
    """Return a complete reply. Failures that waiting cannot mend, such as a wrong key, are raised."""
    attempt = 0
    while True:
        budget.check()
        attempt += 1
        wait = 0.25 * 2**attempt
        try:
            reply = stream(client, request, budget, emit)
        except anthropic.APIStatusError as error:
            if error.response.headers.get("x-agentlab") == "cap":
                raise Stop("cap", str(error.api_message)) from None
            if error.status_code == 413 or any(s in str(error) for s in ("prompt is too long", "exceed_context")):
                raise TooLong from None
            if not is_transient(error):
                raise
            problem = error.type or f"HTTP {error.status_code}"
            with suppress(KeyError, ValueError):
                wait = max(0.0, float(error.response.headers["retry-after"])) or wait
        except (anthropic.APIConnectionError, Broken) as error:
            if type(error.__cause__).__name__ == "ConnectError" and attempt > 1:
                raise  # nobody is there: a wrong address, or a server that was never started
            problem = str(error).rstrip(".")
        else:
            if reply["stop_reason"] == "model_context_window_exceeded":
                raise TooLong
            return reply
        if wait >= budget.seconds_left():
            raise Stop("seconds", f"{problem}, and a wait of {wait:g} s would pass the time limit.")
        if attempt == ATTEMPTS:
            raise Stop("unavailable", f"Gave up after {attempt} tries: {problem}. Try again later.")
        emit("waiting", seconds=wait, reason=problem)
        time.sleep(wait)


def is_transient(error: anthropic.APIStatusError) -> bool:
    if isinstance(error, anthropic.EnforcedSpendLimitReachedError):
        return False
    if error.status_code == 200:  # an error event inside a stream
        return error.type is None or error.type in TRANSIENT
    return error.status_code in (408, 409, 429) or error.status_code >= 500


def stream(client: anthropic.Anthropic, request: Json, budget: Budget, emit: Emit) -> Json:
    """Read the stream in a thread, so that the time limit holds even while nothing arrives."""
    inbox: queue.SimpleQueue[str | BaseException | None] = queue.SimpleQueue()
    abandoned = threading.Event()
    timeout = anthropic.Timeout(min(SILENCE, budget.seconds_left() + 1), connect=5)
    opened: list[Any] = []

    def read() -> None:
        try:
            with client.messages.stream(**request, timeout=timeout) as events:
                opened.append(events)
                follow(events, inbox.put, abandoned)
            inbox.put(None)
        except (AssertionError, ValueError, IndexError, AttributeError) as error:
            inbox.put(Broken("The reply was malformed") if opened else error)
        except BaseException as error:
            inbox.put(error)

    reply: Json = {}
    threading.Thread(target=copy_context().run, args=[read], daemon=True).start()
    try:
        while True:
            with suppress(queue.Empty):
                item = inbox.get(timeout=min(0.2, budget.seconds_left()))
                if item is None:
                    break
                if isinstance(item, BaseException):
                    raise item
                emit("text", text=encodable(item))
    finally:
        abandoned.set()
        with suppress(IndexError, AssertionError):  # nothing arrived
            reply = encodable(opened[0].current_message_snapshot.to_dict(warnings=False))
        if reply:  # a broken reply is paid for too
            model = reply.get("model") or request["model"]
            budget.spend(model, reply.get("usage") or {}, steps=int(bool(reply.get("stop_reason"))))
    return reply


def follow(events: Any, on_text: Callable[[str], None], abandoned: threading.Event) -> None:
    """Pass text on as it comes, and raise unless the reply is whole."""
    arguments: dict[int, str] = defaultdict(str)
    unclosed, ended = 0, False
    for event in events:
        if abandoned.is_set():
            return
        if event.type == "text":
            on_text(event.text)
        elif event.type == "content_block_delta" and event.delta.type == "input_json_delta":
            arguments[event.index] += event.delta.partial_json
        unclosed += (event.type == "content_block_start") - (event.type == "content_block_stop")
        ended = ended or event.type == "message_stop"
    reason = events.current_message_snapshot.stop_reason if ended else None
    if reason is None or (reason == "tool_use" and unclosed > 0):
        raise Broken("The reply ended early")
    if reason == "tool_use":
        for text in arguments.values():
            json.loads(text or "{}")  # the SDK would turn half of the arguments into a plausible whole
