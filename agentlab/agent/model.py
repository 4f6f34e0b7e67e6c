"""Getting one whole reply out of a network that is busy, slow or broken."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

import anthropic
import httpx2

from agentlab.agent.history import encodable
from agentlab.agent.limits import Budget, Stop
from agentlab.background import relay
from agentlab.events import Json
from agentlab.stream import Assembler

ATTEMPTS = 5
SILENCE = 120.0  # seconds without a byte before Claude's stream counts as stalled
A_DAY = 86_400.0  # a socket cannot wait for ever
Emit = Callable[..., None]


class Broken(Exception):
    """A stream that gave less than a whole reply."""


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
        except (anthropic.APIConnectionError, httpx2.RequestError, Broken) as error:
            if isinstance(error.__cause__, httpx2.ConnectError) and attempt > 1:
                raise  # nobody is there: a wrong address, or a server that was never started
            problem = str(error).rstrip(".") if isinstance(error, Broken) else "The connection failed or went silent"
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
    busy = error.status_code in (408, 409, 429) or error.status_code >= 500
    return busy and not isinstance(error, anthropic.EnforcedSpendLimitReachedError)


def stream(client: anthropic.Anthropic, request: Json, budget: Budget, emit: Emit) -> Json:
    timeout = anthropic.Timeout(patience(request["model"], budget), connect=5)

    def chunks() -> Iterator[bytes]:
        with client.messages.with_streaming_response.create(**request, stream=True, timeout=timeout) as response:
            yield from response.iter_bytes()
        yield b"\n"  # in case the last line has no end

    reply = Assembler()
    try:
        with closing(relay(chunks, on_silence=lambda _: budget.seconds_left())) as arriving:
            for chunk in arriving:
                text = reply.feed(chunk)
                if text:
                    emit("text", text=encodable(text))
                budget.seconds_left()
    finally:
        if message := reply.message:  # a broken reply is paid for too
            budget.spend(message.get("model") or request["model"], message["usage"], steps=int(not reply.problem))
    if reply.problem:
        raise Broken(reply.problem)
    return dict(encodable(reply.message))


def patience(model: str, budget: Budget) -> float:
    """How long to wait for the next byte. Claude sends pings as it works, but a local model can be silent for long."""
    left = min(budget.seconds_left() + 1, A_DAY)  # the run's own limit is to strike first
    if model.startswith("claude"):
        return min(left, SILENCE)
    return left
