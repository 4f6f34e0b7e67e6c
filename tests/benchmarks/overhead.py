"""CPU a step against the bare SDK, the trace's memory, and what the panel sends. Replies are canned."""

import gc
import itertools
import statistics
import time
import tracemalloc

import anthropic
import httpx2

from agentlab import Agent, Limits, Trace, tool
from agentlab.views.panel import Panel
from agentlab.wire import sse
from agentlab.wire.tap import Tap
from tests.helpers import call, message

MODEL, PROMPT = "claude-haiku-5-5", {"role": "user", "content": "Go."}
ENDLESS = Limits(steps=None, seconds=None, tokens=None, dollars=None)


def client_for(steps, trace=None):
    replies = [message("Reading the next one.", call("read", f"t{i}", path=f"{i}.txt")) for i in range(steps)]
    bodies = iter([sse.respond(reply, stream=True).read() for reply in [*replies, message("Done.")]])

    def send(_):
        return httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=iter([next(bodies)]))

    transport = Tap(send, trace, "scripted", "canned", 1e9, 1, 1) if trace else httpx2.MockTransport(send)
    return anthropic.Anthropic(
        api_key="x", base_url="http://127.0.0.1:9", http_client=httpx2.Client(transport=transport)
    )


def read(path: str) -> str:
    """Read a file."""
    return path.ljust(4096, "x")


def bare(client, _):
    messages, specs = [PROMPT], [tool(read).spec()]
    while True:
        with client.messages.stream(model=MODEL, max_tokens=1000, tools=specs, messages=messages) as stream:
            reply = stream.get_final_message()
        messages.append({"role": "assistant", "content": [block.to_dict() for block in reply.content]})
        if reply.stop_reason != "tool_use":
            return
        calls = [block for block in reply.content if block.type == "tool_use"]
        results = [{"type": "tool_result", "tool_use_id": c.id, "content": read(**c.input)} for c in calls]
        messages.append({"role": "user", "content": results})


def runner(client, _):
    options = {"tools": [anthropic.beta_tool(read)], "messages": [PROMPT], "stream": True, "thread": False}
    assert (
        client.beta.messages.tool_runner(model=MODEL, max_tokens=1000, **options).until_done().stop_reason == "end_turn"
    )


def agent(client, trace, function=read):
    tools = [tool(function, read_only=True)]
    assert (
        Agent(client, MODEL, tools, context=None, limits=ENDLESS, on_event=trace and trace.add).run("Go.").stop
        == "done"
    )


def with_panel(client, trace):
    with Panel(trace).following():
        agent(client, trace)


def redrawn(client, trace):
    panel = Panel(trace)
    with panel.following():
        trace.listeners.append(lambda record: panel.refresh() if record["kind"] == "result" else None)
        agent(client, trace)


def cpu(loop, steps):
    trace = Trace() if loop in (with_panel, redrawn) else None
    client = client_for(steps, trace)
    gc.collect()
    start = time.process_time()
    loop(client, trace)
    return (time.process_time() - start) / (steps + 1)


def growth(messages):
    def read(path: str) -> str:
        """Read a file."""
        return path.ljust(430, "x")

    client = client_for(messages // 2, trace := Trace())
    panel, sizes = Panel(trace), []
    panel.view.observe(lambda change: sizes.append(len(change["new"].encode())), "value")
    with panel.following():
        agent(client, trace, read)
    tracemalloc.start()
    agent(client_for(messages // 2, trace := Trace()), trace, read)
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    trace.records.clear()
    trace.mark()
    gc.collect()
    held -= tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    print(
        f"{messages:5} messages: trace {held / 1e6:.2f} MB, {held // messages:,} bytes each; update {sizes[-1]:,} bytes"
    )


def main():
    loops = {"bare SDK loop": bare, "SDK tool runner": runner, "Agent": agent}
    loops |= {"Agent, trace and panel": with_panel, "the same, redrawn every step": redrawn}
    for steps in (20, 200):
        times = {name: [] for name in loops}
        for _, name in itertools.product(range(12), loops):  # interleaved; the first round warms up
            times[name].append(cpu(loops[name], steps))
        for name, found in times.items():
            # A machine's speed drifts, so each time is set against the bare loop's in the same round.
            ratios = [own / bare for own, bare in zip(found[1:], times["bare SDK loop"][1:], strict=True)]
            print(
                f"{steps:4} steps, {name:30} {statistics.median(found[1:]) * 1000:6.2f} ms, "
                f"{statistics.median(ratios):.2f} times ({min(ratios):.2f} to {max(ratios):.2f})"
            )
    growth(200)
    growth(2000)
