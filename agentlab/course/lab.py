"""`lab = agentlab.lesson("read_file")`: a client, a practice folder, the panel and the checks, in one object."""

import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import anthropic
from IPython.display import display

from agentlab.agent.context import Context
from agentlab.agent.tools import Tool, ToolError
from agentlab.course.checking import Checker
from agentlab.course.contents import Content, content_of, find_content
from agentlab.course.exercise import fill, notice
from agentlab.course.shell import lesson_command_tool
from agentlab.course.watching import Watcher, one_line_errors, widget
from agentlab.experiments import replay
from agentlab.experiments.compare import Case, Tools
from agentlab.experiments.embedding import Ranker, SharedWords, embedding_picker
from agentlab.experiments.workbench import Workbench
from agentlab.jsonl import appender
from agentlab.records import is_kept
from agentlab.settings import SetupError
from agentlab.toolbox.workspace import Workspace, back_up
from agentlab.trace import HEADER
from agentlab.views import setup, style
from agentlab.views.panel import attended
from agentlab.wire.connect import Link, connect

FORM_LESSON = "00_start"
PRACTICE_NOTE = "Each folder here is made afresh whenever its lesson starts. Keep your own files somewhere else.\n"


def lesson(name: str) -> "Lab":
    """Start a lesson, given its name, such as "read_file"."""
    with one_line_errors():
        lab = Lab(find_content(name))
    source = f"Source: {lab.label}. {lab.notice}".rstrip()
    display(notice("Ready", f"{source} Practice files: practice/{lab.folder.name}"))
    return lab


class Lab(Watcher, Checker):
    def __init__(self, stem: str | Content) -> None:
        content = stem
        if isinstance(content, str):
            content = content_of(content)
        stem = content.stem
        Watcher.__init__(self, content.scripts)
        Checker.__init__(self, content, [])
        if recording := os.environ.get("AGENTLAB_RECORD"):
            self.trace.listeners.append(save_to(Path(recording)))
        link = self._chosen_source(stem)
        self.notice = link.notice
        self.client, self.model, self.source, self.label = link.client, link.model, link.source, link.label
        self.folder = Path.cwd().resolve() / "practice" / stem
        self.reset()
        self.workspace = Workspace(self.folder)

    def _chosen_source(self, stem: str) -> Link:
        try:
            return self._connect(None)
        except SetupError as error:
            if stem != FORM_LESSON:
                raise SetupError(f"{error}\nTo choose another source, use the form in lesson 00.") from None
            # The form that mends this is further down, so this one lesson must go on.
            display(notice("Not yet", f"{error}\nThe stand-in answers until you choose again in the form below."))
            return self._connect("scripted")

    def _connect(self, source: str | None, **options: Any) -> Link:
        pace = 0.03 if attended() else 0  # slow enough to watch
        self._links.append(connect(source, trace=self.trace, scripts=self._content.scripts, pace=pace, **options))
        return self._links[-1]

    def stand_in(self, **options: Any) -> anthropic.Anthropic:
        """A client on the stand-in whatever the source, for a cell that must go the same way for everyone."""
        return self._connect("scripted", **options).client

    @property
    def unrecorded(self) -> anthropic.Anthropic:
        """`client`, unless that is a recording, which cannot follow what you choose or type. Then the stand-in."""
        return self.stand_in() if self.source == "recorded" else self.client

    # The practice folder

    def reset(self) -> None:
        """Put the practice files back as they were at the start."""
        marker = self.folder.parent / "README.txt"
        if self.folder.exists():
            if not marker.is_file():
                raise SetupError(f"{self.folder} exists, but no lesson made it. Move it, so that nothing is lost.")
            shutil.rmtree(self.folder)
        self.folder.mkdir(parents=True)
        if not marker.exists():
            marker.write_text(PRACTICE_NOTE, encoding="utf-8")
        fill(self.folder, self._content.files)
        self._reset_at = len(self.trace.records)

    def show(self, name: str) -> style.Picture:
        file = self.folder / name
        text = file.read_text(encoding="utf-8", errors="replace").rstrip() if file.is_file() else "(no such file)"
        body = style.div(style.SMALL, style.escape(name)), style.div(style.MONO, style.escape(text))
        return style.Picture(style.box(style.GREY, *body), text)

    def write(self, name: str, text: str) -> None:
        """Save a file beside the notebook. If a different one is there, it is kept as a backup."""
        file = Path(name)
        if file.exists() and file.read_bytes() != text.encode("utf-8"):
            print(f"Your earlier {name} is now {back_up(file).as_posix()}")
        file.write_text(text, encoding="utf-8", newline="")

    def command_tool(self, workspace: Workspace | None = None, **options: Any) -> Tool:
        """Sandboxed where the machine can. Elsewhere you are asked first, once a model has had a say."""
        return lesson_command_tool(workspace or self.workspace, self._model_had_a_say, **options)

    def _model_had_a_say(self) -> bool:
        """Until a real model has answered, the practice files and the commands are the lesson's own."""
        requests = [record for record in self.trace.records[self._reset_at :] if record["kind"] == "request"]
        return any(request["source"] != "scripted" for request in requests)

    def shell(self, command: str) -> None:
        """Run a command in the practice folder, and print what it says."""
        tool = self.command_tool()
        try:
            print(style.visible(tool(command)))
        except ToolError as error:
            print(style.visible(str(error)))

    # Widgets of single lessons

    def click_test(self) -> Any:
        return widget("a button", setup.click_test)

    def choose_source(self) -> Any:
        return widget("a form", setup.source_form)

    def workbench(self, tools: Tools, cases: list[Case], picker: Any) -> Any:
        return widget("the workbench", lambda: Workbench(tools, cases, picker).box)

    def replay(
        self, strategies: dict[str, Context], prompt: str, tools: list[Tool], look_for: Iterable[str] = ()
    ) -> style.Picture:
        """Run one scripted job under each context strategy, and chart what was sent."""
        bills = {
            name: replay.bill(context, prompt, tools, self._content.scripts) for name, context in strategies.items()
        }
        return replay.chart(bills, list(look_for))

    def picker(self) -> Ranker:
        try:
            return embedding_picker()
        except SetupError as error:
            print(f"{error}\nThe lesson goes on with a cruder picker, so your figures will differ from the text.")
            return SharedWords()


def save_to(path: Path) -> Callable[[Any], None]:
    append = appender(path, HEADER)
    return lambda record: append(record) if is_kept(record) else None
