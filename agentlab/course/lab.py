"""`lab = agentlab.lesson("read_file")`: a client, a practice folder, the panel and the checks, in one object."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anthropic
from IPython.display import display

from agentlab import processes
from agentlab.agent.context import Context
from agentlab.agent.tools import Tool, ToolError
from agentlab.course import browser
from agentlab.course.building import takeaway
from agentlab.course.building.mine import My
from agentlab.course.building.stages import STAGES, Stage
from agentlab.course.checking import Checker
from agentlab.course.contents import Content, content_of, find_content
from agentlab.course.exam import in_notebook
from agentlab.course.exercise import Exercise, Function, fill, notice
from agentlab.course.shell import lesson_command_tool, run_here
from agentlab.course.sourcing import Sources
from agentlab.course.stage_names import STAGES_OF
from agentlab.course.verdict import Verdict
from agentlab.course.watching import Watcher, widget
from agentlab.experiments import replay
from agentlab.experiments.compare import Case, Tools
from agentlab.experiments.embedding import Ranker, SharedWords, embedding_picker
from agentlab.experiments.workbench import Workbench
from agentlab.jsonl import appender
from agentlab.messages import Json
from agentlab.records import is_kept
from agentlab.settings import SetupError
from agentlab.toolbox.workspace import Workspace, back_up
from agentlab.trace import HEADER
from agentlab.views import setup, style
from agentlab.views.errors import one_line_errors
from agentlab.views.panel import Panel

PRACTICE_NOTE = "Each folder here is made afresh whenever its lesson starts. Keep your own files somewhere else.\n"


def lesson(name: str) -> "Lab":
    """Start a lesson, given its name, such as "read_file"."""
    with one_line_errors():
        content = find_content(name)
        browser.check_lesson(content.stem)
        lab = Lab(content)
    lab._greet()
    return lab


class Lab(Watcher, Checker):
    def __init__(self, stem: str | Content) -> None:
        content = stem
        if isinstance(content, str):
            content = content_of(content)
        Watcher.__init__(self, content.scripts)
        Checker.__init__(self, content, [STAGES[name] for name in STAGES_OF.get(content.stem, ())])
        recording = os.environ.get("AGENTLAB_RECORD")
        if recording:
            self.trace.listeners.append(save_to(Path(recording)))

        self._sources = Sources(content.stem, content.scripts, self.trace, self._links)
        link = self._sources.chosen
        self.client = link.client
        self.model = link.model
        self.source = link.source
        self.label = link.label
        self.notice = link.notice
        self.real = self._sources.real  # for cells that ask what a model does: live, or else recorded

        self._home = Path.cwd().resolve()
        self.my = My(self._home)
        self.folder = self._home / "practice" / content.stem
        self.reset()
        self.workspace = Workspace(self.folder)

    def _greet(self) -> None:
        display(notice("Ready", f"{self._sources.describe()} Practice files: practice/{self.folder.name}"))
        for problem in self._sources.problems + self.my.problems:
            display(notice("Note", problem))
        if browser.is_here():
            display(browser.where_work_is_kept())

    def stand_in(self, **options: Any) -> anthropic.Anthropic:
        """A client on the stand-in whatever the source, for a cell that must go the same way for everyone."""
        return self._sources.stand_in(**options).client

    @property
    def unrecorded(self) -> anthropic.Anthropic:
        """`client`, unless that is a recording, which cannot follow what you choose or type. Then the stand-in."""
        return self._sources.unrecorded()

    # The learner's own agent

    @contextmanager
    def watch(self) -> Iterator[Panel]:
        self.my.report_use()  # which forgets what ran before this block
        with super().watch() as panel:
            yield panel
        whose = self.my.report_use()
        if whose:
            display(style.Picture(style.div("font-size:12px;margin-left:14px;", style.escape(whose)), whose))

    def _judge(self, exercise: Exercise, answer: Function) -> Verdict:
        if isinstance(exercise, Stage):
            return self.my.attempt(exercise, answer)
        return super()._judge(exercise, answer)

    def write_agent(self, guarded: bool = True) -> style.Picture:
        """Write my_agent.py from the stages, and try it. Unless `guarded`, it has no question and no limit."""
        source, verdict = takeaway.write_up(self.my, guarded)
        self.write("my_agent.py", source)
        if browser.is_here():
            display(browser.download("my_agent.py", source))
        return verdict.picture()

    def exam(self, file: str | Path = "my_agent.py", up_to: str = "limits") -> style.Picture:
        """Put a Python file through the stages of `agentlab exam`, here in the notebook."""
        with one_line_errors():
            return in_notebook.exam(Path(file), up_to)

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
        text = "(no such file)"
        if file.is_file():
            text = file.read_text(encoding="utf-8", errors="replace").rstrip()
        title = style.div(style.SMALL, style.escape(name))
        return style.Picture(style.box(style.GREY, title, style.div(style.MONO, style.escape(text))), text)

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
        """Until then, the practice files and the commands are the lesson's own. So are those of its own recording."""
        if self.source == "scripted":
            return False
        requests = [record for record in self.trace.records[self._reset_at :] if record["kind"] == "request"]
        return any(request["source"] != "scripted" for request in requests)

    def shell(self, command: str) -> None:
        """Run a command in the practice folder, and print what it says."""
        if not processes.can_start():
            run_here(command, self.folder)
            return
        tool = self.command_tool()
        try:
            print(style.visible(tool(command)))
        except ToolError as error:
            print(style.visible(str(error)))

    # Widgets of single lessons

    def click_test(self) -> Any:
        return widget("a button", setup.click_test)

    def choose_source(self) -> Any:
        if browser.is_here():
            return notice("In your browser", browser.NO_FORM)
        return widget("a form", setup.source_form)

    def workbench(self, tools: Tools, cases: list[Case], picker: Any) -> Any:
        return widget("the workbench", lambda: Workbench(tools, cases, picker).box)

    def replay(
        self, strategies: dict[str, Context], prompt: str, tools: list[Tool], look_for: Iterable[str] = ()
    ) -> style.Picture:
        """Run one scripted job under each context strategy, and chart what was sent."""
        bills = replay.bills(strategies, prompt, tools, self._content.scripts)
        return replay.chart(bills, list(look_for))

    def picker(self) -> Ranker:
        try:
            return embedding_picker()
        except SetupError as error:
            print(f"{error}\nThe lesson goes on with a cruder picker, so your figures will differ from the text.")
            return SharedWords()


def save_to(path: Path) -> Callable[[Any], None]:
    append = appender(path, HEADER)

    def listen(record: Json) -> None:
        if is_kept(record):
            append(record)

    return listen
