import ast
import inspect
import json
import os
import shutil
import sys
from importlib import import_module

import nbformat
import pytest

import agentlab
from agentlab.agent import context
from agentlab.commands.record import execute
from agentlab.course import stages
from agentlab.course.scoreboard import scoreboard
from agentlab.wire.faults import STOP_REASONS
from scripts.notebooks import scripted_env
from tests.helpers import EDIT, ROOT, call, command, in_turn, message, mocked, run, server, valid
from tests.wrong_answers import WRONG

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
    script = tmp_path / "changed/agentlab/course/lessons/l03_read_file.py"
    script.write_bytes(script.read_bytes().replace(b"} says ", b"} sayz "))  # not even the token count changes
    done = nbval(NOTEBOOKS[3], tmp_path, {"PYTHONPATH": str(tmp_path / "changed")})
    assert done.returncode == 1 and " 1 failed" in done.stdout


@each_lesson
def test_every_cell_was_run_and_nothing_is_hidden_from_nbval(path):
    cells, text = code_cells(path), path.read_text(encoding="utf-8")
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert not [o for cell in cells for o in cell.outputs if o.output_type == "error" or o.get("name") == "stderr"]
    assert not [word for word in ("nbval", "raises-exception", "vnd.jupyter.widget", "/tmp/") if word in text.lower()]
    assert len(code_cells(path, "waits")) == path.name.startswith("06")


def behaviour(node):
    """A definition without its docstring and annotations, which the package spells out more than the lessons."""
    node.body = node.body[bool(ast.get_docstring(node)) :]
    for part in ast.walk(node):
        for field in ("annotation", "returns"):
            if hasattr(part, field):
                setattr(part, field, None)
    return ast.dump(node)


def test_the_code_that_later_lessons_import_is_the_code_in_the_cells():
    package = {**definitions(inspect.getsource(stages)), "clip": definitions(inspect.getsource(context))["clip"]}
    taught = {n: d for path in NOTEBOOKS for c in code_cells(path, "stage") for n, d in definitions(c.source).items()}
    assert set(taught) == set(package) - {"file_functions", "simple_tools"}
    assert {name: behaviour(node) for name, node in taught.items()} == {
        name: behaviour(package[name]) for name in taught
    }


@pytest.fixture(params=["loop", "limited_loop"])
def hand_written(request):
    """Lesson 02's loop, or lesson 07's, as a function of a client, tools and messages."""
    if request.param == "loop":
        return lambda client, tools, messages: stages.loop(client, "m", tools, messages)
    [cell] = [cell for cell in code_cells(NOTEBOOKS[7]) if "def limited_loop" in cell.source]
    namespace = dict(vars(stages))
    exec(cell.source, namespace)
    return lambda client, tools, messages: namespace["limited_loop"](client, "m", tools, messages, 5)


@pytest.mark.parametrize("stop", ["end_turn", "tool_use"])
@pytest.mark.parametrize("blocks", [None, [], [{"type": "thinking", "thinking": "Hm.", "signature": "x"}]])
def test_a_hand_written_loop_ends_on_a_reply_with_nothing_in_it(hand_written, blocks, stop):
    client = mocked(in_turn({**message(stop=stop), "content": blocks}))
    messages = [stages.user("Hi")]
    assert hand_written(client, [], messages) in ("", "done")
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


def define(source, name, path):
    namespace = {public: getattr(agentlab, public) for public in agentlab.__all__}
    namespace.update(vars(content(path)))
    exec(source, namespace)
    return namespace[name]


@each_lesson
def test_each_check_accepts_its_solution_and_rejects_the_stub_and_wrong_answers(path):
    exercises, cells = content(path).EXERCISES, code_cells(path, "exercise")
    assert 2 <= len(exercises) <= 3
    for exercise, cell in zip(exercises, cells, strict=True):
        name, solution = exercise.solution.__name__, exercise.shown_solution().text
        exec(solution, pasted := {})  # as shown, with nothing else in scope
        assert exercise.judge(pasted[name])[0] == "Right" and exercise.hints
        stub = define(ast.unparse(definitions(cell.source)[name]), name, path)
        assert exercise.judge(stub)[0] == ("Not tried" if "NotImplementedError" in cell.source else "Not yet")
        assert len(WRONG[name]) >= 2
        for old, new in WRONG[name]:
            assert old in solution, (name, old)
            verdict, why = exercise.judge(define(solution.replace(old, new), name, path))
            assert verdict == "Not yet" and "NameError" not in why, (name, new, why)


def test_lesson_08s_three_solutions_turn_its_board_green():
    path = NOTEBOOKS[8]
    [editor] = [found["edit"] for cell in code_cells(path) if "edit" in (found := definitions(cell.source))]
    assert scoreboard(define(ast.unparse(editor), "edit", path)).text.startswith("10 of 10")


def test_hints_come_one_at_a_time_and_a_strangers_folder_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lab = agentlab.lesson("start")
    first, second = content(NOTEBOOKS[0]).check_price.hints
    assert second not in lab.hint("price").text and first in lab.hint("price").text
    (tmp_path / "practice/README.txt").unlink()
    with pytest.raises(ValueError, match="no lesson made it"):
        agentlab.lesson("start")
    assert (lab.folder / "till.py").exists()


def test_my_agent_stands_alone(tmp_path, folder):
    notebook = nbformat.read(NOTEBOOKS[5], 4)
    notebook.cells.append(nbformat.v4.new_code_cell("import json; print(json.dumps(open('my_agent.py').read()))"))
    nbformat.write(notebook, tmp_path / "05.ipynb")
    source = json.loads(execute(tmp_path / "05.ipynb", scripted_env()).cells[-1].outputs[0].text)
    (agent := tmp_path / "my_agent.py").write_text(source, encoding="utf-8")
    imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {getattr(node, "module", node.names[0].name).split(".")[0] for node in imports}
    assert modules - sys.stdlib_module_names == {"anthropic"} and len(source.splitlines()) < 100
    done = run(command("chat", "--agent", agent, "--dir", folder), "replace one with 1 in a.txt\n")
    assert done.returncode == 0 and "scripted" in done.stdout and (folder / "a.txt").read_bytes() == b"1\ntwo\n"
    edit = call("edit_file", path="a.txt", old_str="two", new_str="2")
    with server(in_turn(message(edit), message("All mended."))) as (url, _):
        env = {**os.environ, "ANTHROPIC_API_KEY": "made-up", "ANTHROPIC_BASE_URL": url}
        done = run([sys.executable, agent], "Mend it.\n\n", cwd=folder, env=env)
    assert "All mended." in done.stdout and (folder / "a.txt").read_bytes() == b"1\n2\n"
