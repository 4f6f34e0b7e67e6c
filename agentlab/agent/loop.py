"""The agent: a model, a loop, and the tools that the loop runs. `run` sets things up, and `_loop` is lesson 02."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass

import anthropic

from agentlab.agent import history
from agentlab.agent.approval import Approver, Call, NotApproved, read_only
from agentlab.agent.asking import Asker, check_options
from agentlab.agent.context import DEFAULT_CONTEXT, Context, clip, fit_to_window
from agentlab.agent.limits import Limits, Stop
from agentlab.agent.reply import Reply, ToolCall
from agentlab.agent.run import Run, holding, running
from agentlab.agent.tools import Outcome, Tool, check_names, describe_error, find_tool
from agentlab.background import await_if_needed
from agentlab.messages import Json, encodable
from agentlab.records import Listener
from agentlab.window import window_of

SEND_BACKS = 3  # how often `verify` may reject "done" in one run
MODEL_REFUSED = "refusal"  # the API's stop reason for a model that will not go on
PAUSES = 3  # how often in a row a server may pause its turn

at_work: ContextVar["Agent | None"] = ContextVar("at_work", default=None)  # lets `delegate` find whom to copy


@dataclass(frozen=True)
class Result:
    text: str  # the last thing that the model said
    stop: str  # "done", or the name of what ended the run
    detail: str
    steps: int
    tokens: int
    dollars: float | None


class Agent:
    """Lesson 02's loop, with what the later lessons add. Only the client and the model are needed.

    `approve` is asked before any change (lesson 06), `limits` end a runaway (07), `context` keeps the history short
    (09; None switches that off), and `verify` checks "done" (12). `on_event` hears of each thing that happens.
    """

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
        options: Json | None = None,
    ) -> None:
        self.client = client.with_options(max_retries=0)  # the SDK's own waits are silent, and have no limit
        self.model = model
        self.tools = list(tools)
        self.system = system
        self.approve = approve
        self.limits = limits or Limits()
        self.context = context or Context()
        self.verify = verify
        self.on_event = on_event
        self.max_tokens = max_tokens
        self.options = dict(options or {})  # more arguments for each request, such as `thinking`
        self.messages: list[Json] = []
        self._last_preamble: Json | None = None
        check_names(self.tools)
        check_options(self.options)

    def run(self, prompt: str) -> Result:
        """Work on a prompt until it is done or something stops it. However it ends, the next run can follow."""
        if not isinstance(prompt, str) or not prompt.strip():
            raise ValueError("The prompt must be text, and not blank.")
        with self._new_run() as run, holding(at_work, self):
            asker = self._asker(run)
            before = list(self.messages)
            stop = "error"  # unless we learn better
            detail = ""
            try:
                run.emit({"kind": "started"})
                history.add_prompt(self.messages, prompt)
                self._loop(asker, run)
                stop = "done"
            except Stop as ended:
                stop = ended.reason
                detail = ended.detail
            except KeyboardInterrupt:
                stop = "interrupted"
                raise
            finally:
                self._remove_cause(stop, run, before)
                run.emit({"kind": "stopped", "stop": stop, "detail": detail})
        return Result(run.text, stop, detail, run.budget.steps, run.budget.tokens, run.budget.dollars)

    def _loop(self, asker: Asker, run: Run) -> None:
        """Ask, add the reply, carry out each call, add its result, and go round."""
        while True:
            run.budget.check()  # lesson 07: raises Stop at a limit
            reply = asker.ask(self.messages)  # lessons 08 and 09: retries, and shortens a long history
            history.add_reply(self.messages, reply)  # with a "Not run" result for each call, in case of Ctrl-C
            run.note_reply(reply)
            for call in reply.calls:  # there are none if the reply was cut off
                outcome = self._carry_out(call, run)
                history.set_result(self.messages, call, outcome)  # in place of "Not run"
                run.note_result(call, outcome)  # lesson 07: raises Stop if one call keeps failing
            if reply.calls:
                continue
            if self._may_finish(reply, run):  # lessons 08 and 12: was the reply whole, and is the work done?
                return

    def _carry_out(self, call: ToolCall, run: Run) -> Outcome:
        """The path of one call: find, check, approve, run.

        An error at any step, even in the approver, becomes text for the model. Ctrl-C is not caught: it ends the run.
        """
        run.budget.check_time()
        run.emit({"kind": "call", "id": call.id, "name": call.name, "input": call.input})
        try:
            tool = find_tool(self.tools, call.name)
            arguments = tool.arguments_of(call)
            if not tool.read_only:
                self._get_approval(tool, call, arguments, run)  # lesson 06: raises NotApproved
            history.mark_running(self.messages, call)
            run.emit({"kind": "running", "id": call.id})
            outcome = Outcome(tool.run(arguments), changed=not tool.read_only)
        except NotApproved as denial:
            outcome = Outcome("Not approved, so nothing was done.", failed=True, reason=denial.reason)
        except (Exception, SystemExit) as error:
            outcome = Outcome(describe_error(error), failed=True)
        outcome.text = clip(outcome.text, run.context.clip)  # lesson 09
        outcome.text = encodable(outcome.text)  # one broken character would spoil every later request
        return outcome

    def _get_approval(self, tool: Tool, call: ToolCall, arguments: Json, run: Run) -> None:
        preview = ""
        if tool.preview:
            preview = encodable(await_if_needed(tool.preview(**arguments)))
        run.emit({"kind": "preview", "id": call.id, "text": preview})
        approve = self.approve or read_only  # with nobody to ask, use the approver that always says no
        with run.budget.paused():
            answer = await_if_needed(approve(Call(call.id, tool.name, arguments, preview, tool.always_ask)))
        approved = answer is True
        reason = ""
        if isinstance(answer, str):
            reason = answer
        run.emit({"kind": "decision", "id": call.id, "approved": approved, "reason": reason})
        if not approved:
            raise NotApproved(reason)

    def _may_finish(self, reply: Reply, run: Run) -> bool:
        """The reply has no call to carry out. False sends the loop round again, and Stop ends it as a failure."""
        if reply.withheld:
            raise Stop(reply.stop_reason, "The model's reply was withheld. Reword the request, or change the model.")
        if reply.paused and run.pauses <= PAUSES:
            return False  # the server's own tools are still at work, and it carries on when asked again
        if not reply.finished:
            history.add_note(self.messages, f"That reply was cut short ({reply.stop_reason}). No call in it was run.")
            raise Stop(reply.stop_reason, "The reply was cut short, so no call in it was run.")
        return self._passes_check(run)

    def _passes_check(self, run: Run) -> bool:
        """`verify` passes the work by returning None or True. Anything else is its complaint."""
        if self.verify is None:
            return True
        complaint = await_if_needed(self.verify())
        if complaint is None or complaint is True or complaint == "":
            return True
        history.add_note(self.messages, f"Not done: the check failed.\n{complaint or ''}")
        run.failed_checks += 1
        if run.failed_checks > SEND_BACKS:
            raise Stop("unverified", "The model says that it is done, but the check still fails.")
        return False

    def _remove_cause(self, stop: str, run: Run, before: list[Json]) -> None:
        """Whatever made a request fail would be sent again with every later one, so it has to go."""
        if stop in ("error", "context", MODEL_REFUSED) and not run.made_calls:
            history.replace(self.messages, before)  # it was the prompt
        elif stop == MODEL_REFUSED:
            history.withhold_results(self.messages)  # it was something that a tool returned

    def compact(self) -> bool:
        """Have the model summarise the history now. False means that nothing was freed, and nothing changed."""
        if not self.messages:
            return False
        with self._new_run() as run:
            try:
                return self._asker(run).shorten(self.messages, Context(summarise_at=0, keep=0))
            except Stop:
                return False

    def _new_run(self) -> AbstractContextManager[Run]:
        context = fit_to_window(self.context, window_of(self.client))
        return running(self.limits, context, self.on_event)

    def _asker(self, run: Run) -> Asker:
        preamble: Json = {}  # what goes ahead of the messages in every request
        if self.system:
            preamble["system"] = self.system
        if self.tools:
            preamble["tools"] = [tool.spec() for tool in self.tools]
        preamble = encodable(preamble)
        if preamble != self._last_preamble:
            # A model's thinking blocks are tied to the system prompt and the tools. With others, the API refuses them.
            history.drop_thinking(self.messages)
        self._last_preamble = preamble
        settings = {"model": self.model, "max_tokens": self.max_tokens, **preamble, **self.options}
        return Asker(self.client, settings, run)
