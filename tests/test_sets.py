"""An instructor's own exercises and notebooks, starting from the example in docs/teaching.md."""

import os
import re
import runpy
import shutil
import sys
from unittest.mock import MagicMock

import nbformat
import pytest

from agentlab.commands.executing import execute
from agentlab.course.contents import find_content
from agentlab.settings import SetupError
from agentlab.trace import Trace
from tests.helpers import ROOT, message, run, server
from tests.terminal import cli as cli

PAGE = (ROOT / "docs/teaching.md").read_text(encoding="utf-8")
SECTION = PAGE.split("## Your own exercises and notebooks")[1].split("\n## ")[0]
CONTENTS, CELL = re.findall(r"```python\n(.*?)```", SECTION, re.DOTALL)


def write_notebook(path, code):
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), path)


@pytest.fixture
def my_set(tmp_path):
    top = tmp_path / "my-set"
    (top / "contents").mkdir(parents=True)
    (top / "contents/20_stock.py").write_text(CONTENTS, encoding="utf-8-sig", newline="\r\n")
    write_notebook(top / "20_stock.ipynb", CELL)
    return top


@pytest.fixture
def hand_out(cli, my_set):
    return lambda: cli("--from", my_set, "--dir", ".", "--no-open")


def test_the_documented_example_runs_and_is_counted(cli, hand_out, my_set, folder):
    (my_set / ".env").write_bytes(b"private")
    (my_set / "progress.jsonl").write_bytes(b"private")
    assert hand_out()[0] == 0
    assert not list(folder.rglob(".env")) and not list(folder.rglob("progress.jsonl"))
    solve = "\nnames = {}; exec(lab.solution(sold_out).text, names); print(lab.check(names['sold_out']).text)"
    done = run([sys.executable, "-X", "utf8", "-c", CELL + solve], cwd=folder)
    assert "The list says: rye 4" in done.stdout and "Right." in done.stdout, done.stderr
    assert "20_stock,sold_out,extra,passed,1" in cli("progress", "--csv")[1]


def test_a_set_adds_to_one_of_our_lessons(cli, hand_out, my_set, folder):
    ours = find_content("read_file")
    (my_set / "contents/03_read_file.py").write_text(CONTENTS, encoding="utf-8")
    write_notebook(my_set / "03_read_file.ipynb", "# the instructor's")
    hand_out()
    both = find_content("read_file")
    assert set(both.files) == {*ours.files, "stock.txt"}
    assert both.exercises[:-1] == ours.exercises and both.exercises[-1].solution.__name__ == "sold_out"
    cli("--dir", ".", "--no-open")
    assert b"the instructor's" in (folder / "03_read_file.ipynb").read_bytes()
    (my_set / "03_read_file.ipynb").unlink()
    hand_out()
    assert b"# the instructor's" not in (folder / "03_read_file.ipynb").read_bytes()


def test_a_set_never_overwrites_and_resets_without_its_source(cli, hand_out, my_set, folder):
    hand_out()
    (folder / "20_stock.ipynb").write_bytes(b"my work")
    write_notebook(my_set / "20_stock.ipynb", "# newer")
    (my_set / "contents/20_stock.py").write_bytes(b"# newer")
    assert "Kept your 20_stock.ipynb" in hand_out()[1]
    assert (folder / "20_stock.ipynb").read_bytes() == b"my work"
    assert (folder / "contents/20_stock.py").read_bytes() == b"# newer"
    (folder / "contents/20_stock.py").write_bytes(b"mangled")
    shutil.rmtree(my_set)
    assert cli("reset", "stock")[0] == 0
    assert b"# newer" in (folder / "20_stock.ipynb").read_bytes()
    assert (folder / "contents/20_stock.py").read_bytes() == b"# newer"
    assert (folder / "backups/20_stock-1.ipynb").read_bytes() == b"my work"
    assert (folder / "contents/backups/20_stock-1.py").read_bytes() == b"mangled"


@pytest.mark.parametrize(
    ("name", "says"),
    [("21_bad.ipynb", "not a notebook"), ("contents/21_chat.py", "01_chat"), ("contents/stock.py", "its notebook")],
)
def test_a_faulty_set_changes_nothing(hand_out, my_set, folder, name, says):
    (my_set / name).write_bytes(b"[]")
    status, said = hand_out()
    assert status == 2 and says in said and [path.name for path in folder.iterdir()] == ["a.txt"]


@pytest.mark.parametrize(
    ("source", "says"),
    [
        ("\n1 / 0", "line 2: ZeroDivisionError"),
        ("def (", "SyntaxError"),
        ("EXERCISES = [print]", "marked with @exercise"),
        ("FILES = {'../01_chat.ipynb': ''}", "outside the practice folder"),
        ("FILES = {'a': 1}", "text or bytes"),
        (CONTENTS.replace("sold_out", "loop"), "already an exercise called loop"),
    ],
    ids=range(6),
)
def test_a_fault_in_the_contents_is_named(my_set, monkeypatch, source, says):
    monkeypatch.chdir(my_set)
    (my_set / "contents/20_stock.py").write_text(source, encoding="utf-8")
    with pytest.raises(SetupError, match=rf"20_stock\.py.*{says}"):
        find_content("stock")


def test_a_set_is_recorded_and_replayed(cli, my_set, folder):
    with server(lambda _: message("Only rye.")) as (url, _):
        status, said = cli("record", "--dir", my_set, "--source", url)
    assert status == 0, said
    assert Trace.load(folder / "recordings/20_stock.jsonl").records
    env = {**os.environ, "AGENTLAB_SOURCE": str(folder / "recordings"), "AGENTLAB_FROM": str(my_set)}
    assert "Only rye." in str(execute(my_set / "20_stock.ipynb", env).cells[0].outputs)


@pytest.mark.parametrize("there", [True, False])
def test_the_hub_hands_out_a_set_and_starts_without_a_faulty_one(my_set, tmp_path, posix, there):
    config = MagicMock()
    runpy.run_path(str(ROOT / "deploy/jupyterhub_config.py"), {"get_config": lambda: config})
    assert "AGENTLAB_FROM" in config.Spawner.env_keep
    argv = [re.sub(r"exec .*", "echo serving", part) for part in config.Spawner.cmd]
    if not there:
        shutil.rmtree(my_set)
    done = run(argv, env={**os.environ, "HOME": str(tmp_path), "AGENTLAB_FROM": str(my_set)})
    assert "serving" in done.stdout and (tmp_path / "lessons/00_start.ipynb").exists()
    assert (tmp_path / "lessons/contents/20_stock.py").exists() == there
