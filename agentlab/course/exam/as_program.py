"""The exam of any program: it is started once for each stage, and finds the examiner on a loopback port."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from agentlab import processes
from agentlab.course.exam.examiner import Examiner
from agentlab.course.exam.scorecard import Mark
from agentlab.course.exam.turns import Stage
from agentlab.course.exercise import scratch
from agentlab.wire.loopback import serving

TICK = 0.01  # seconds, as are the next two
FIRST_PAUSE = 0.03  # before a line is typed
SECOND_PAUSE = 0.5  # before it is typed again. Each pause after that is twice as long
TO_START = 4  # a program's first request may take this many times as long as a later one
MOST_HANGS = 2  # each costs a wait, and a third would teach nothing new


def exam(stages: list[Stage], argv: list[str], patience: float) -> Iterator[Mark]:
    hangs = 0
    never_began = False
    for stage in stages:
        if never_began or hangs >= MOST_HANGS:
            yield Mark(stage, "not run")
            continue
        mark = sit(stage, argv, patience)
        hangs += mark.hung
        never_began = mark.hung and not mark.exchange
        yield mark


def from_anywhere(command: list[str]) -> list[str]:
    """The command with its paths in full, since it will run in another folder."""
    argv = [os.path.abspath(processes.find(command[0]))]
    for word in command[1:]:
        option = ""
        if word.startswith("-") and "=" in word:
            option = word[: word.index("=") + 1]
        path = word.removeprefix(option)
        if is_path(path, is_last=word == command[-1]):
            path = os.path.abspath(path)
        argv.append(option + path)
    return argv


def is_path(word: str, is_last: bool) -> bool:
    if not os.path.exists(word) or Path(word) == Path():
        return False  # "." must stay as it is, or `--dir .` would set the agent to work on your real files
    if "/" in word or os.sep in word:
        return True
    return os.path.isfile(word) and ("." in word or is_last)  # the `run` of `deno run` is no file, even if one exists


def sit(stage: Stage, argv: list[str], patience: float) -> Mark:
    with scratch({}) as world:
        folder = world / "shop"
        folder.mkdir()
        examiner = Examiner(stage, folder)
        with serving(examiner.link) as port:
            env = port.environment()
            env["PWD"] = str(folder)
            env["PYTHONUNBUFFERED"] = "1"  # so that the last words of a program that hangs can be shown
            if "-m" in argv:  # Python would look for that module in the current folder
                env["PYTHONPATH"] = os.pathsep.join(filter(None, [os.getcwd(), env.get("PYTHONPATH")]))
            with processes.talking_to(argv, folder, env) as program:
                ending = attend(examiner, program, patience)
    if ending == "judged":
        return examiner.mark()
    return examiner.mark(program.printed(), hung=ending == "hung")


def attend(examiner: Examiner, program: processes.Partner, patience: float) -> str:
    """Type whenever the program has gone quiet, until it is "judged", has "exited" or has "hung"."""
    requests = 0
    heard_at = time.monotonic()
    typed_at = heard_at
    while True:
        time.sleep(TICK)
        status = program.status()
        with examiner.guard:
            now = time.monotonic()
            if examiner.requests > requests:
                requests = examiner.requests
                heard_at = now
            allowed = patience
            if not requests:
                allowed *= TO_START

            if examiner.over:
                return "judged"
            if status is not None:
                examiner.exited(status)
                return "exited"
            if now - heard_at > allowed:
                examiner.fail(silence(requests, allowed))
                return "hung"
            if now - max(heard_at, typed_at) > pause(examiner):
                program.type(examiner.next_line())
                typed_at = now


def pause(examiner: Examiner) -> float:
    if examiner.tries == 0:
        return FIRST_PAUSE
    return SECOND_PAUSE * 2.0 ** (examiner.tries - 1)


def silence(requests: int, seconds: float) -> str:
    if requests:
        return f"It hung: no request came for {seconds:g} s, though a line was there for it to read."
    return f"No request came in {seconds:g} s: it should read a line, and send it to the server in ANTHROPIC_BASE_URL."
