"""What `lab.check` notes, and what `agentlab progress` makes of it."""

import csv
import io
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agentlab.course import progress
from agentlab.course.authoring import exercise, table
from agentlab.course.checking import Checker
from agentlab.course.contents import Content
from agentlab.course.standing import standings
from tests.helpers import ROOT, run
from tests.terminal import cli as cli

SAMPLE = (ROOT / "tests/data/progress-v1.jsonl").read_bytes()


def double(number):
    return 2 * number


@exercise(double)
def check_double(answer):
    table(answer, (3, 6))


@pytest.fixture
def checker(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return Checker(Content("20_sums", {}, [], [check_double]), [])


@pytest.fixture
def cell(tmp_path):
    """Define `double` afresh, with its source kept under a new name, as running a cell does."""

    def define(body, helper="pass"):
        path = tmp_path / f"cell{len(list(tmp_path.iterdir()))}.py"
        source = f"def helper(number):\n    {helper}\n\ndef double(number):\n    {body}\n"
        path.write_text(source, encoding="utf-8")
        names = {}
        exec(compile(source, str(path), "exec"), names)
        return names["double"]

    return define


def state(folder):
    entries, _ = progress.read(folder / progress.FILE)
    [row] = [row for row in standings(entries) if row.exercise == "double"]
    return row.state, row.tries


def entry(verdict="Not yet", code="a", text="No.", name="loop", lesson="02_tools"):
    return progress.Entry(lesson, name, True, verdict, text, code, "2026-12-25T20:00:00+00:00")


def learner(folder, *entries):
    folder.mkdir(parents=True)
    progress.append(folder / progress.FILE, list(entries))


def rows_of(said):
    return list(csv.DictReader(io.StringIO(said.removeprefix("\ufeff"))))


@pytest.mark.parametrize(
    ("bodies", "expected"),
    [
        (["raise NotImplementedError"] * 5, ("not tried", 0)),
        (["return number"] * 5, ("seen", 1)),
        (["return object()"] * 5, ("seen", 1)),
        (["raise NotImplementedError", "return 1"], ("trying", 1)),
        (["return 1", "return 2", "return 1"], ("trying", 2)),
        (["return 1", "return 2", "return 3"], ("stuck", 3)),
        (["return 1", "return number * 2", "raise NotImplementedError", "return 3"], ("passed", 2)),
    ],
)
def test_only_changed_code_is_a_try_and_a_pass_stays(checker, cell, folder, bodies, expected):
    for body in bodies:
        assert "Progress" not in checker.check(cell(body)).text
    assert state(folder) == expected


def test_work_on_a_helper_counts(checker, cell, folder):
    for number in range(3):
        checker.check(cell("return helper(number)", f"return {number}"))
    assert state(folder) == ("stuck", 3)


def test_a_stage_is_noted_as_one_in_the_folder_where_the_lesson_began(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(folder)
    checker = Checker(Content("20_sums", {}, [], []), [check_double])
    monkeypatch.chdir(tmp_path)
    checker.check(double)
    [noted], _ = progress.read(folder / progress.FILE)
    assert (noted.lesson, noted.stage, noted.verdict) == ("20_sums", True, "Right")


def test_a_stage_is_the_same_in_every_lesson():
    rows = standings([entry(), entry("Right", "b", lesson="07_limits")])
    assert [(row.lesson, row.state) for row in rows if row.exercise == "loop"] == [("02_tools", "passed")]


def test_lessons_that_write_at_once_lose_nothing(folder):
    script = (
        "import sys, pathlib; from agentlab.course.progress import *; notes = Notes(pathlib.Path.cwd())\n"
        "for n in range(100): assert not notes.add(Entry(sys.argv[1], 'x', False, 'Right', 'y' * 900, str(n), ''))"
    )
    with ThreadPoolExecutor() as pool:
        done = list(pool.map(lambda name: run([sys.executable, "-c", script, name], cwd=folder), "abc"))
    assert [one.stderr for one in done] == ["", "", ""]
    entries, damage = progress.read(folder / progress.FILE)
    assert len(set(entries)) == 300 and not damage


@pytest.mark.parametrize(
    "data",
    [SAMPLE, b"\xef\xbb\xbf" + SAMPLE.replace(b"\n", b"\r\n"), SAMPLE.rstrip(), SAMPLE.splitlines(True)[0] + SAMPLE],
    ids=["version 1", "from Notepad", "no last line end", "started twice"],
)
def test_a_sound_file_is_carried_on(checker, folder, data):
    (folder / progress.FILE).write_bytes(data)
    assert "Progress" not in checker.check(double).text
    entries, damage = progress.read(folder / progress.FILE)
    assert [one.exercise for one in entries] == ["say", "first_lines", "double"] and not damage


@pytest.mark.parametrize("damage", [b'{"lesson": "01', b'{"lesson": 1}\n', b"\xff\0\n", b"[" * 100_000], ids=range(4))
def test_a_damaged_line_is_reported_once_and_costs_no_other(checker, folder, damage):
    (folder / progress.FILE).write_bytes(SAMPLE + damage)
    assert "damaged at line 4" in checker.check(double).text
    assert "Progress" not in checker.check(double).text
    assert (folder / progress.FILE).read_bytes().startswith(SAMPLE + damage)
    assert len(progress.read(folder / progress.FILE)[0]) == 4


@pytest.mark.parametrize(
    ("data", "says"), [(b"my diary", "Rename it"), (SAMPLE.replace(b'"version": 1', b'"version": 2'), "Update")]
)
def test_a_file_that_is_not_ours_is_left_alone_and_verdicts_wait(checker, cell, folder, data, says):
    (folder / progress.FILE).write_bytes(data)
    said = checker.check(double).text
    assert said.startswith("Right.") and says in said
    assert "Progress" not in checker.check(cell("return 1")).text
    assert (folder / progress.FILE).read_bytes() == data
    (folder / progress.FILE).unlink()
    checker.check(cell("return 2"))
    assert state(folder) == ("passed", 1)


def test_a_file_that_cannot_be_written_stops_nothing(checker, folder, tmp_path, posix):
    (folder / progress.FILE).symlink_to(tmp_path / "gone/file")  # root could write to a read-only file
    said = checker.check(double).text
    assert said.startswith("Right.") and "cannot be written" in said
    assert "Progress" not in checker.check(double).text


def test_one_learner_sees_every_stage(cli, folder):
    (folder / progress.FILE).write_bytes(SAMPLE)
    status, said = cli("progress")
    lines = [" ".join(line.split()) for line in said.splitlines()]
    assert status == 0 and "ws 1 of 8 run_call 0" in lines
    assert "01 *say passed 1" in lines and "07 *limited_loop not tried 0" in lines


def test_a_hub_shows_who_is_stuck_whoever_cannot_be_read(cli, folder, monkeypatch):
    learner(folder / "one/lessons", entry(code="a"), entry(code="b"), entry(code="c", text="It never stops."))
    learner(folder / "two/lessons", entry("Right"))
    learner(folder / "three/lessons")
    (folder / "three/lessons" / progress.FILE).write_bytes(b"?")
    (folder / "locked").mkdir()
    (folder / "no-lessons").mkdir()
    listdir = os.listdir

    def guarded(path):
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied", str(path))
        return listdir(path)

    monkeypatch.setattr(os, "listdir", guarded)
    status, said = cli("progress", folder, folder / "two/lessons")
    lines = [" ".join(line.split()) for line in said.splitlines()]
    assert status == 1 and "one 02 *loop stuck 3 It never stops." in lines
    assert lines.count("two 1 of 8 say 0") == 1
    assert "three unreadable" in lines and "locked unreadable" in lines
    assert "Permission denied" in said and "no-lessons" not in said


def test_learners_with_one_name_are_told_apart(cli, folder):
    learner(folder / "a/same")
    learner(folder / "b/same")
    rows = rows_of(cli("progress", "a", "b", "--csv")[1])
    assert {row["learner"] for row in rows} == {str(folder / "a/same"), str(folder / "b/same")}


def test_a_learners_text_stays_text(cli, folder):
    learner(folder / "=1+1", entry(text='=é,"[/red]"\x1b[2J\nnext'))
    said = cli("progress", ".")[1]
    assert "\x1b" not in said and '"[/red]"\\x1b[2J' in said
    [row] = [row for row in rows_of(cli("progress", ".", "--csv")[1]) if row["exercise"] == "loop"]
    assert row["learner"] == "'=1+1" and row["complaint"] == '\'=é,"[/red]"\\x1b[2J\nnext'


@pytest.mark.parametrize(("name", "says"), [("nowhere", "Cannot read"), (".", "There is no progress.jsonl")])
def test_a_wrong_folder_is_an_error(cli, name, says):
    status, said = cli("progress", name)
    assert status == 2 and says in said
