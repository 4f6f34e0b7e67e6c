"""The live panel: a trace drawn while it grows, with buttons that can answer and stop a running loop."""

import asyncio
import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any

import ipywidgets as widgets
from IPython.core.getipython import get_ipython
from IPython.display import display

from agentlab import background
from agentlab.agent.approval import ALL, ALWAYS, Call
from agentlab.messages import Json
from agentlab.records import is_kept
from agentlab.trace import Trace, strand
from agentlab.views import draw, style
from agentlab.views.controls import Answers
from agentlab.views.interrupts import interruptible
from agentlab.views.kept import WIDGET as WIDGET
from agentlab.views.kept import Kept
from agentlab.views.story import Story
from agentlab.views.terminal import ask_typed

Answer = bool | str | None
driving: ContextVar["Panel | None"] = ContextVar("driving", default=None)  # the panel that started this thread

APPROVALS: dict[str, Answer] = {"approve": True, "always": ALWAYS, "all": ALL}
SECONDS_TO_APPEAR = 10  # buttons that no front end has drawn by then never will be, so questions are typed
LOST = "This run's panel is not on the page. If the kernel is still busy, interrupt it. Then run this cell again."
RELOADED = "The page was reloaded during this run. To keep its picture in the notebook, run the cell again."

CANNOT_ASK = "Nobody could be asked, as this browser cannot wait for a click in a chat. Use `await lab.run(...)`."


class Stopped(KeyboardInterrupt):
    """Raised inside a running loop when Stop is pressed. Like Ctrl-C, it is not an Exception, so nothing retries it."""


def attended() -> bool:
    """Whether a person is at this kernel. Under nbval and nbclient, nobody is."""
    kernel = getattr(get_ipython(), "kernel", None)
    if kernel is None:
        return False
    return bool(getattr(kernel, "_allow_stdin", True))  # the kernel in a browser has no such flag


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
        self.trace = trace
        self.story = Story()
        self.records: list[Json] = []  # this panel's share of the trace
        self.in_chat = False  # a chat lives on while other cells run, and must take in nothing of theirs
        self.view = canvas()
        self.status = canvas()  # apart from the view, since a redraw folds up whatever the reader has opened
        self.controls = Answers(self._hear)
        self.box = widgets.VBox([self.controls, self.status, self.view])
        self._outer = driving.get()
        self._pages: set[float] = set()  # the browser pages that have drawn the buttons. A reload makes a new one
        self._changed = threading.Event()
        self._stopping = threading.Event()
        self._drawing = threading.Lock()
        self._answers: queue.SimpleQueue[Answer] = queue.SimpleQueue()
        self._asking: Call | None = None
        self._questions = 0
        self._supplied: Iterator[Answer] | None = None  # answers that stand in for a person
        # Drawing every record would flood Jupyter, which then drops output.
        self._ticker = background.Ticker(self.refresh, 0.1)

    # Drawing

    def refresh(self) -> None:
        with self._drawing:
            if self._stopping.is_set() and self.controls.running:
                self.status.value = style.box(style.AMBER, "Stopping, as soon as the present step allows.")
            else:
                self.status.value = draw.wait_html(self.story)
            if self._changed.is_set():
                self._changed.clear()
                self.view.value = draw.live_html(self.story)

    def rest(self) -> None:
        """Draw every card. That is too much for ten times a second, but right while the run waits for a person."""
        with self._drawing:
            self._changed.clear()
            self.view.value = draw.live_html(self.story, every_card=True)

    def take(self, record: Json) -> None:
        if is_kept(record):
            self.records.append(record)
        self.story.add(record)
        if record["kind"] != "silent":
            self._changed.set()

    def _listen(self, record: Json) -> None:
        """A listener is called in the thread that made the record, so `driving` says whose record it is."""
        mine: list[Panel | None] = [self]
        if not self.in_chat:
            mine += [None, self._outer]  # the cell's own thread, and any that the learner's code starts
        if driving.get() in mine:
            self.take(record)
            self._ticker.nudge()

    @contextmanager
    def following(self) -> Iterator[None]:
        """Redraw ten times a second."""
        self.trace.listeners.append(self._listen)
        try:
            with self._ticker.running():
                yield
        finally:
            self.trace.listeners.remove(self._listen)
            self.refresh()

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Show the live panel, then swap it for a picture that can be saved, exported and compared."""
        live = Kept(self.box, LOST)
        if attended():
            display(live)
        try:
            with self.following():
                yield
        except (KeyboardInterrupt, asyncio.CancelledError):
            self._hang_up()
            self.story.interrupt()
            raise
        finally:
            live.erase()
            if self.story.cards:
                display(draw.picture(self.story))
            if len(self._pages) > 1:  # output no longer reaches the cell, but the widget still does
                self.status.value = style.box(style.AMBER, RELOADED)
                self.rest()
            else:
                close(live)

    def _hang_up(self) -> None:
        """An agent waits for a reply in a thread that Interrupt does not reach. End that request too."""
        awaited = self.story.awaited

        def abort(record: Json) -> None:
            if record.get("n") == awaited:
                self.trace.listeners.remove(abort)
                if record["kind"] == "silent":
                    raise Stopped

        if awaited is not None:
            self.trace.listeners.append(abort)

    # Questions and answers

    def stop(self) -> None:
        self._stopping.set()

    def _hear(self, message: Json) -> None:
        if message["event"] == "shown":
            self._pages.add(message["page"])
        elif message["event"] == "stop":
            self.stop()
        elif message["number"] == self._questions:  # a late click must not answer the next question
            self._answer(answer_in(message))

    def _answer(self, answer: Answer) -> None:
        if self._asking:
            self._asking = None
            self._answers.put(answer)

    def ask(self, call: Call, standing: bool = False) -> Answer:
        """Called by the loop, in its own thread. Waits for a click."""
        if self._supplied is not None:
            return next(self._supplied, False)
        self.rest()
        if self._hears_clicks():
            return self._ask_with_buttons(call, standing)
        if self.in_chat:
            return CANNOT_ASK  # nor can it type an answer: only a running cell may ask for one
        return self._ask_typed(call, standing)

    def _hears_clicks(self) -> bool:
        """In a browser, clicks queue up behind a running cell. A chat's turn is not a cell."""
        if background.has_threads():
            return True
        return self.in_chat and background.can_sleep_and_listen()

    def _question_html(self, call: Call) -> str:
        title = self.trace.scrub(f"{call.name} {call.input.get('path', '')}".strip())
        detail = self.trace.scrub(call.preview or str(call.input))
        return draw.question_html(title, detail)

    def _ask_typed(self, call: Call, standing: bool) -> Answer:
        self.status.value = self._question_html(call)
        try:
            return ask_typed(call, standing)
        finally:
            self.status.value = ""

    def _ask_with_buttons(self, call: Call, standing: bool) -> Answer:
        self._questions += 1
        self._asking = call
        self.controls.question = {
            "number": self._questions,
            "html": self._question_html(call),
            "standing": standing and not call.always_ask,
        }
        try:
            while not self._stopping.is_set():
                if not self._answers.empty():
                    return self._answers.get()
                time.sleep(0.02)
            raise Stopped
        finally:
            self._asking = None
            self.controls.question = {}

    # Running a loop

    def _halt(self, record: Json) -> None:
        """Stop takes effect at the loop's next record. A silent server yields several of those a second."""
        if not self._stopping.is_set() or driving.get() is not self:
            return
        if record["kind"] == "request":
            self.story.withdraw()
        if record["kind"] not in ("stopped", "result"):
            raise Stopped

    async def run(self, work: Callable[[], Any], answers: Iterable[Answer] | None = None) -> Any:
        """Run a loop in a thread, which leaves the kernel free to take clicks. `answers` stands in for a person."""
        outcome: Json = {}

        def job() -> None:
            driving.set(self)
            if self.in_chat:
                strand.set(self)
            try:
                outcome["value"] = work()
            except Stopped:
                self.story.interrupt()
            except BaseException as error:
                outcome["error"] = error
            finally:
                self.trace.listeners.remove(self._halt)

        self._stopping.clear()
        self._answers = queue.SimpleQueue()
        self._supplied = None
        if answers is not None:
            self._supplied = iter(answers)
        self.controls.running = self._hears_clicks()
        self.trace.listeners.append(self._halt)
        try:
            if background.has_threads():
                await self._attend(background.start(job))
            else:
                copy_context().run(job)
        finally:
            self.controls.running = False
            self._changed.set()
        if "error" in outcome:
            raise outcome["error"]
        return outcome.get("value")

    async def _attend(self, worker: threading.Thread) -> None:
        """Wait for the loop to end, and answer those of its questions that no click can."""
        deadline = time.monotonic() + SECONDS_TO_APPEAR
        try:
            while worker.is_alive():
                await asyncio.sleep(0.02)  # one long await would not notice Interrupt
                call = self._asking
                if call and not self._pages and not self.in_chat and time.monotonic() > deadline:
                    self._answer(typed(call))
        finally:
            self.stop()
            worker.join(2)


def answer_in(message: Json) -> Answer:
    if message["choice"] in APPROVALS:
        return APPROVALS[message["choice"]]
    reason: str = message["reason"].strip()
    if reason in (ALWAYS, ALL):  # no wording of a reason may turn Deny into a permission
        return repr(reason)
    return reason or False


def typed(call: Call) -> Answer:
    """Ask with input(), for a front end in which the buttons do not work."""
    with interruptible():
        print(style.visible(call.preview or f"{call.name} {call.input}"))
        return ask_typed(call, standing=False)


def close(*all_widgets: Any) -> None:
    for widget in all_widgets:
        close(*getattr(widget, "children", ()))
        widget.close()
