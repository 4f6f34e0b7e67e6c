"""Exercises: a check that never halts the notebook, hints one at a time, and a solution."""

import ast
import inspect
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentlab.course.endless import Endless, line_limit
from agentlab.views import style

Function = Callable[..., Any]
VERDICTS = {"Right": style.GREEN, "Not yet": style.AMBER, "Not tried": style.GREY, "Hint": style.BLUE}


class Wrong(Exception):
    """What a check raises, with what it gave, what it expected and what it got."""


@dataclass(frozen=True)
class Exercise:
    solution: Function  # it has the name that the learner's function has
    check: Callable[[Function], None]
    hints: tuple[str, ...]

    def judge(self, answer: Function) -> tuple[str, str]:
        return self.run_check(answer, self.check, complaint)

    def run_check(
        self, answer: Function, check: Callable[[Function], None], explain: Callable[[BaseException], str]
    ) -> tuple[str, str]:
        """The verdict's title and text. `explain` puts whatever went wrong into words."""
        try:
            with line_limit(answer):
                check(answer)
        except NotImplementedError:
            return "Not tried", "Replace the line that raises NotImplementedError, and run the cell again."
        except (Exception, SystemExit, Endless) as error:
            return "Not yet", explain(error)
        return "Right", f"{self.solution.__name__} passes every case."

    def shown_solution(self) -> style.Picture:
        """The solution with the imports that it needs, ready to paste."""
        source = inspect.getsource(self.solution)
        known = self.solution.__globals__
        used = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
        imports = sorted(import_line(name, known[name]) for name in used if name in known)
        if imports:
            source = "\n".join([*imports, "", source])
        return style.Picture(style.box(style.BLUE, style.div(style.MONO, style.escape(source))), source)


def complaint(error: BaseException) -> str:
    if isinstance(error, Wrong):
        return str(error)
    if isinstance(error, Endless):
        return "Your code ran on and on, so it was stopped. Look for a loop that never ends."
    if isinstance(error, SystemExit):
        return "Your code called exit(). Return a value, or raise an error, instead."
    return f"Your code raised {type(error).__name__}: {error}"


def import_line(name: str, value: Any) -> str:
    if inspect.ismodule(value):
        return f"import {name}"
    module = value.__module__
    package = module.split(".")[0]
    if getattr(sys.modules[package], name, None) is value:
        module = package  # the shorter way to the same thing
    return f"from {module} import {name}"


def exercise(solution: Function, *hints: str) -> Callable[[Callable[[Function], None]], Exercise]:
    return lambda check: Exercise(solution, check, hints)


def notice(title: str, text: str) -> style.Picture:
    body = style.div(style.PROSE, f"<b>{title}.</b> ", style.escape(text))
    return style.Picture(style.box(VERDICTS.get(title, style.GREY), body, style="font-size:13px;"), f"{title}. {text}")


def brief(value: object) -> str:
    text = repr(value)
    if len(text) < 200:
        return text
    return f"{text[:120]} … {text[-60:]}"


def expect(given: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise Wrong(f"Given {given}, expected {brief(expected)} but got {brief(actual)}.")


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Wrong(complaint)


def table(answer: Function, *rows: tuple[Any, ...]) -> None:
    """Each row is the arguments, then the expected value or the expected exception."""
    for *arguments, expected in rows:
        given = ", ".join(map(brief, arguments))
        raises = isinstance(expected, type) and issubclass(expected, Exception)
        wanted = brief(expected)
        if raises:
            wanted = expected.__name__
        try:
            actual = answer(*arguments)
        except NotImplementedError:
            raise
        except Exception as error:
            if raises and isinstance(error, expected):
                continue
            raise Wrong(f"Given {given}, expected {wanted} but got {type(error).__name__}: {error}") from None
        if raises:
            raise Wrong(f"Given {given}, expected {wanted} to be raised but got {brief(actual)}.")
        expect(given, actual, expected)


def fill(folder: Path, files: dict[str, str | bytes]) -> None:
    for name, content in files.items():
        if isinstance(content, str):
            content = content.encode("utf-8")
        file = folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)


@contextmanager
def scratch(files: dict[str, str | bytes]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(folder), files)
        yield Path(folder).resolve()
