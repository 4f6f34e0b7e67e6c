"""Each check accepts right answers in any style, and rejects every answer that breaks a stated rule."""

import ast
import inspect
import json
import random
import re
import sys
import textwrap
from collections import Counter
from pathlib import Path

import nbformat
import pytest

from agentlab import Context, Workspace, file_tools
from agentlab.course.contents import content_of, stems
from agentlab.course.inputs import Dice
from agentlab.course.lessons import l08_real_files, l09_context
from agentlab.course.scoreboard import scoreboard
from agentlab.experiments.replay import bill
from agentlab.views.story import Story
from tests.behaviour import BEHAVIOUR, TRIES, attempt
from tests.helpers import ROOT
from tests.mutants import mutants
from tests.right_answers import RIGHT
from tests.wrong_answers import WRONG

EXERCISES = {}
for stem in stems().values():
    for found in content_of(stem).exercises:
        EXERCISES[found.solution.__name__] = found
each_exercise = pytest.mark.parametrize("name", EXERCISES)


def define(name, source):
    names = {**EXERCISES[name].solution.__globals__, "re": re, "json": json, "Path": Path, "Counter": Counter}
    exec(source, names)
    return names[name]


def judge(name, body):
    parameters = ", ".join(inspect.signature(EXERCISES[name].solution).parameters)
    source = f"def {name}({parameters}):\n{textwrap.indent(body, ' ')}"
    return EXERCISES[name].judge(define(name, source))


def behaviour(name, function):
    return [attempt(BEHAVIOUR[name], function, random.Random(seed)) for seed in range(TRIES.get(name, 250))]


def code_cells(notebook):
    return [cell.source for cell in nbformat.read(notebook, 4).cells if cell.cell_type == "code"]


def definitions(notebook):
    found = {}
    for source in code_cells(notebook):
        for node in ast.parse(source).body:
            if isinstance(node, ast.FunctionDef):
                found[node.name] = ast.unparse(node)
    return found


@each_exercise
def test_the_solution_passes_as_it_is_shown(name):
    exercise = EXERCISES[name]
    pasted = {}
    exec(exercise.shown_solution().text, pasted)
    assert exercise.judge(pasted[name])[0] == "Right"
    assert exercise.judge(exercise.solution)[0] == "Right"
    assert exercise.hints


@each_exercise
def test_two_right_answers_in_other_styles_pass(name):
    first, second = RIGHT[name]
    for body in (first, second):
        title, why = judge(name, body)
        assert title == "Right", why


@each_exercise
@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")  # mutants are odd code
def test_every_mutant_that_behaves_differently_is_rejected(name):
    exercise = EXERCISES[name]
    right = behaviour(name, exercise.solution)
    assert not all(isinstance(outcome, type) for outcome in right), "the solution only ever raised"
    different = 0
    for description, source in mutants(inspect.getsource(exercise.solution)):
        mutant = define(name, source)
        title, why = exercise.judge(mutant)
        if behaviour(name, mutant) == right:
            assert title == "Right", f"{description} breaks no rule, but: {why}"
        else:
            different += 1
            assert title == "Not yet", description
    assert different >= 3


@pytest.mark.parametrize("name, body", WRONG)
def test_a_plausible_wrong_answer_is_rejected(name, body):
    title, why = judge(name, body)
    assert title == "Not yet" and "NameError" not in why, why


def test_no_exercise_is_passed_by_the_code_that_its_cell_starts_with():
    tried = 0
    for notebook in sorted((ROOT / "notebooks").glob("*.ipynb")):
        for name, source in definitions(notebook).items():
            if name in EXERCISES and any(f"lab.check({name})" in cell for cell in code_cells(notebook)):
                tried += 1
                assert EXERCISES[name].judge(define(name, source))[0] != "Right", name
    assert tried


@each_exercise
def test_a_stub_is_not_tried_and_an_exit_halts_nothing(name):
    assert judge(name, "raise NotImplementedError")[0] == "Not tried"
    assert "exit()" in judge(name, "raise SystemExit")[1]


@pytest.mark.parametrize("body", ["while True: pass", "while True:\n try: answer.lower()\n except Exception: pass"])
def test_an_endless_loop_is_stopped(body):
    tracer = sys.gettrace()
    title, why = judge("is_yes", body)
    assert title == "Not yet" and "never ends" in why
    assert sys.gettrace() is tracer


def test_the_smallest_input_is_reported_and_only_its_prints_are_shown(capsys):
    _, why = judge("is_stuck", "print(failures)\nreturn len(failures) >= 3")
    assert why == "Given failures=['a', 'a', 'b'], expected False but got True."
    assert capsys.readouterr().out == "['a', 'a', 'b']\n"


def test_the_dice_fall_the_same_way_everywhere():
    dice = Dice()
    assert [dice.number(0, 99) for _ in range(4)] == [13, 84, 76, 25]


def test_lesson_08s_three_solutions_turn_its_board_green():
    names = dict(vars(l08_real_files))
    exec(definitions(ROOT / "notebooks/08_real_files.ipynb")["edit"], names)
    assert scoreboard(names["edit"]).text.startswith("10 of 10")


def test_the_hardened_editors_refusals_count():
    def hardened(file, old, new):
        file_tools(Workspace(file.parent))[-1](file.name, old, new)

    assert scoreboard(hardened).text.startswith("10 of 10")


@pytest.mark.parametrize("error", [NameError, TypeError, NotImplementedError, UnicodeError, SystemExit])
def test_a_crash_is_not_a_refusal(error):
    def edit(file, old, new):
        raise error

    board = scoreboard(edit).text
    assert board.startswith("0 of 10") and f"crashed with {error.__name__}" in board


def test_a_deleted_file_is_wrecked():
    assert scoreboard(lambda file, old, new: file.unlink()).text.startswith("0 of 10 right, 10 wrecked")


def test_lesson_09s_helper_reads_all_50_logs_and_agrees_with_its_chart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AGENTLAB_SOURCE", "scripted")
    names = {}
    exec(code_cells(ROOT / "notebooks/09_context.ipynb")[0], names)
    agent = names["read_logs"](50, Context())
    assert "I have read 50 logs." in str(agent.messages[-1])
    charted = bill(Context(), names["job"](50), names["tools"], l09_context.SCRIPTS)
    assert charted.largest == max(bar.total for bar in Story(names["lab"].trace.records).bars)
