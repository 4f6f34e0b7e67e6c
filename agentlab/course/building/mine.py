"""`my`: the learner's agent as it stands. `my.loop` is their loop once it has passed, and ours until then."""

import functools
import linecache
from pathlib import Path
from typing import Any

from agentlab.course.building import program, store
from agentlab.course.building.gathering import CannotKeep, gather
from agentlab.course.building.program import Part
from agentlab.course.building.stages import STAGES, Stage
from agentlab.course.exercise import Function
from agentlab.course.verdict import Verdict
from agentlab.views.style import PROSE, Picture, details, div, escape


class My:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sources: dict[str, str] = {}  # the learner's passing stages
        self._unkept: dict[str, Function] = {}  # those that passed, but exist only in this kernel
        self._names: dict[str, Any] = {}
        self._used: dict[str, None] = {}
        self.problems: list[str] = []  # with the stored stages, to be told at the start of the lesson
        self._load()
        self._build()

    def __getattr__(self, name: str) -> Any:
        if name in STAGES:
            return functools.partial(self._call, name)  # looked up at each call, so a tool made earlier follows
        if name == "file_tools":
            return self._names[name]
        raise AttributeError(f"`my` has no {name!r}. It has: {', '.join(STAGES)} and file_tools.")

    def __repr__(self) -> str:
        return self._credit(list(STAGES))

    def source(self, name: str) -> str:
        """The code of one stage, with its helpers."""
        return self._part(name).source

    def parts(self, names: list[str]) -> list[Part]:
        return [self._part(name) for name in names]

    def _part(self, name: str) -> Part:
        if name in self._sources:
            return Part(name, self._sources[name], yours=True)
        return program.ours(name)

    # Running

    def _load(self) -> None:
        try:
            stored = store.load(self._folder)
        except (ValueError, OSError) as error:
            self.problems.append(f"{error}. The lesson runs on our stages. Check yours again to bring each back.")
            return
        for name in STAGES:
            if name in stored:
                try:
                    self._run_with(name, stored[name])[name]
                    self._sources[name] = stored[name]
                except (Exception, SystemExit) as error:
                    self.problems.append(f"Your stored {name} no longer loads ({error!r}), so ours is used.")

    def _run_with(self, name: str, source: str) -> dict[str, Any]:
        """Run the whole program with one stage replaced, and return its names."""
        parts = [part for part in self.parts(list(STAGES)) if part.name != name]
        return run_program(program.assemble([*parts, Part(name, source, yours=True)]))

    def _build(self) -> None:
        names = run_program(program.assemble(self.parts(list(STAGES))))
        self._functions = {name: self._unkept.get(name, names[name]) for name in STAGES}
        for name in STAGES:
            names[name] = getattr(self, name)  # so that one stage's use of another is seen too
        self._names = names

    def _call(self, name: str, /, *arguments: Any, **named: Any) -> Any:
        self._used[name] = None
        return self._functions[name](*arguments, **named)

    def report_use(self) -> str:
        """Say whose stages have run since this was last asked."""
        used = list(self._used)
        self._used = {}
        if not used:
            return ""
        return f"This ran on {self._credit(used)}."

    def _credit(self, names: list[str]) -> str:
        yours = [name for name in names if name in self._sources or name in self._unkept]
        ours = [name for name in names if name not in yours]
        phrases = []
        if yours:
            phrases.append(f"your {in_words(yours)}")
        if ours:
            phrases.append(f"our {in_words(ours)}")
        return ", and ".join(phrases)

    # Checking

    def attempt(self, stage: Stage, answer: Function) -> Verdict:
        name = stage.name
        verdict = stage.attempt(answer)
        if verdict.title != "Right":
            meanwhile = f"Until it passes, my.{name} is ours."
            if name in self._sources or name in self._unkept:
                meanwhile = f"my.{name} is still the version of yours that passed before."
            return Verdict(verdict.title, f"{verdict.text}\n{meanwhile}", with_help(stage, verdict.below))
        try:
            kept = self._keep(stage, answer)
        except CannotKeep as why:
            self._unkept[name] = answer
            kept = f"But it cannot be kept for later lessons, since {why}."
        self._build()
        return Verdict("Right", f"{verdict.text} From here on, my.{name} is yours. {kept}")

    def _keep(self, stage: Stage, answer: Function) -> str:
        name = stage.name
        source = gather(answer, name, [other for other in STAGES if other != name])
        try:
            copy = self._run_with(name, source)[name]
        except Exception as error:
            raise CannotKeep(f"a copy of it, away from this notebook, raised {error!r}") from None
        verdict = stage.attempt(copy)
        if verdict.title != "Right":
            raise CannotKeep(f"a copy of it, away from this notebook, fails: {verdict.text.rstrip('.')}")
        self._sources[name] = source
        self._unkept.pop(name, None)
        try:
            remark = store.keep(self._folder, name, source)
        except (ValueError, OSError) as error:
            raise CannotKeep(str(error)) from None
        return f"It is kept in {store.NAME}, for the later lessons. {remark}".rstrip()


def with_help(stage: Stage, exchange: Picture | None) -> Picture:
    """Hints and our version, each folded away behind a click."""
    shown = exchange or Picture("", "")
    folds = [details(f"Hint {number}", div(PROSE, escape(hint))) for number, hint in enumerate(stage.hints, 1)]
    folds.append(details("Our version", stage.shown_solution().html))
    return Picture(shown.html + div("font-size:13px;margin:4px 0 0 14px;", *folds), shown.text)


def run_program(source: str) -> dict[str, Any]:
    file = "<my agent>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)  # for tracebacks
    names: dict[str, Any] = {"__name__": "my_agent"}
    exec(compile(source, file, "exec"), names)
    return names


def in_words(names: list[str]) -> str:
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} and {names[-1]}"
