"""The agent: a model, a loop, and the tools that the loop runs for it."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import anthropic

from agentlab import window
from agentlab.agent import history, model
from agentlab.agent.approval import Approver
from agentlab.agent.context import DEFAULT_CONTEXT, Context, shorter
from agentlab.agent.limits import Limits, Stop
from agentlab.agent.run import Run, running
from agentlab.agent.tools import Tool
from agentlab.cost import estimate, hidden_prompt, input_tokens
from agentlab.events import Json, Listener, text_of

SEND_BACKS = 3  # how often `verify` may reject "done", or a server pause its turn, in one run


@dataclass(frozen=True)
class Result:
    text: str  # the last thing that the model said
    stop: str  # "done", or the name of what ended the run
    detail: str
    steps: int
    tokens: int
    dollars: float | None


class Agent:
    def __init__(
        self,
        client: anthropic.Anthropic,
        model: str,
        tools: Iterable[Tool] = (),
        *,
        system: str = "",
        approve: Approver | None = None,
        limits: Limits | None = None,
        context: Context | None = DEFAULT_CONTEXT,
        verify: Callable[[], bool | str | None] | None = None,
        on_event: Listener | None = None,
        max_tokens: int = 16_000,
    ) -> None:
        self.client = client.with_options(max_retries=0)  # the SDK's own waits are silent, and have no limit
        self.model, self.tools, self.system, self.max_tokens = model, list(tools), system, max_tokens
        self.approve, self.verify, self.on_event = approve, verify, on_event
        self.limits, self.context = limits or Limits(), context or Context()
        self.messages: list[Json] = []
        self._settings: Json = {}
        self._counted = (0, 0)  # the last request's size in tokens, and how many messages it held
        names = [tool.name for tool in self.tools]
        if twice := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"Two tools are called {twice.pop()!r}. Each needs its own name.")

    def _loop(self, run: Run) -> None:
        send_backs = itertools.count(1)
        while True:
            reply = self._ask(run)
            reason, content = reply["stop_reason"], reply["content"]
            calls = [block for block in content if block["type"] == "tool_use"]
            run.text = text_of(content).strip()
            if reason == "tool_use" and calls:
                run.carry_out(content, calls)
                continue
            if reason in ("refusal", "schema_enforcement_failed"):
                raise Stop(reason, "The model's reply was withheld. Reword the request, or change the model.")
            self.messages += history.assistant(content, calls=False)
            if reason == "pause_turn" and next(send_backs) <= SEND_BACKS:
                continue
            if calls or reason not in ("end_turn", "stop_sequence"):
                self.messages.append(history.note(f"That reply was cut short ({reason}). No call in it was run."))
                cause = "incomplete" if reason in ("end_turn", "stop_sequence", "tool_use") else reason
                raise Stop(cause, "The reply was cut short, so no call in it was run.")
            complaint = self.verify() if self.verify else None
            if complaint in (None, True, ""):
                return
            self.messages.append(history.note(history.encodable(f"Not done: the check failed.\n{complaint or ''}")))
            if next(send_backs) > SEND_BACKS:
                raise Stop("unverified", "The model says that it is done, but the check still fails.")

    def run(self, prompt: str) -> Result:
        """Work on a prompt until it is done or something stops it. However it ends, the next run can follow."""
        if not isinstance(prompt, str) or not prompt.strip():
            raise ValueError("The prompt must be text, and not blank.")
        self._bind()
        before, stop, detail = list(self.messages), "error", ""
        with running(self) as run:
            try:
                run.emit("started")
                self.messages.append(history.user(history.encodable(prompt)))
                self._loop(run)
                stop = "done"
            except Stop as ended:
                stop, detail = ended.reason, ended.detail
            except KeyboardInterrupt:
                stop = "interrupted"
                raise
            finally:
                if stop in ("error", "refusal", "context") and not run.acted:
                    self.messages[:] = before  # kept, this prompt would sink every later one
                elif stop == "refusal":
                    history.withhold_results(self.messages)
                run.emit("stopped", stop=stop, detail=detail)
        return Result(run.text, stop, detail, run.budget.steps, run.budget.tokens, run.budget.dollars)

    def compact(self) -> bool:
        """Have the model summarise the history now. False means that nothing was freed, and nothing changed."""
        self._bind()
        with running(self) as run:
            try:
                return bool(self.messages) and self._shorten(run, Context(summarise_at=0, keep=0))
            except Stop:
                return False

    def _bind(self) -> None:
        """Thinking is bound to the system prompt and the tools. If they have changed, it has to go."""
        settings = {"system": self.system, "tools": [tool.spec() for tool in self.tools]}
        settings = history.encodable({name: value for name, value in settings.items() if value})
        if settings != self._settings or self._counted == (0, 0):
            self.messages[:] = history.without_thinking(self.messages)
        self._settings, self._counted = settings, (estimate(settings) + hidden_prompt(self.tools), 0)

    def _ask(self, run: Run) -> Json:
        run.budget.check()
        self._shorten(run, self._fitted_context())
        request: Json = {"model": self.model, "max_tokens": self.max_tokens, **self._settings}
        if self.context.cache:
            request["cache_control"] = {"type": "ephemeral"}
        while True:
            try:
                reply = model.ask(self.client, {**request, "messages": list(self.messages)}, run.budget, run.emit)
            except model.TooLong:
                if not self._shorten(run, self.context, urgent=True):
                    raise Stop("context", "The history does not fit the window, and cannot be shortened.") from None
            else:
                tokens = input_tokens(reply.get("usage") or {})
                if warning := window.shortfall(self.model, self._size(), tokens):
                    run.emit("warning", text=warning)
                elif tokens:
                    self._counted = (tokens, len(self.messages))
                return reply

    def _size(self) -> int:
        return self._counted[0] + estimate(self.messages[self._counted[1] :])

    def _fitted_context(self) -> Context:
        """Where the window is known, act before it is full, and leave room for the reply."""
        tokens = int(str(self.client.default_headers.get(window.HEADER, 0)))
        most = {"clip": tokens * 3 // 4, "mask_at": tokens * 6 // 10, "summarise_at": tokens * 7 // 10}
        lowered = {name: n for name, n in most.items() if tokens and n < (getattr(self.context, name) or 0)}
        return replace(self.context, **lowered)  # type: ignore[arg-type]

    def _shorten(self, run: Run, context: Context, urgent: bool = False) -> bool:
        size = self._size()
        for how, messages in shorter(self.messages, size, context, run.summarise, urgent):
            self.messages[:], self._counted = messages, (estimate(self._settings) + hidden_prompt(self.tools), 0)
            run.emit("compacted", how=how, before=size, after=self._counted[0] + estimate(messages))
            return True
        return False
