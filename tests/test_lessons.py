import ast
import inspect
import shutil
import sys
from importlib import import_module

import nbformat
import pytest

import agentlab
from agentlab import given
from agentlab.agent import context
from agentlab.course import stages
from agentlab.course.building import reference
from agentlab.course.stage_names import STAGES_OF
from agentlab.wire.faults import STOP_REASONS
from scripts.notebooks import scripted_env
from tests.helpers import EDIT, ROOT, in_turn, message, mocked, run, valid

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
# Outputs are saved on a desk and checked anywhere. Programs such as pytest print differently under these.
ELSEWHERE = {"CI": "true", "COLUMNS": "57", "TZ": "Pacific/Auckland"}
each_lesson = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def content(path):
    return import_module(f"agentlab.course.lessons.l{path.stem}")


def code_cells(path, tag=None):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    return [cell for cell in cells if tag is None or tag in cell.metadata.get("tags", [])]


def definitions(source):
    return {n.name: n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.FunctionDef | ast.ClassDef)}


def nbval(path, folder, env=None):
    shutil.copy(path, folder)
    argv = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "nbval.plugin", "--nbval", path.name]
    return run(argv, cwd=folder, env={**scripted_env(), **(env or {})})


@each_lesson
def test_strict_nbval(path, tmp_path, request):
    for fixture in nbformat.read(path, 4).metadata.get("needs", []):
        request.getfixturevalue(fixture)
    done = nbval(path, tmp_path, ELSEWHERE)
    assert done.returncode == 0 and f" {len(code_cells(path))} passed" in done.stdout, done.stdout[-6000:]


def test_nbval_fails_when_a_script_changes_its_answer(tmp_path):
    shutil.copytree(ROOT / "agentlab", tmp_path / "changed/agentlab")
    script = tmp_path / "changed/agentlab/course/lessons/l01_chat.py"
    script.write_bytes(script.read_bytes().replace(b"Once a day", b"Once a dey"))  # not even the token count changes
    done = nbval(NOTEBOOKS[1], tmp_path, {"PYTHONPATH": str(tmp_path / "changed")})
    assert done.returncode == 1 and " 2 failed" in done.stdout


@each_lesson
def test_every_cell_was_run_and_nothing_is_hidden_from_nbval(path):
    cells, text = code_cells(path), path.read_text(encoding="utf-8")
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert not [o for cell in cells for o in cell.outputs if o.output_type == "error" or o.get("name") == "stderr"]
    assert not [word for word in ("nbval", "raises-exception", "vnd.jupyter.widget", "/tmp/") if word in text.lower()]
    assert len(code_cells(path, "waits")) == path.name.startswith("06")


@each_lesson
def test_the_text_has_no_dollar_sign(path):
    # JupyterLab typesets what lies between two of them as maths, even with a backslash before each.
    texts = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown"]
    assert [text for text in texts if "$" in text] == []


@each_lesson
def test_each_stage_is_left_for_the_learner_to_write(path):
    cells = code_cells(path, "stage")
    assert tuple(name for cell in cells for name in definitions(cell.source)) == STAGES_OF.get(path.stem, ())
    assert all(cell.outputs[0].data["text/plain"].startswith("Not tried") for cell in cells)


def behaviour(node):
    """A definition without its docstring and annotations, which the package spells out more than the lessons."""
    node.body = node.body[bool(ast.get_docstring(node)) :]
    for part in ast.walk(node):
        for field in ("annotation", "returns"):
            if hasattr(part, field):
                setattr(part, field, None)
    return ast.dump(node)


def test_the_code_that_later_lessons_import_is_the_code_in_the_cells():
    package = {**definitions(inspect.getsource(given)), "clip": definitions(inspect.getsource(context.clip))["clip"]}
    taught = {n: d for path in NOTEBOOKS for c in code_cells(path, "given") for n, d in definitions(c.source).items()}
    assert set(taught) == set(package)
    assert {name: behaviour(node) for name, node in taught.items()} == {
        name: behaviour(package[name]) for name in taught
    }


@pytest.fixture(params=[reference.loop, reference.limited_loop, stages.loop])
def hand_written(request):
    """Our loop, our limited_loop, or the loop that the released lessons import."""
    return lambda client, tools, messages: request.param(client, "m", tools, messages)


@pytest.mark.parametrize("stop", ["end_turn", "tool_use"])
@pytest.mark.parametrize("blocks", [None, [], [{"type": "thinking", "thinking": "Hm.", "signature": "x"}]])
def test_a_hand_written_loop_ends_on_a_reply_with_nothing_in_it(hand_written, blocks, stop):
    client = mocked(in_turn({**message(stop=stop), "content": blocks}))
    messages = [stages.user("Hi")]
    assert hand_written(client, [], messages) == ""
    assert len(messages) == 2 and valid(messages)


@pytest.mark.parametrize("fault", STOP_REASONS)
def test_a_hand_written_loop_runs_no_call_that_was_cut_off_and_can_go_on(hand_written, fault, folder):
    client = agentlab.connect("scripted", faults=[fault]).client
    tools = stages.simple_tools(folder)
    messages = [stages.user(EDIT)]
    assert fault in hand_written(client, tools, messages)
    assert (folder / "a.txt").read_bytes() == b"one\ntwo\n"
    messages.append(stages.user(EDIT))
    hand_written(client, tools, messages)
    assert (folder / "a.txt").read_bytes() == b"1\ntwo\n"


def test_hints_come_one_at_a_time_and_a_strangers_folder_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lab = agentlab.lesson("start")
    first, second = content(NOTEBOOKS[0]).check_price.hints
    assert second not in lab.hint("price").text and first in lab.hint("price").text
    (tmp_path / "practice/README.txt").unlink()
    with pytest.raises(ValueError, match="no lesson made it"):
        agentlab.lesson("start")
    assert (lab.folder / "till.py").exists()
