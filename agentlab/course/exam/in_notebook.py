"""The exam of a Python file, inside this process. It needs no thread, port or second program."""

import io
import os
import sys
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import anthropic
import httpx2

from agentlab.course.endless import Endless, line_limit
from agentlab.course.exam import scorecard, stages
from agentlab.course.exam.examiner import Examiner
from agentlab.course.exam.scorecard import Mark
from agentlab.course.exam.turns import Stage
from agentlab.course.exercise import complaint, scratch
from agentlab.views import style
from agentlab.wire.sources import NO_KEY_NEEDED, NOWHERE

MOST_TRIES = 20


class Over(BaseException):
    """The stage has its verdict. It is not an Exception, so that the agent's `except Exception` lets it by."""


class Keyboard(io.TextIOBase):
    """Standard input. Here we know just when the agent wants a line, since it calls us."""

    def __init__(self, examiner: Examiner) -> None:
        self.examiner = examiner

    def readline(self, size: int | None = -1, /) -> str:  # type: ignore[override]
        if self.examiner.tries >= MOST_TRIES:
            self.examiner.fail("It kept reading lines, and sent none of them in a request.")
        if self.examiner.over:
            raise Over
        return self.examiner.next_line() + "\n"

    def input(self, prompt: object = "") -> str:
        return self.readline().removesuffix("\n")


def exam(file: Path, up_to: str) -> style.Picture:
    chosen = stages.up_to(up_to)
    if not file.is_file():
        raise ValueError(f"There is no file {file}. lab.write_agent() writes my_agent.py.")
    marks = [sit(stage, file.resolve()) for stage in chosen]
    entries = [scorecard.entry(mark) for mark in marks]
    text = "\n".join([scorecard.HEADING, *entries, scorecard.total(marks)])
    colour = style.AMBER
    if scorecard.passed(marks):
        colour = style.GREEN
    return style.Picture(style.box(colour, style.div(style.MONO, style.escape(text))), text)


def sit(stage: Stage, file: Path) -> Mark:
    names: dict[str, Any] = {"__name__": "__main__", "__file__": str(file)}
    with scratch({}) as world:
        folder = world / "shop"
        folder.mkdir()
        examiner = Examiner(stage, folder)
        try:
            with surroundings(examiner, file), chdir(folder), line_limit(SimpleNamespace(__globals__=names)):
                exec(compile(file.read_bytes(), str(file), "exec"), names)
        except Over:
            pass
        except SystemExit as leaving:
            if leaving.code:
                examiner.fail(f"It exited with {leaving.code!r}.")
        except (Exception, Endless) as error:
            examiner.fail(complaint(error))
        examiner.exited(0)  # which changes nothing if there is a verdict already
    return examiner.mark()


def surroundings(examiner: Examiner, file: Path) -> ExitStack:
    """While this lasts, `Anthropic()` gives a client on the examiner, and `input()` the examiner's next line."""

    def send(request: httpx2.Request) -> httpx2.Response:
        if examiner.over:
            raise Over
        return examiner(request)

    class Client(anthropic.Anthropic):
        def __new__(cls, *_: Any, **__: Any) -> Any:
            return examiner.link.client

    examiner.link.tap.send = send
    keyboard = Keyboard(examiner)
    stack = ExitStack()
    stack.enter_context(patch("anthropic.Anthropic", Client))
    # A client that is made in some other way must not find a real server.
    stack.enter_context(patch.dict(os.environ, ANTHROPIC_BASE_URL=NOWHERE, ANTHROPIC_API_KEY=NO_KEY_NEEDED))
    stack.enter_context(patch("builtins.input", keyboard.input))
    stack.enter_context(patch.multiple(sys, stdin=keyboard, argv=[str(file)], path=[str(file.parent), *sys.path]))
    stack.enter_context(redirect_stdout(io.StringIO()))
    stack.enter_context(redirect_stderr(io.StringIO()))
    return stack
