"""One run of an agent: what it has spent, whose child it is, and how it carries out the model's calls."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import anthropic

from agentlab import refusal
from agentlab.agent import history, model
from agentlab.agent.approval import Call, read_only
from agentlab.agent.context import clip
from agentlab.agent.limits import Budget, Repeats, Stop
from agentlab.agent.tools import Tool, ToolError
from agentlab.events import Json, text_of

if TYPE_CHECKING:
    from agentlab.agent.loop import Agent

current: ContextVar["Run | None"] = ContextVar("current", default=None)  # lets a tool find the run that called it
ids = itertools.count(1)


class NotApproved(ToolError):
    def __init__(self, reason: str) -> None:
        super().__init__("Not approved, so nothing was done.")
        self.reason = history.encodable(reason.strip())


class Run:
    def __init__(self, agent: "Agent", parent: "Run | None") -> None:
        self.agent, self.parent, self.id = agent, parent, next(ids)
        self.depth: int = parent.depth + 1 if parent else 0
        self.budget: Budget = Budget(agent.limits, parent.budget if parent else None)
        self.repeats = Repeats(agent.limits.repeats)
        self.text, self.acted, self.can_summarise = "", False, True

    def emit(self, kind: str, **fields: Any) -> None:
        if self.agent.on_event:
            self.agent.on_event({"kind": kind, "run": self.id, "parent": self.parent and self.parent.id, **fields})

    def carry_out(self, content: list[Json], calls: list[Json]) -> None:
        """Run the calls in order. Each has an answer from the start, so the history is valid at every instant."""
        messages, self.acted = self.agent.messages, True
        results = [history.result_block(call, "Not run: the run ended first.", True) for call in calls]
        messages += [*history.assistant(content, calls=True), history.user(list(results))]
        reasons: list[Json] = []  # the user's own words, which go after all the results

        def answer(index: int, text: str, failed: bool) -> None:
            results[index] = history.result_block(calls[index], history.encodable(text), failed)
            messages[-1] = history.user(results + reasons)

        for index, call in enumerate(calls):
            self.budget.seconds_left()
            changed = False
            try:
                tool = self.permitted(call)
                answer(index, "Interrupted while running. It may or may not have taken effect.", True)
                self.emit("running", id=call["id"])
                text, failed, changed = tool.run(call["input"]), False, not tool.read_only
            except (Exception, SystemExit) as error:
                if isinstance(error, NotApproved) and error.reason:
                    reasons.append(refusal.reason_block(call, error.reason))
                text, failed = f"{'' if isinstance(error, ToolError) else f'{type(error).__name__}: '}{error}", True
            answer(index, clip(text, self.agent._fitted_context().clip), failed)
            self.emit("result", id=call["id"], text=results[index]["content"], is_error=failed)
            self.repeats.note(call["name"], call["input"], failed, changed)

    def permitted(self, block: Json) -> Tool:
        """Find the tool, check the arguments and get approval, or raise what the model should be told."""
        self.emit("call", id=block["id"], name=block["name"], input=block["input"])
        tools = {tool.name: tool for tool in self.agent.tools}
        if (tool := tools.get(block["name"])) is None:
            raise ToolError(f"There is no tool called {block['name']}. There are: {', '.join(tools) or 'none'}.")
        tool.check(block["input"])
        if tool.read_only:
            return tool
        preview = history.encodable(tool.preview(**block["input"])) if tool.preview else ""
        self.emit("preview", id=block["id"], text=preview)
        call = Call(block["id"], tool.name, history.encodable(block["input"]), preview, tool.always_ask)
        with self.budget.paused():
            answer = (self.agent.approve or read_only)(call)
        reason = answer if isinstance(answer, str) else ""
        self.emit("decision", id=call.id, approved=answer is True, reason=reason)
        if answer is not True:
            raise NotApproved(reason)
        return tool

    def summarise(self, prompt: str) -> str:
        """Ask for a summary at this run's expense. A failure gives "", and is not paid for again."""
        if not self.can_summarise:
            return ""
        request = {"model": self.agent.model, "max_tokens": 4000, "messages": [history.user(prompt)]}
        self.emit("summarising")
        try:
            reply = model.ask(self.agent.client, request, self.budget, self.emit_unless_text)
        except (anthropic.APIError, model.TooLong, Stop) as error:
            if isinstance(error, Stop) and error.reason != "unavailable":
                raise
            reply = {}
        summary = text_of(reply["content"]).strip() if reply.get("stop_reason") == "end_turn" else ""
        self.can_summarise = bool(summary)
        self.emit("summarised", ok=bool(summary))
        return summary

    def emit_unless_text(self, kind: str, **fields: Any) -> None:
        if kind != "text":
            self.emit(kind, **fields)


@contextmanager
def running(agent: "Agent") -> Iterator[Run]:
    run = Run(agent, current.get())
    token = current.set(run)
    try:
        yield run
    finally:
        current.reset(token)
