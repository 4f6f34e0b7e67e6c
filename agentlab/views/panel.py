"""The live panel: a trace drawn while it grows, with buttons that can answer and stop a running loop."""

import asyncio
import queue
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import ipywidgets as widgets
from IPython.core.getipython import get_ipython
from IPython.display import display

from agentlab.agent.approval import ALL, ALWAYS, Call
from agentlab.events import Json, Trace
from agentlab.views import draw, style
from agentlab.views.story import Story
from agentlab.views.terminal import ask_typed

WIDGET = "application/vnd.jupyter.widget-view+json"
Answer = bool | str | None
driving: ContextVar["Panel | None"] = ContextVar("driving", default=None)  # the panel that started this thread


class Stopped(KeyboardInterrupt):
    """Raised inside a running loop when Stop is pressed. Like Ctrl-C, it is not an Exception, so nothing retries it."""


def attended() -> bool:
    """Whether a person is at this kernel. Under nbval and nbclient, nobody is."""
    return bool(getattr(getattr(get_ipython(), "kernel", None), "_allow_stdin", False))


def button(label: str, action: Callable[[], object], look: str = "") -> Any:
    widget = widgets.Button(description=label, button_style=look, layout={"width": "auto"})
    widget.on_click(lambda _: action())
    return widget


def row(*children: Any) -> Any:
    return widgets.HBox(children, layout={"flex_flow": "row wrap", "align_items": "center"})


def canvas(value: str = "") -> Any:
    return widgets.HTML(value, layout={"width": "calc(100% - 4px)"})


class Panel:
    def __init__(self, trace: Trace) -> None:
        self.trace, self.story = trace, Story()
        self.view, self.question = canvas(), canvas()
        self.reason = widgets.Text(placeholder="Your reason for denying (optional)")
        self.standing = row(
            button("Always allow this tool", lambda: self._answer(ALWAYS)),
            button("Allow all", lambda: self._answer(ALL)),
        )
        self.choices = row(
            button("Approve", lambda: self._answer(True), "success"),
            button("Deny", lambda: self._answer(self.reason.value.strip() or False), "warning"),
            self.reason,
        )
        self.stop_button = button("Stop", self.stop, "danger")
        self.controls = row()
        self.box = widgets.VBox([self.question, self.controls, self.view])
        self._changed, self._stopping = threading.Event(), threading.Event()
        self._answers: queue.SimpleQueue[Answer] = queue.SimpleQueue()
        self._asking: Call | None = None

    def refresh(self) -> None:
        if self._changed.is_set():
            self._changed.clear()
            self.view.value = draw.live_html(self.story)

    def _listen(self, record: Json) -> None:
        self.story.add(record)
        self._changed.set()

    @contextmanager
    def following(self) -> Iterator[None]:
        """Redraw ten times a second. Drawing every record would flood Jupyter, which then drops output."""
        finished = threading.Event()

        def tick() -> None:
            while not finished.wait(0.1):
                self.refresh()

        ticker = threading.Thread(target=tick, daemon=True)
        self.trace.listeners.append(self._listen)
        ticker.start()
        try:
            yield
        finally:
            self.trace.listeners.remove(self._listen)
            finished.set()
            ticker.join()
            self.refresh()

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Show the live panel, then swap it for a picture that can be saved, exported and compared."""
        self.box._view_count = 0
        live = {WIDGET: self.box._repr_mimebundle_()[WIDGET]} if attended() else None
        handle = display(live, raw=True, display_id=True) if live else None
        try:
            with self.following():
                yield
        finally:
            if handle:
                handle.update({}, raw=True)  # clear_output would erase the learner's own prints too
            if self.story.cards:
                display(draw.picture(self.story))
            close(self.box, self.choices, self.standing, self.stop_button)

    def stop(self) -> None:
        self._stopping.set()

    def _answer(self, answer: Answer) -> None:
        if self._asking:  # a second click must not answer the next question
            self._asking = None
            self._answers.put(answer)

    def ask(self, call: Call, standing: bool = False) -> Answer:
        """Called by the loop, in its own thread. Waits for a click."""
        self.reason.value = ""
        detail = self.trace.scrub(call.preview or str(call.input))
        title = style.escape(f"{call.name} {call.input.get('path', '')}".strip())
        preview = style.div(f"{style.MONO}max-height:320px;overflow-y:auto;", draw.coloured(detail))
        self.question.value = style.box(style.AMBER, f"<b>May the agent do this? {title}</b>", preview)
        offers = [self.standing] if standing and not call.always_ask else []
        self._asking = call
        self.controls.children = [self.choices, *offers, self.stop_button]
        try:
            while not self._stopping.is_set():
                with suppress(queue.Empty):
                    answer = self._answers.get(timeout=0.05)
                    if not self._stopping.is_set():
                        return answer
            raise Stopped
        finally:
            self._asking, self.question.value, self.controls.children = None, "", [self.stop_button]

    async def run(self, work: Callable[[], Any], answers: Iterable[Answer] | None = None) -> Any:
        """Run a loop in a thread, which leaves the kernel free to take clicks. `answers` stands in for a person."""
        outcome: Json = {}
        supplied = None if answers is None else iter(answers)

        def halt(record: Json) -> None:
            if self._stopping.is_set() and driving.get() is self and record["kind"] not in ("stopped", "result"):
                raise Stopped

        def job() -> None:
            driving.set(self)
            try:
                outcome["value"] = work()
            except Stopped:
                if not (self.story.cards and self.story.cards[-1].text.startswith("Stopped")):
                    self.story.note("Stopped: interrupted.")
            except BaseException as error:
                outcome["error"] = error
            finally:
                self.trace.listeners.remove(halt)

        clicks = supplied is None and await self._on_screen()
        self._stopping.clear()
        self._answers = queue.SimpleQueue()
        self.controls.children = [self.stop_button]
        self.trace.listeners.append(halt)
        worker = threading.Thread(target=job, daemon=True)
        worker.start()
        try:
            while worker.is_alive():
                await asyncio.sleep(0.02)  # one long await would not notice Interrupt
                if (call := self._asking) and not clicks:
                    self._answer(typed(call) if supplied is None else next(supplied, False))
        finally:
            self.stop()
            worker.join(2)
            self.controls.children = []
            self._changed.set()
        if "error" in outcome:
            raise outcome["error"]
        return outcome.get("value")

    async def _on_screen(self) -> bool:
        """If no front end has drawn the widget within three seconds, its buttons will not work either."""
        for _ in range(150):
            if self.box._view_count != 0:
                return True
            await asyncio.sleep(0.02)
        return False


def typed(call: Call) -> Answer:
    """Ask with input(). In an awaiting cell, that ignores Interrupt unless the usual handler is put back."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        print(style.visible(call.preview or f"{call.name} {call.input}"))
        return ask_typed(call, standing=False)
    finally:
        signal.signal(signal.SIGINT, previous)


def close(*all_widgets: Any) -> None:
    for widget in all_widgets:
        close(*getattr(widget, "children", ()))
        widget.close()
