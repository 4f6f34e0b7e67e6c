"""A real coding session, replayed with filler text: the size of each prompt, reply, call and result is the real one.

The sizes were measured from a session of the pi agent in badlogic/pi-mono (MIT). They are not part of this project.
"""

import csv
import json
from collections import deque
from pathlib import Path

import anthropic
import httpx2

from agentlab import Agent, Limits, Tool, Trace
from agentlab.cost import DEFAULT_MODEL
from agentlab.wire.scripts import Use
from agentlab.wire.standin import StandIn
from agentlab.wire.tap import Tap

SHAPE = Path(__file__).parents[3] / "shared/real-session/shape.csv"
SUMMARY = 4000  # characters: the 400 words that are asked for, and a plan
SYSTEM = 4000  # characters, which makes the first request about as large as the real one


def filler(label, size):
    return (f"{label} " + "rye and buns, " * (size // 14 + 1))[: max(size, 1)]


def read_turns():
    """Each turn is a prompt, and the replies to it. A call that was interrupted has no result, and gets a short one."""
    turns, unanswered = [], deque()
    with SHAPE.open(encoding="utf-8", newline="") as file:
        for number, row in enumerate(csv.DictReader(file)):
            size = int(row["characters"])
            if row["kind"] == "user":
                turns.append((filler(f"Prompt {number}.", size), []))
            elif row["kind"] == "reply":
                turns[-1][1].append((filler(f"Reply {number}.", size) if size else "", []))
                unanswered.clear()
            elif row["kind"] == "call":
                call = {"tool": row["tool"], "text": filler(number, size - len('{"text":""}')), "result": 20}
                turns[-1][1][-1][1].append(call)
                unanswered.append(call)
            else:
                unanswered.popleft()["result"] = size
    return turns


class Replayer(StandIn):
    """The stand-in's rules, counts and cache, with the session's replies in place of a script."""

    def __init__(self):
        super().__init__()
        self.replies, self.results = deque(), deque()

    def next_move(self, body):
        if "tools" not in body:
            return filler("Summary.", SUMMARY)
        text, calls = self.replies.popleft() if self.replies else ("", [])
        self.results.extend(filler("Result.", call["result"]) for call in calls)
        uses = [Use(call["tool"], {"text": call["text"]}, "" if i else text) for i, call in enumerate(calls)]
        return uses or text or "Done."


def replay(context):
    """Return the trace of the whole session under one strategy."""
    model, trace = Replayer(), Trace()
    http = httpx2.Client(transport=Tap(model, trace, "scripted", "replayed sizes", 1e9, 1, 1))
    client = anthropic.Anthropic(api_key="x", base_url="http://agentlab.invalid", http_client=http)
    tools = [
        Tool(name, filler(name, 200), {"type": "object"}, lambda text: model.results.popleft(), read_only=True)
        for name in ("read", "bash", "edit", "write")
    ]
    limits = Limits(steps=None, seconds=None, tokens=None, dollars=None)
    agent = Agent(
        client,
        DEFAULT_MODEL,
        tools,
        system=filler("System.", SYSTEM),
        context=context,
        limits=limits,
        on_event=trace.add,
    )
    for prompt, replies in read_turns():
        model.replies.extend(replies)
        assert agent.run(prompt).stop == "done"
        while model.replies:  # the real agent answered twice in a row, once
            assert agent.run("Go on.").stop == "done"
    assert json.dumps(agent.messages).count("Prompt ") >= 80
    return trace
