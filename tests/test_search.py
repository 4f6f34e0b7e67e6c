import itertools
import json
import time

import pytest

from agentlab import Workspace, file_tools, search_tool
from agentlab.course.exercise import fill
from agentlab.toolbox.searching import MAX_MATCHES, matches

CUT = "[Cut short. Search a smaller folder, or for a longer text.]"


def note(names):
    return f"[Not searched, as ignored or as dependencies: {names}. To search one, give it as the path.]"


def test_a_notebook_is_searched_as_it_is_read(folder):
    cell = {"cell_type": "code", "source": ["x = 1\n", 'f["café"]'], "outputs": [{"data": {"image/png": "QUJD"}}]}
    fill(folder, {"n.ipynb": json.dumps({"cells": [cell]}), "broken.ipynb": "{oops"})
    search = search_tool(Workspace(folder))
    assert search('f["café"]') == 'n.ipynb:3: f["café"]'
    assert file_tools(Workspace(folder))[0]("n.ipynb", line=3).startswith('f["café"]')
    assert search("QUJD") == "No line contains 'QUJD'."
    assert search("oops") == "broken.ipynb:1: {oops"


def test_a_search_names_what_it_left_out_and_can_be_sent_there(folder):
    hidden = ["jobs/n.py", "node_modules/p/i.js", "out/deep/o.txt"]
    fill(folder, {".gitignore": "jobs/*\nout/\n", **dict.fromkeys(hidden, "two")})
    search = search_tool(Workspace(folder))
    assert search("two") == "a.txt:2: two\n" + note("node_modules/, out/, jobs/n.py")
    assert search("two", "jobs") == "No line contains 'two'.\n" + note("jobs/n.py")
    for path, name in zip(["jobs/n.py", "node_modules/", "out/"], hidden, strict=True):
        assert search("two", path) == f"{name}:1: two"


def test_the_note_stays_short(folder):
    fill(folder, {".gitignore": "*.log", **{f"{n}.log": "x" for n in range(9)}})
    assert search_tool(Workspace(folder))("two").endswith(note("0.log, 1.log, 2.log, 3.log, 4.log and more"))


def test_there_is_no_note_for_caches_binaries_or_what_may_not_be_read(folder):
    quiet = ["__pycache__/m.txt", ".ruff_cache/x", "old/__pycache__/m.txt", ".env", "keys/.env", ".git/HEAD"]
    fill(folder, {".gitignore": "__pycache__/\n.env\nkeys/\nempty/\nold/\n*.pyc\n", "m.pyc": b"\xa7\r\r\n\0\0\0\0"})
    fill(folder, dict.fromkeys(quiet, "two"))
    fill(folder, {".other_cache/.gitignore": "*", ".other_cache/x": "two"})
    (folder / "empty").mkdir()
    assert search_tool(Workspace(folder))("two") == "a.txt:2: two"
    fill(folder, {"node_modules/i.js": "two"})
    assert search_tool(Workspace(folder, read=["/a.txt"]))("two") == "a.txt:2: two"


@pytest.mark.parametrize(("lines", "last"), [(100, "many:100: z z"), (101, CUT), (100_000, CUT)])
def test_a_search_stops_at_its_limit_of_hits_even_inside_a_file(folder, lines, last):
    fill(folder, {"many": "z z\n" * lines})
    assert search_tool(Workspace(folder))("z").split("\n")[-1] == last
    assert len(matches(folder / "many", "many", "z")) == min(lines, MAX_MATCHES + 1)


def test_a_search_that_runs_out_of_time_keeps_what_it_found(folder, monkeypatch):
    fill(folder, {f"f{n:02}": "two" for n in range(50)})
    monkeypatch.setattr(time, "monotonic", itertools.count().__next__)  # a second goes by at every look
    lines = search_tool(Workspace(folder))("two").split("\n")
    assert lines[0] == "a.txt:2: two" and lines[-1] == CUT and len(lines) < 12


def test_a_letter_that_grows_in_lower_case_shifts_no_line(folder):
    fill(folder, {"t": "İİİİİİİİ\nhit\nother\n".encode()})
    assert search_tool(Workspace(folder))("hit") == "t:2: hit"
