"""The half of `lab` that shows runs: the panel, its buttons, the chat box and the inspector."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agentlab.agent import history
from agentlab.agent.approval import Call
from agentlab.agent.loop import Agent
from agentlab.course import browser
from agentlab.course.exercise import notice
from agentlab.messages import AGENT_NOTE, Json
from agentlab.trace import Trace
from agentlab.views import inspector
from agentlab.views.chatbox import ChatBox
from agentlab.views.errors import one_line_errors
from agentlab.views.kept import Kept, needs_running
from agentlab.views.panel import Answer, Panel, attended, driving
from agentlab.wire import standin
from agentlab.wire.connect import Link
from agentlab.wire.scripts import Script


class Watcher:
    source: str
    label: str

    def __init__(self, scripts: list[Script]) -> None:
        self.trace = Trace()
        self._scripts = scripts
        self._links: list[Link] = []
        self._watched: list[Json] = []  # the records of the last `watch` or `run`
        self._chatted: list[Json] = []  # those of the chat that was last used
        self._latest: list[Json] = []  # whichever of the two came later

    @contextmanager
    def watch(self) -> Iterator[Panel]:
        """Show every request that the block makes, live, and leave a picture of them."""
        self._begin()
        panel = Panel(self.trace)
        self._watched = panel.records
        self._latest = panel.records
        with one_line_errors(), panel.shown():
            yield panel

    def _begin(self) -> int:
        for link in self._links:
            link.tap.requests = 0  # the request cap is for one runaway cell, not for an afternoon's work
        return self.trace.mark()

    async def run(self, work: Callable[[], Any], unattended: Iterable[Answer] = ()) -> None:
        """Like `watch`, with buttons. With nobody there, as in a test, `unattended` gives the answers."""
        with self.watch() as panel:
            if attended() and not browser.is_cut_off():
                await panel.run(work)
            else:
                await panel.run(work, unattended)

    def ask(self, call: Call) -> Answer:
        """An approver that shows Approve and Deny. It works inside `run` and `chat`."""
        panel = driving.get()
        if panel is None:
            return "Nobody could be asked: lab.ask needs `await lab.run(...)`."
        return panel.ask(call)

    def ask_once(self, call: Call) -> Answer:
        """The same for `Approval`, with buttons that also give a standing permission."""
        panel = driving.get()
        if panel is None:
            return self.ask(call)
        return panel.ask(call, standing=True)

    def chat(self, send: Callable[[str], Any], tools: Iterable[Any] = (), undo: Callable[[], str] | None = None) -> Any:
        """A chat box. `send` is given each message, `tools` decides which prompts are suggested, and `undo`, such as
        a workspace's, gets a button."""
        self._begin()
        prompts = self._prompts(tools)
        label = standin.LABEL
        if self.source == "live":
            label = self.label

        def make() -> Any:
            panel = Panel(self.trace)
            partner = Partner(send, undo)

            def say(prompt: str) -> Any:
                self._chatted = panel.records
                self._latest = panel.records
                return partner.say(prompt)

            if undo is None:
                return ChatBox(panel, say, prompts, label).box
            return ChatBox(panel, say, prompts, label, partner.take_back).box

        return widget("a chat box", make)

    def _prompts(self, tools: Iterable[Any]) -> list[str]:
        names = {tool.name for tool in tools}
        prompts = [script.prompt for script in self._scripts if script.prompt and set(script.needs) <= names]
        if "list_files" in names:
            prompts.append("list")
        return prompts

    def inspect(self, request: int = 1, file: str | Path | None = None) -> Any:
        """Step through the exact JSON of the last watched run or chat, or of a saved one."""
        if file:
            return inspector.inspector(Trace.load(file).records, request)
        return inspector.inspector(self._or_everything(self._latest), request)

    def save(self, path: str | Path, chat: bool = False) -> None:
        """Save the last watched run: as a page if the name ends in .html, otherwise as a trace.

        A chat may hold a learner's own files, so it takes that run's place only with `chat=True`.
        """
        records = self._or_everything(self._watched)
        if chat:
            records = self._chatted
        if not any(record["kind"] == "request" for record in records):
            raise ValueError(
                f"There is no request to save, so {path} was not written. "
                "lab.save(path) keeps the last watched run, and lab.save(path, chat=True) the last chat."
            )
        if Path(path).suffix == ".html":
            inspector.export(records, path)
        else:
            Trace(records).save(path)

    def _or_everything(self, records: list[Json]) -> list[Json]:
        """Until something has been shown, the whole trace counts as the last run."""
        if self._watched or self._chatted:
            return records
        return self.trace.records


class Partner:
    """Whoever a chat talks to. It must hear of an undone edit, or it would go on from a file that is not there."""

    def __init__(self, send: Callable[[str], Any], undo: Callable[[], str] | None) -> None:
        self._send = send
        self._undo = undo
        self._untold: list[str] = []

    def say(self, prompt: str) -> Any:
        message = "\n\n".join([prompt, *self._untold])
        self._untold = []
        return self._send(message)

    def take_back(self) -> str:
        assert self._undo is not None
        said = self._undo()
        news = f"The user asked to take an edit back. {said}"
        agent = getattr(self._send, "__self__", None)
        if isinstance(agent, Agent):
            history.add_note(agent.messages, news)
        else:  # a learner's own function keeps its history out of reach, so the news goes with the next message
            self._untold.append(AGENT_NOTE + news)
        return said


def widget(what: str, make: Callable[[], Any]) -> Any:
    """The box that `make` gives. Once its kernel has gone, the notebook says that the cell needs running."""
    if not attended():
        return notice("Widget", f"Run this cell in JupyterLab to get {what}.")
    box = make()
    if isinstance(box, Kept):
        return box
    return Kept(box, needs_running(what))
