"""Learners keep their notebooks, sessions, recordings and trials. What the released version made must still work."""

import inspect
import json
import os
import shutil
import sys
from importlib import import_module

import httpx2
import nbformat
import pytest

from agentlab import Trace
from agentlab.commands.record import execute
from agentlab.wire.standin import StandIn
from scripts.notebooks import scripted_env
from tests.conftest import need
from tests.helpers import ROOT, call, command, in_turn, message, run, server, valid

pytestmark = pytest.mark.usefixtures("warm_kernels")

RELEASE = "c07c127"
LESSONS = [f"{number:02}" for number in range(16)]
# The other lessons ask a recording nothing: they stage every reply, or need a live model.
REPLAYED = ["00", "01", "02", "03", "04", "05", "06", "12", "14", "15"]
RUN_COMMANDS = ["00", "05", "12", "15"]  # the release ran these live only in a sandbox

# The agent's inner workings, which the release's docs said may change, and which no notebook or doc used.
INTERNAL = {
    *("agentlab.agent.context.Digest", "agentlab.agent.context.shorter", "agentlab.agent.history.result_block"),
    *("agentlab.agent.run.Run", "agentlab.agent.run.running", "agentlab.cost.steady"),
}

# Run by the released package: the parameters of each public function and class, by module.
LIST_SIGNATURES = """
import importlib, inspect, json, pkgutil, agentlab

found = []
for entry in pkgutil.walk_packages(agentlab.__path__, "agentlab."):
    if entry.name.endswith("__main__"):
        continue
    for name, thing in vars(importlib.import_module(entry.name)).items():
        if name.startswith("_") or getattr(thing, "__module__", None) != entry.name:
            continue
        if inspect.isclass(thing) or inspect.isfunction(inspect.unwrap(thing)):
            found.append((entry.name, name, thing))
found += [("agentlab", name, getattr(agentlab, name)) for name in agentlab.__all__]

for module, name, thing in found:
    try:
        parameters = inspect.signature(thing).parameters.values()
    except ValueError:  # an exception class with no __init__ of its own
        parameters = []
    print(json.dumps([module, name, [(p.name, p.kind.name, p.default is p.empty) for p in parameters]]))
"""


def has_release():
    return shutil.which("git") and run(["git", "cat-file", "-e", f"{RELEASE}^{{commit}}"], cwd=ROOT).returncode == 0


def unpack_release(folder):
    archive = folder / "release.zip"
    run(["git", "archive", "--output", archive, RELEASE], cwd=ROOT, check=True)
    shutil.unpack_archive(archive, folder)


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """A folder with the released package and its notebooks."""
    need(has_release(), f"git, and a clone whose history has {RELEASE}")
    folder = tmp_path_factory.mktemp("release")
    unpack_release(folder)
    where = run_released(folder, [sys.executable, "-c", "import agentlab; print(agentlab.__file__)"])
    assert where.startswith(str(folder))
    return folder


def run_released(release, argv, stdin=""):
    """Run a program that imports the released package in place of the current one, and return what it printed."""
    done = run(argv, stdin, cwd=release, env={**os.environ, "PYTHONPATH": str(release), "PYTHONUTF8": "1"})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def notebook_of(release, lesson):
    [path] = release.glob(f"notebooks/{lesson}_*.ipynb")
    return path


def errors_in(notebook):
    errors = []
    for cell in notebook.cells:
        errors += [output.evalue for output in cell.get("outputs", []) if output.output_type == "error"]
    return errors


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_released_notebook_runs(release, lesson, request):
    path = notebook_of(release, lesson)
    for fixture in nbformat.read(path, 4).metadata.get("needs", []):
        request.getfixturevalue(fixture)
    env = {**scripted_env(), "AGENTLAB_HOME": os.environ["AGENTLAB_HOME"]}
    assert errors_in(execute(path, env)) == []


def mock_model(path):
    """Follow the lesson's script, so that a recording holds real tools' results and runs of several steps."""
    stand_in = StandIn(import_module(f"agentlab.course.lessons.l{path.stem}").SCRIPTS)

    def answer(body):
        request = httpx2.Request("POST", "http://127.0.0.1/v1/messages", json={**body, "stream": False})
        response = stand_in(request)
        if response.status_code != 200:
            return response
        return {**response.json(), "model": "mock-model"}

    return answer


def replies_from(source, file):
    """For each request that went to this kind of source: the error, or else the reply's content."""
    records = Trace.load(file).records
    asked = {record["n"] for record in records if record["kind"] == "request" and record["source"] == source}
    responses = [record for record in records if record["kind"] == "response" and record["n"] in asked]
    return [response["error"] or response["message"]["content"] for response in responses]


@pytest.mark.parametrize("lesson", REPLAYED)
def test_a_released_recording_replays(release, lesson, tmp_path, request):
    if lesson in RUN_COMMANDS:
        request.getfixturevalue("sandbox")
    path = notebook_of(release, lesson)
    with server(mock_model(path)) as (url, _):
        run_released(release, command("record", lesson, "--source", url, "--out", tmp_path))
    recording = tmp_path / f"{path.stem}.jsonl"
    recorded = replies_from("live", recording)
    assert recorded

    replay = tmp_path / "replay.jsonl"
    notebook = execute(path, {**os.environ, "AGENTLAB_SOURCE": str(recording), "AGENTLAB_RECORD": str(replay)})
    assert errors_in(notebook) == []
    if lesson == "06":
        del recorded[5:9]  # these follow the learner's buttons, so the notebook asks `lab.unrecorded` for them
    assert replies_from("recorded", replay) == recorded


READ_A_FILE = """
import sys
from agentlab import Agent, Workspace, connect, file_tools

link = connect(sys.argv[1])
tools = file_tools(Workspace(sys.argv[2]))[:1]
print(Agent(link.client, link.model, tools).run("Read a.txt").text)
link.trace.save(sys.argv[3])
"""


def test_a_released_recording_replays_past_bad_arguments(release, folder, tmp_path):
    """The release had another validator, with other words."""
    slips = [call("read_file", "t1", path=["a.txt", True]), call("read_file", "t2", file="a.txt", folder=".")]
    recording = tmp_path / "recording.jsonl"
    program = [sys.executable, "-c", READ_A_FILE]
    with server(in_turn(message(*slips), message("I give up."))) as (url, _):
        run_released(release, [*program, url, folder, recording])
    assert recording.read_text(encoding="utf-8").count("Bad arguments for read_file") >= 2
    done = run([*program, recording, folder, tmp_path / "replay.jsonl"], cwd=tmp_path)
    assert done.stdout.strip() == "I give up.", done.stdout + done.stderr


def test_a_released_session_resumes(release, folder):
    replies = in_turn(message(call("read_file", path="a.txt")), message("It counts to two, café."))
    with server(replies) as (url, seen):
        chat = command("chat", "--dir", folder, "--source", url)
        run_released(release, chat, "Read a.txt\nThank you.\n")
        _, last_request = seen[-1]
        done = run([*chat, "--resume"], "Go on.\n", cwd=folder, env={**os.environ, "PYTHONUTF8": "1"})
    assert done.returncode == 0, done.stderr
    assert "Resumed with 6 messages" in done.stdout
    _, resumed = seen[-1]
    assert len(resumed["messages"]) == 7
    assert resumed["messages"][:5] == last_request["messages"]
    assert valid(resumed["messages"])


def test_released_trials_are_not_asked_again(release, tmp_path):
    tools = tmp_path / "tools.json"
    tools.write_text(json.dumps([{"name": "refund", "description": "Give money back."}]), encoding="utf-8")
    cases = tmp_path / "cases.csv"
    cases.write_text("prompt,tool\nI paid twice,refund\nHello,none\n", encoding="utf-8")

    def answer(body):
        if "twice" in json.dumps(body["messages"]):
            return message(call("refund"))
        return message("Hello.")

    with server(answer) as (url, seen):
        compare = command("compare", tools, "--cases", cases, "--source", url, "--repeats", 2, "--fail-under", 1)
        run_released(release, compare)
        assert len(seen) == 4
        done = run(compare, cwd=tmp_path, env={**os.environ, "PYTHONUTF8": "1"})
    assert done.returncode == 0, done.stdout + done.stderr  # so every stored pick was read, and was right
    assert len(seen) == 4


def what_breaks(thing, old_parameters):
    """Why a call that suited the old parameters would now fail, or None."""
    try:
        signature = inspect.signature(thing)
    except ValueError:
        if old_parameters:
            return "it has lost its parameters"
        return None
    in_order = []
    unnamed = []
    by_name = {}
    required = {}
    for name, kind, is_required in old_parameters:
        if kind.startswith("VAR_"):
            if kind not in [parameter.kind.name for parameter in signature.parameters.values()]:
                return f"it no longer takes *{name}"
            continue
        if kind != "KEYWORD_ONLY":
            in_order.append(name)
        if kind == "POSITIONAL_ONLY":
            unnamed.append(name)
            continue
        by_name[name] = name
        if is_required:
            required[name] = name
    try:
        signature.bind(*unnamed, **by_name)
        signature.bind(*unnamed, **required)
        bound = signature.bind_partial(*in_order)
    except TypeError as error:
        return str(error)
    if list(bound.arguments) != in_order:
        return f"its parameters no longer begin with {in_order}"
    return None


def test_released_functions_and_classes_take_their_old_arguments(release):
    lines = run_released(release, [sys.executable, "-c", LIST_SIGNATURES]).splitlines()
    assert len(lines) > 200
    broken = {}
    for module, name, parameters in map(json.loads, lines):
        if f"{module}.{name}" in INTERNAL:
            continue
        thing = getattr(import_module(module), name, None)
        if thing is None:
            broken[f"{module}.{name}"] = "it is gone"
        elif problem := what_breaks(thing, parameters):
            broken[f"{module}.{name}"] = problem
    assert broken == {}


@pytest.mark.parametrize(
    ("new", "breaks"),
    [
        (lambda a, b=1, c=2: None, False),
        (lambda a, renamed=1: None, True),
        (lambda a, b: None, True),
        (lambda b=1, a=0: None, True),
        (lambda a, *, b=1: None, True),
        (lambda a, b=1, *, c: None, True),
    ],
)
def test_a_changed_signature_is_noticed(new, breaks):
    old = [("a", "POSITIONAL_OR_KEYWORD", True), ("b", "POSITIONAL_OR_KEYWORD", False)]
    assert bool(what_breaks(new, old)) == breaks
