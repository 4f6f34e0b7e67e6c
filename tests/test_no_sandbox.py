"""The lessons with bubblewrap hidden, as on every Mac and Windows machine."""

import os
import shutil
import sys
from pathlib import Path

import nbformat
import pytest

import agentlab
from agentlab.toolbox import sandbox
from tests.helpers import call, in_turn, message, run, server
from tests.test_lessons import NOTEBOOKS, code_cells, nbval

WITH_COMMANDS = [path for path in NOTEBOOKS if any(w in path.read_text("utf-8") for w in ("lab.shell", "command_tool"))]


@pytest.fixture
def no_bwrap(tmp_path_factory, monkeypatch):
    """A PATH with every program but that one."""
    if shutil.which("bwrap"):
        programs = tmp_path_factory.mktemp("bin")
        for folder in map(Path, os.defpath.split(os.pathsep)):
            for program in folder.iterdir():
                if program.name != "bwrap" and not os.path.lexists(programs / program.name):
                    (programs / program.name).symlink_to(program)
        monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{programs}")
    sandbox.why_not.cache_clear()
    assert sandbox.why_not()
    yield
    sandbox.why_not.cache_clear()


@pytest.mark.parametrize("path", WITH_COMMANDS, ids=lambda path: path.stem)
def test_a_lesson_gives_the_same_output_or_says_that_it_needs_a_sandbox(path, no_bwrap, tmp_path):
    if "sandbox" in nbformat.read(path, 4).metadata.get("needs", []):
        shutil.copy(path, tmp_path)
        done = run([sys.executable, "-m", "pytest", "--nbval-lax", path.name], cwd=tmp_path)  # it must still run
    else:
        done = nbval(path, tmp_path)
    assert done.returncode == 0 and f" {len(code_cells(path))} passed" in done.stdout, done.stdout[-6000:]


@pytest.mark.parametrize(("typed", "ran"), [("y", True), ("", False), (None, False)])
def test_once_a_model_has_answered_the_learner_is_shown_each_command(
    typed, ran, no_bwrap, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("agentlab.course.shell.attended", lambda: typed is not None)
    questions = []
    monkeypatch.setattr("builtins.input", lambda question: questions.append(question) or typed)
    with server(in_turn(message(call("run_command", command="echo > theirs")))) as (url, _):
        monkeypatch.setenv("AGENTLAB_SOURCE", url)
        lab = agentlab.lesson("start")
        lab.shell("echo > before")
        assert (lab.folder / "before").exists() and not questions
        agentlab.Agent(lab.client, lab.model, [lab.command_tool()], approve=agentlab.allow_all).run("Go.")
    lab.shell("echo > after")
    assert (lab.folder / "theirs").exists() == (lab.folder / "after").exists() == ran
    said = capsys.readouterr().out
    if typed is None:
        assert "nobody to ask" in said
    else:
        assert len(questions) == 2 and "$ echo > theirs\nThere is no sandbox" in said
