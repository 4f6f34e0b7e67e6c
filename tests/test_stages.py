"""The stages: their checks, keeping the learner's code, my_agent.py, and replaying a real model on top of them."""

import ast
import inspect
import json
import os
import sys
from pathlib import Path

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell

import agentlab
from agentlab import Trace, given
from agentlab.commands.record import execute
from agentlab.course.building import reference
from agentlab.course.building.stages import STAGES
from agentlab.course.sourcing import RECORDINGS
from agentlab.course.stage_names import STAGES_OF
from scripts.notebooks import scripted_env
from scripts.recordings import lessons_with_real_runs
from tests import stage_behaviour
from tests.helpers import ROOT, call, command, in_turn, message, run, server
from tests.mutants import mutants
from tests.stage_answers import RIGHT

LESSON_OF = {name: stem for stem, names in STAGES_OF.items() for name in names}
OPENING = "from pathlib import Path\nfrom agentlab.given import Tool, as_message, calls_in, inside, text_of, user\n"


def define(source, name):
    names = {**vars(reference), **vars(given), "my": reference}
    exec(source, names)
    return names[name]


@pytest.mark.parametrize("name", STAGES)
def test_a_check_rejects_just_the_mutants_that_behave_differently(name):
    stage, observe = STAGES[name], getattr(stage_behaviour, name)
    ours, misjudged, rejected = observe(stage.solution), [], 0
    for slip, source in mutants(inspect.getsource(stage.solution)):
        mutant = define(source, name)
        verdict, why = stage.judge(mutant)
        rejected += verdict != "Right"
        if (verdict == "Right") != (observe(mutant) == ours):
            misjudged.append((slip, verdict, why))
    assert misjudged == [] and rejected >= 8


@pytest.mark.parametrize("name", STAGES)
def test_a_check_accepts_other_styles_and_the_solution_as_shown(name):
    stage = STAGES[name]
    exec(stage.shown_solution().text, pasted := {"my": reference})
    for answer in [pasted[name], *(define(source, name) for source in RIGHT[name])]:
        assert stage.judge(answer) == ("Right", f"{name} passes every case.")


def test_a_failure_shows_the_exchange_and_says_why():
    forgetful = inspect.getsource(reference.loop).replace("for call in calls]", "for call in calls[:1]]")
    said = STAGES["loop"].attempt(define(forgetful, "loop")).picture()
    assert "ids were found without" in said.text and 'count_stock(item="buns")' in said.text and "buns" in said.html


def test_a_loop_that_spins_without_asking_is_stopped():
    assert STAGES["loop"].judge(define("def loop(*a, **k):\n    while True:\n        pass", "loop"))[0] == "Not yet"


@pytest.fixture
def open_lesson(tmp_path, monkeypatch):
    """Each call is a new kernel, in the same folder. It gives a function that runs a cell and returns its value."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])

    def start(stem):
        InteractiveShell.clear_instance()
        shell = InteractiveShell.instance()

        def cell(code):
            done = shell.run_cell(code, store_history=True)
            done.raise_error()
            return done.result

        cell(f"{OPENING}import agentlab\nlab = agentlab.lesson({stem[3:]!r})\nmy = lab.my")
        return cell

    yield start
    InteractiveShell.clear_instance()


def solve_all(open_lesson, style):
    for name in STAGES:
        cell = open_lesson(LESSON_OF[name])
        said = cell(f"{RIGHT[name][style]}\nlab.check({name})").text
        assert said.startswith("Right") and "It is kept" in said, said
    return cell


@pytest.mark.parametrize("style", [0, 1])
def test_stages_are_kept_with_their_helpers_and_make_an_agent_that_stands_alone(style, open_lesson, folder):
    solve_all(open_lesson, style)
    said = open_lesson("07_limits")("lab.write_agent()").text
    assert said.startswith("Ready") and "Ours: the helpers and main." in said
    source = Path("my_agent.py").read_text(encoding="utf-8")
    imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {getattr(node, "module", node.names[0].name).split(".")[0] for node in imports}
    assert modules - sys.stdlib_module_names == {"anthropic"} and "# edit_file: yours" in source

    agent = Path("my_agent.py").resolve()
    done = run(command("chat", "--agent", agent, "--dir", folder), "replace one with 1 in a.txt\nn\n" * 2)
    assert done.returncode == 0 and (folder / "a.txt").read_bytes() == b"one\ntwo\n"
    edit = call("edit_file", path="a.txt", old_str="two", new_str="2")
    with server(in_turn(message(edit), message("All mended."))) as (url, _):
        env = {**os.environ, "ANTHROPIC_API_KEY": "made-up", "ANTHROPIC_BASE_URL": url}
        done = run([sys.executable, agent], "Mend it.\ny\n", cwd=folder, env=env)
    assert done.returncode == 0 and "All mended." in done.stdout and (folder / "a.txt").read_text() == "one\n2\n"


def test_helpers_of_the_same_name_in_two_lessons_stay_apart(open_lesson, folder):
    for name, style in [("read_file", 1), ("list_files", 0)]:  # each has its own `check`
        assert "It is kept" in open_lesson(LESSON_OF[name])(f"{RIGHT[name][style]}\nlab.check({name})").text
    my = open_lesson("05_edit_file")("my")
    assert (my.read_file(folder, "a.txt"), my.list_files(folder, ".")) == ("one\ntwo\n", "a.txt\n")


def test_the_lesson_runs_on_ours_until_theirs_passes_and_says_so(open_lesson, capsys):
    cell = open_lesson("03_read_file")
    use = "with lab.watch():\n    my.loop(lab.stand_in(), 'm', tools, [user('read hours.txt')])"
    cell("tools = my.file_tools(lab.folder)")
    assert "my.read_file is ours" in cell("def read_file(folder, path): return ''\nlab.check(read_file)").text
    cell(use)
    assert "This ran on our loop, run_call and read_file." in capsys.readouterr().out
    cell(f"{RIGHT['read_file'][0]}\nlab.check(read_file)")
    assert "passed before" in cell("def read_file(folder, path): return ''\nlab.check(read_file)").text
    cell(use)
    said = capsys.readouterr().out
    assert "This ran on your read_file, and our loop and run_call." in said and "Saturday" in said


def test_a_stage_that_leans_on_its_lesson_is_used_but_not_kept(open_lesson):
    cell = open_lesson("03_read_file")
    leaning = RIGHT["read_file"][0].replace("        return", "        print(lab.folder.name)\n        return")
    said = cell(f"{leaning}\nlab.check(read_file)").text
    assert said.startswith("Right") and "cannot be kept" in said and "your read_file" in repr(cell("my"))
    assert "your" not in repr(open_lesson("04_list_files")("my"))


@pytest.mark.parametrize(
    ("stored", "said", "kept"),
    [
        (b"{torn", "is damaged", True),
        (b'{"format": "agentlab-stages", "version": 1, "stages": {"say": ["def say(:"]}}', "no longer loads", True),
        (b'{"format": "agentlab-stages", "version": 2, "stages": {}}', "Update agentlab", False),
    ],
)
def test_a_bad_file_of_stages_is_named_and_nothing_is_lost(stored, said, kept, open_lesson, capsys):
    Path("my_stages.json").write_bytes(stored)
    cell = open_lesson("03_read_file")
    assert said in capsys.readouterr().out
    assert ("It is kept" in cell(f"{RIGHT['read_file'][0]}\nlab.check(read_file)").text) == kept
    files = [file.read_bytes() for file in Path().rglob("my_stages*.json")]
    assert stored in files or b"def say(:" in files[0]


def test_version_1_stages_still_open(open_lesson):
    Path("my_stages.json").write_bytes((ROOT / "tests/data/stages-v1.json").read_bytes())
    assert repr(open_lesson("05_edit_file")("my")).startswith("your read_file,")


def sources_in(records):
    return [record["source"] for record in records if record["kind"] == "request"]


def replies_in(records, source):
    asked = {record["n"] for record in records if record["kind"] == "request" and record["source"] == source}
    return [r["message"]["content"] for r in records if r["kind"] == "response" and r["n"] in asked]


def replayed(stem, tmp_path, first_cell=""):
    notebook = nbformat.read(ROOT / f"notebooks/{stem}.ipynb", 4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(first_cell))
    nbformat.write(notebook, tmp_path / "lesson.ipynb")
    execute(tmp_path / "lesson.ipynb", {**scripted_env(), "AGENTLAB_RECORD": str(tmp_path / "run.jsonl")})
    return Trace.load(tmp_path / "run.jsonl").records


def test_just_the_lessons_that_ask_a_real_model_have_a_recording():
    assert sorted(file.stem for file in RECORDINGS.iterdir()) == lessons_with_real_runs()


@pytest.mark.parametrize("stem", lessons_with_real_runs())
def test_each_recording_still_fits_its_cells(stem, tmp_path, warm_kernels):
    records = replayed(stem, tmp_path)
    recorded = Trace.load(RECORDINGS / f"{stem}.jsonl").records
    assert replies_in(records, "recorded") == replies_in(recorded, "live")
    assert [record["text"] for record in records if record["kind"] == "warning"] == []
    labels = {record["label"] for record in records if record.get("source") == "recorded"}
    assert [label[:31] for label in labels] == ["recorded: smollm3-3b (Q8_0), 20"]


@pytest.mark.parametrize("style", [0, 1])
def test_recordings_replay_whatever_the_learner_wrote(style, open_lesson, tmp_path_factory, warm_kernels):
    solve_all(open_lesson, style)
    restore = f"open('my_stages.json', 'w').write({Path('my_stages.json').read_text('utf-8')!r})"
    for stem in ("02_tools", "04_list_files", "05_edit_file", "06_confirmation"):
        records = replayed(stem, tmp_path_factory.mktemp("run"), restore)
        assert replies_in(records, "recorded") == replies_in(Trace.load(RECORDINGS / f"{stem}.jsonl").records, "live")


def test_a_changed_file_goes_to_the_stand_in_with_a_note(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lab = agentlab.lesson("read_file")
    (lab.folder / "hours.txt").write_text("Saturday: all night\n", encoding="utf-8")
    question = [given.user("When are we open on Saturday? See hours.txt.")]
    assert "all night" in lab.my.loop(lab.real.client, lab.real.model, lab.my.file_tools(lab.folder)[:1], question)
    [note] = [record["text"] for record in lab.trace.records if record["kind"] == "warning"]
    assert sources_in(lab.trace.records) == ["recorded", "scripted"]
    assert "stand-in answers" in note and "at turn 3 (user)" in note and "all night" in note


def test_an_instructors_recording_falls_back_too_and_says_what_it_lacks(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "class").mkdir()
    with server(in_turn(message("Yeast."))) as (url, _):
        live = agentlab.connect(url)
        reference.say(live.client, "m", [], "Why does bread rise?")
    live.trace.save(tmp_path / "class/01_chat.jsonl")
    monkeypatch.setenv("AGENTLAB_SOURCE", str(tmp_path / "class"))
    lab = agentlab.lesson("chat")
    assert reference.say(lab.client, "m", [], "Why does bread rise?") == "Yeast."
    assert "Once a day" in reference.say(lab.real.client, "m", [], "How often should I feed it?")
    assert "departs from the recording at turn 1" in json.dumps(lab.trace.records)
    assert agentlab.lesson("limits").source == "scripted"
    assert "has no recording of this lesson" in capsys.readouterr().out
