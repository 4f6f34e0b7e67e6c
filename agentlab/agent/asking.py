"""Asking for the next reply, with a history that is short enough to afford and to fit the window (lesson 09)."""

import inspect

import anthropic
from anthropic.resources import Messages

from agentlab import window
from agentlab.agent import history, model
from agentlab.agent.context import Context, shorten
from agentlab.agent.failures import TooLong
from agentlab.agent.limits import Stop
from agentlab.agent.reply import Reply
from agentlab.agent.run import Run
from agentlab.cost import estimate, hidden_prompt, input_tokens
from agentlab.messages import Json
from agentlab.records import AgentRecord

SET_BY_AGENT = ("model", "messages", "system", "tools", "max_tokens", "stream", "timeout")
SHAPE_THE_REPLY = ("system", "tools", "tool_choice", "thinking", "output_config", "stop_sequences")
SUMMARY_TOKENS = 4000
LEAST_REPLY_TOKENS = 1000


class Asker:
    """Makes the requests of one run. `settings` is all of a request but its messages."""

    def __init__(self, client: anthropic.Anthropic, settings: Json, run: Run) -> None:
        self.client = client
        self.settings = settings
        self.run = run
        self.window = window.window_of(client)
        self.can_summarise = True
        # The server counted the last request, so only the messages that came after it need an estimate.
        self.counted_tokens = self.preamble_tokens()
        self.counted_messages = 0

    def ask(self, messages: list[Json]) -> Reply:
        context = self.run.context
        overflowing = 0 < self.window < self.size(messages)  # a server that would drop the rest in silence
        self.shorten(messages, context, urgent=overflowing)
        while True:
            request = {**self.settings, "messages": list(messages)}
            if context.cache:
                request.setdefault("cache_control", {"type": "ephemeral"})
            try:
                reply = model.ask(self.client, request, self.run.budget, self.run.emit)
            except TooLong as error:
                self.make_room(messages, error)
            else:
                self.note_count(messages, reply)
                return reply

    def make_room(self, messages: list[Json], error: TooLong) -> None:
        """Cut down whichever is larger: the room that is held for the reply, or the history."""
        reply_tokens = self.settings["max_tokens"]
        if error.counts_the_reply and reply_tokens > max(self.size(messages), LEAST_REPLY_TOKENS):
            self.settings["max_tokens"] = reply_tokens // 2
        elif not self.shorten(messages, self.run.context, urgent=True):
            said = f"The history does not fit the window, and cannot be shortened. {error}"
            raise Stop("context", said.strip()) from None

    def shorten(self, messages: list[Json], context: Context, urgent: bool = False) -> bool:
        """Shorten the history, if `context` says that it is time. False means that nothing changed."""
        before = self.size(messages)
        shorter = shorten(messages, before, context, self.write_summary, urgent)
        if shorter is None:
            return False
        history.replace(messages, shorter.messages)
        self.counted_tokens = self.preamble_tokens()
        self.counted_messages = 0
        self.run.emit({"kind": "compacted", "how": shorter.how, "before": before, "after": self.size(messages)})
        return True

    def write_summary(self, prompt: str) -> str:
        """Have the model write one, at this run's expense. A failure gives "", and is not paid for again."""
        if not self.can_summarise:
            return ""
        request = {name: value for name, value in self.settings.items() if name not in SHAPE_THE_REPLY}
        request["max_tokens"] = SUMMARY_TOKENS
        request["messages"] = [history.user(prompt)]
        self.run.emit({"kind": "summarising"})
        summary = ""
        try:
            reply = model.ask(self.client, request, self.run.budget, self.emit_unless_text)
            if reply.stop_reason == "end_turn":
                summary = reply.text
        except (anthropic.APIError, TooLong):
            pass  # the history stays as it is
        except Stop as stop:
            if stop.reason != "unavailable":
                raise  # a limit is a limit, whatever the request was for
        self.can_summarise = bool(summary)
        self.run.emit({"kind": "summarised", "ok": bool(summary)})
        return summary

    def emit_unless_text(self, record: AgentRecord) -> None:
        if record["kind"] != "text":  # a summary is not an answer to show
            self.run.emit(record)

    def size(self, messages: list[Json]) -> int:
        """Tokens in the next request."""
        return self.counted_tokens + estimate(messages[self.counted_messages :])

    def preamble_tokens(self) -> int:
        tools = self.settings.get("tools")
        return estimate(self.settings.get("system")) + estimate(tools) + hidden_prompt(tools)

    def note_count(self, messages: list[Json], reply: Reply) -> None:
        sent = self.size(messages)
        counted = input_tokens(reply.usage)
        warning = window.shortfall(self.settings["model"], sent, counted)
        if warning:
            self.run.emit({"kind": "warning", "text": warning})
        if warning or counted == 0:  # then our estimate is nearer the truth
            counted = sent
        self.counted_tokens = counted
        self.counted_messages = len(messages)


def check_options(options: Json) -> None:
    known = inspect.signature(Messages.create).parameters
    for name in options:
        if name in SET_BY_AGENT:
            raise ValueError(f"Agent sets {name!r} itself, so it cannot be in `options`.")
        if name not in known:
            raise ValueError(f"The SDK has no request option {name!r}. For a server's own, use `extra_body`.")
