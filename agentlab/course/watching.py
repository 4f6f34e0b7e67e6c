"""The half of `lab` that shows runs: the panel, its buttons, the chat box and the inspector."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anthropic

from agentlab.agent.approval import Call
from agentlab.course.exercise import notice
from agentlab.events import Trace
from agentlab.settings import SetupError
from agentlab.views import inspector, style
from agentlab.views.chatbox import ChatBox
from agentlab.views.panel import Answer, Panel, attended, driving
from agentlab.wire import standin
from agentlab.wire.connect import Link, advice
from agentlab.wire.scripts import Script


class Watcher:
    source: str
    label: str

    def __init__(self, scripts: list[Script]) -> None:
        self.trace = Trace()
        self._scripts = scripts
        self._links: list[Link] = []
        self._watched = slice(0, None)

    @contextmanager
    def watch(self) -> Iterator[Panel]:
        """Show every request that the block makes, live, and leave a picture of them."""
        start, panel = self._begin(), Panel(self.trace)
        try:
            with one_line_errors(), panel.shown():
                yield panel
        finally:
            self._watched = slice(start, len(self.trace.records))

    def _begin(self) -> int:
        for link in self._links:
            link.tap.requests = 0  # the request cap is for one runaway cell, not for an afternoon's work
        return self.trace.mark()

    async def run(self, work: Callable[[], Any], unattended: Iterable[Answer] = ()) -> None:
        """Like `watch`, with buttons. With nobody there, as in a test, `unattended` gives the answers."""
        with self.watch() as panel:
            await panel.run(work, None if attended() else unattended)

    def ask(self, call: Call) -> Answer:
        """An approver that shows Approve and Deny. It works inside `run` and `chat`."""
        panel = driving.get()
        return panel.ask(call) if panel else "Nobody could be asked: lab.ask needs `await lab.run(...)`."

    def ask_once(self, call: Call) -> Answer:
        """The same for `Approval`, with buttons that also give a standing permission."""
        panel = driving.get()
        return panel.ask(call, standing=True) if panel else self.ask(call)

    def chat(self, send: Callable[[str], Any], tools: Iterable[Any] = ()) -> Any:
        """A chat box. `send` is given each message; `tools` decides which prompts are suggested."""
        names = {tool.name for tool in tools}
        prompts = [script.prompt for script in self._scripts if script.prompt and set(script.needs) <= names]
        prompts += ["list"] * ("list_files" in names)
        self._watched = slice(self._begin(), None)
        label = self.label if self.source == "live" else standin.LABEL
        return widget("a chat box", lambda: ChatBox(Panel(self.trace), send, prompts, label).box)

    def inspect(self, request: int = 1, file: str | Path | None = None) -> Any:
        """Step through the exact JSON of the last watched run, or of a saved one."""
        return inspector.inspector(Trace.load(file).records if file else self.trace.records[self._watched], request)

    def save(self, path: str | Path) -> None:
        """Save the last watched run: as a page if the name ends in .html, otherwise as a trace."""
        records = self.trace.records[self._watched]
        if Path(path).suffix == ".html":
            inspector.export(records, path)
        else:
            Trace(records).save(path)


def widget(what: str, make: Callable[[], Any]) -> Any:
    return make() if attended() else notice("Widget", f"Run this cell in JupyterLab to get {what}.")


@contextmanager
def one_line_errors() -> Iterator[None]:
    """The error is still raised, but Jupyter shows what to do in place of a page of the SDK's frames."""
    try:
        yield
    except (anthropic.APIError, SetupError) as error:
        line = f"{type(error).__name__}: " + style.visible(
            advice(error) if isinstance(error, anthropic.APIError) else str(error)
        )
        error._render_traceback_ = lambda: [line]  # type: ignore[union-attr]
        raise
