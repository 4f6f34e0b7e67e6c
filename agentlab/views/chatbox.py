"""A box in which to talk to an agent, above its live panel."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets

from agentlab.views import style
from agentlab.views.panel import Panel, button, canvas, row
from agentlab.views.story import Story


class ChatBox:
    def __init__(self, panel: Panel, send: Callable[[str], Any], prompts: list[str], label: str) -> None:
        self.panel, self.send, self.seen = panel, send, 0
        self.task: asyncio.Future[None] | None = None
        self.entry = widgets.Text(placeholder="Type a message and press Enter", layout={"flex": "1"})
        self.entry.on_msg(lambda _, event, __: self.submit() if event.get("event") == "submit" else None)
        suggestions = [button(prompt, partial(setattr, self.entry, "value", prompt)) for prompt in prompts]
        top = canvas(style.chip(label, style.AMBER) + " Write a message, or start from one of these:" * bool(prompts))
        entry = row(self.entry, button("Send", self.submit, "primary"))
        self.box = widgets.VBox([top, row(*suggestions), entry, panel.box])

    def submit(self) -> None:
        prompt = self.entry.value.strip()
        if prompt and (self.task is None or self.task.done()):
            self.entry.value = ""
            self.task = asyncio.ensure_future(self.turn(prompt))

    async def turn(self, prompt: str) -> None:
        trace = self.panel.trace
        if self.seen != len(trace.records):  # another cell has run since, and the next request would build on its own
            trace.mark()
            self.panel.story = Story()
        with self.panel.following():
            try:
                await self.panel.run(partial(self.send, prompt))
            except Exception as error:  # there is no running cell to show a traceback in
                self.panel.story.note(f"{type(error).__name__}: {trace.scrub(str(error))}", "error")
        self.seen = len(trace.records)
