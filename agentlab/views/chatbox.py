"""A box in which to talk to an agent, above its live panel."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

import ipywidgets as widgets

from agentlab.messages import Json
from agentlab.views import draw, interrupts, style
from agentlab.views.controls import Entry
from agentlab.views.kept import Kept, needs_running
from agentlab.views.panel import Panel, canvas


class ChatBox:
    def __init__(
        self,
        panel: Panel,
        send: Callable[[str], Any],
        prompts: list[str],
        label: str,
        undo: Callable[[], str] | None = None,
    ) -> None:
        self.panel = panel
        self.panel.in_chat = True
        self.send = send
        self.undo = undo
        self.task: Future[None] | None = None
        # Some front ends deliver clicks in a thread of their own. Only the cells' thread can hear Interrupt.
        self._loop: asyncio.AbstractEventLoop | None = None
        with suppress(RuntimeError):
            self._loop = asyncio.get_running_loop()

        top = style.chip(label, style.AMBER)
        if prompts:
            top += " Write a message, or start from one of these:"
        self.entry = Entry(self._hear, prompts=prompts, can_undo=undo is not None)
        self.box = Kept(widgets.VBox([canvas(top), self.entry, panel.box]), needs_running("a chat box"))

    def _hear(self, message: Json) -> None:
        if message["event"] == "send":
            self.submit(message["text"])
        elif message["event"] == "undo":
            self.take_back()

    def submit(self, text: str = "") -> None:
        prompt = text.strip()
        if not prompt or self.entry.busy:
            return
        self.entry.busy = True
        loop = self._loop or asyncio.get_running_loop()
        self.task = asyncio.run_coroutine_threadsafe(self.turn(prompt), loop)

    async def turn(self, prompt: str) -> None:
        interrupts.between_cells.add(self.panel.stop)
        listening = asyncio.create_task(keep_listening())
        try:
            with self.panel.following():
                await self.panel.run(partial(self.send, prompt))
        except (Exception, SystemExit) as error:
            self._report(error)
        finally:
            listening.cancel()
            interrupts.between_cells.discard(self.panel.stop)
            self._settle()

    def take_back(self) -> None:
        if self.undo is None or self.entry.busy:
            return
        self.entry.busy = True
        try:
            record = {"kind": "undone", "text": self.undo()}
            self.panel.trace.add(record)
            self.panel.take(self.panel.trace.scrub(record))
        except Exception as error:
            self._report(error)
        finally:
            self._settle()

    def _report(self, error: BaseException) -> None:
        """There is no running cell to show a traceback in."""
        words = self.panel.trace.scrub(str(error))
        self.panel.story.note(f"{type(error).__name__}: {words}", "error")

    def _settle(self) -> None:
        """Show the whole conversation, leave a picture of it in the notebook, and take the next message."""
        self.panel.story.end_wait()
        self.panel.refresh()
        self.panel.rest()
        self.box.keep(draw.picture(self.panel.story, every_card=True))
        self.entry.busy = False


async def keep_listening() -> None:
    """Ask again and again, because a cell that is running now has Interrupt to itself until it ends."""
    while True:
        interrupts.listen_between_cells()
        await asyncio.sleep(0.1)
