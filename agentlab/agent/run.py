"""One run of an agent, from a prompt to a stop: its id, whose child it is, what it may spend, and its counters."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from agentlab.agent.context import Context
from agentlab.agent.history import result_text
from agentlab.agent.limits import Budget, Limits, Repeats
from agentlab.agent.reply import Reply, ToolCall
from agentlab.agent.tools import Outcome
from agentlab.records import AgentRecord, Listener

Value = TypeVar("Value")

# Like a global, but each thread has its own. It lets a tool find the run that called it, so that runs can nest.
current: ContextVar["Run | None"] = ContextVar("current", default=None)
ids = itertools.count(1)


class Run:
    def __init__(self, limits: Limits, context: Context, listener: Listener | None, parent: "Run | None") -> None:
        self.id = next(ids)
        self.context = context
        self.listener = listener
        self.parent_id: int | None = None
        self.depth = 0
        self.budget = Budget(limits)
        self.repeats = Repeats(limits.repeats)
        if parent:  # lesson 14: this is a sub-agent's run
            self.parent_id = parent.id
            self.depth = parent.depth + 1
            self.budget = Budget(limits, parent.budget)
            self.repeats = Repeats(limits.repeats, parent.repeats)
        self.text = ""  # the last thing that the model said
        self.made_calls = False
        self.pauses = 0  # in a row
        self.failed_checks = 0

    def emit(self, record: AgentRecord) -> None:
        """Tell whoever is watching, such as the panel. Nothing in the agent depends on it."""
        if self.listener:
            self.listener({**record, "run": self.id, "parent": self.parent_id})

    def note_reply(self, reply: Reply) -> None:
        self.text = reply.text
        if reply.calls:
            self.made_calls = True
        if reply.paused:
            self.pauses += 1
        else:
            self.pauses = 0

    def note_result(self, call: ToolCall, outcome: Outcome) -> None:
        self.emit({"kind": "result", "id": call.id, "text": result_text(outcome), "is_error": outcome.failed})
        self.repeats.note(call.name, call.input, outcome.failed, outcome.changed)


@contextmanager
def running(limits: Limits, context: Context, listener: Listener | None) -> Iterator[Run]:
    """Start a run. If one is going on already, the new one is its child."""
    run = Run(limits, context, listener, parent=current.get())
    with holding(current, run):
        yield run


@contextmanager
def holding(variable: ContextVar[Value], value: Value) -> Iterator[None]:
    """Give a context variable a value for the length of a `with` block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
