"""Getting one whole reply out of a network that is busy, slow or broken. Lesson 08 stages these faults."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing

import anthropic
import httpx2

from agentlab.agent.failures import Broken, TooLong, Transient, is_transient, sort_failure
from agentlab.agent.limits import Budget, Stop
from agentlab.agent.reply import Reply, read_reply
from agentlab.background import relay
from agentlab.cost import priced_model
from agentlab.messages import Json, encodable
from agentlab.records import AgentRecord
from agentlab.stream import Assembler

__all__ = ["Broken", "TooLong", "ask", "is_transient"]

ATTEMPTS = 5
SILENCE = 120.0  # seconds without a byte before Claude's stream counts as stalled
A_DAY = 86_400.0  # a socket cannot wait for ever
Emit = Callable[[AgentRecord], None]


def ask(client: anthropic.Anthropic, request: Json, budget: Budget, emit: Emit) -> Reply:
    """Send a request, and again while the fault is one that passes. Others, such as a wrong key, are raised."""
    attempt = 0
    while True:
        attempt += 1
        budget.check()
        try:
            return stream(client, request, budget, emit)
        except (anthropic.APIError, httpx2.RequestError, Broken) as error:
            fault = sort_failure(error, attempt)  # which raises whatever waiting cannot mend
        wait_to_retry(fault, attempt, budget, emit)


def wait_to_retry(fault: Transient, attempt: int, budget: Budget, emit: Emit) -> None:
    seconds = fault.retry_after or 0.25 * 2**attempt  # as the server asks, or else twice as long each time
    if seconds >= budget.seconds_left():
        raise Stop("seconds", f"{fault.problem}, and a wait of {seconds:g} s would pass the time limit.")
    if attempt == ATTEMPTS:
        raise Stop("unavailable", f"Gave up after {attempt} tries: {fault.problem}. Try again later.")
    emit({"kind": "waiting", "seconds": seconds, "reason": fault.problem})
    time.sleep(seconds)


def stream(client: anthropic.Anthropic, request: Json, budget: Budget, emit: Emit) -> Reply:
    """One try. The reply comes in pieces, so that its text can be shown as it is written."""
    timeout = anthropic.Timeout(patience(request["model"], budget), connect=5)

    def pieces() -> Iterator[bytes]:
        with client.messages.with_streaming_response.create(**request, stream=True, timeout=timeout) as response:
            yield from response.iter_bytes()

    assembler = Assembler()
    try:
        with closing(relay(pieces, on_silence=lambda _: budget.check_time())) as arriving:
            for piece in arriving:
                text = assembler.feed(piece)
                if text:
                    emit({"kind": "text", "text": encodable(text)})
                if assembler.problem:  # there is more to come
                    budget.check_time()
        assembler.finish()
    except (anthropic.APIConnectionError, httpx2.RequestError):
        if assembler.problem:
            raise  # otherwise the line broke after the last word, and the reply need not be paid for twice
    finally:
        charge(budget, assembler, request["model"])

    if assembler.problem:
        raise Broken(assembler.problem)
    message = encodable(assembler.message)
    if message["stop_reason"] == "model_context_window_exceeded":
        raise TooLong
    return read_reply(message, assembler.flaws, request["messages"])


def charge(budget: Budget, assembler: Assembler, model: str) -> None:
    """A broken reply is paid for too, but it is not a step."""
    message = assembler.message
    if not message:
        return
    steps = 1
    if assembler.problem:
        steps = 0
    budget.spend(priced_model(message["model"], model), message["usage"], steps)


def patience(model: str, budget: Budget) -> float:
    """How long to wait for the next byte. Claude sends pings as it works, but a local model can be silent for long."""
    seconds = min(budget.seconds_left() + 1, A_DAY)  # one more, so that the run's own limit strikes first
    if model.startswith("claude"):
        return min(seconds, SILENCE)
    return seconds
