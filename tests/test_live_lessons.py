"""Lessons on sources that do not follow the script. `agentlab record` fails if any cell raises."""

import itertools
import os

import nbformat
import pytest

from agentlab import Trace
from agentlab.cli import main
from agentlab.commands.record import execute
from agentlab.wire import rules, sse
from tests.helpers import ROOT, call, message, server
from tests.test_lessons import each_lesson

pytestmark = pytest.mark.usefixtures("warm_kernels")


def odd_model(manner):
    ids = itertools.count()

    def answer(body):
        try:
            rules.check(body)
        except rules.Invalid as error:
            return sse.error_response(400, "invalid_request_error", str(error))
        calls = []
        if manner != "no calls" and isinstance(body["messages"][-1]["content"], str):
            for tool in [t for t in body.get("tools", []) if t["name"] != "delegate"][
                :: 1 if manner == "many calls" else 99
            ]:
                arguments = dict.fromkeys(tool["input_schema"].get("required", []), "odd")
                calls += [call(tool["name"], f"odd_{next(ids)}", **arguments) for _ in range(2)]
        thinking = {"type": "thinking", "thinking": "Hm <b>.", "signature": rules.sign(body, "Hm <b>.")}
        opening = [thinking, {"type": "redacted_thinking", "data": "x"}] if manner == "thinking first" else []
        return message(*opening, *calls[:1], "Something else entirely.", *calls[1:], model="odd-model")

    return answer


def texts(notebook, tag=None):
    cells = [cell for cell in notebook.cells if tag in [None, *cell.metadata.get("tags", [])]]
    return [out.get("data", {}).get("text/plain", "") for cell in cells for out in cell.get("outputs", [])]


@each_lesson
@pytest.mark.parametrize("manner", ["no calls", "many calls", "thinking first"])
def test_no_cell_crashes_and_no_check_changes(path, manner, tmp_path):
    with server(odd_model(manner)) as (url, _):
        env = {**os.environ, "AGENTLAB_SOURCE": url, "AGENTLAB_RECORD": str(tmp_path / "r.jsonl")}
        live = execute(path, env)
    assert texts(live, "exercise") == texts(nbformat.read(path, 4), "exercise")
    if manner == "many calls" and any(r.get("source") == "live" for r in Trace.load(tmp_path / "r.jsonl").records):
        replayed = execute(path, {**os.environ, "AGENTLAB_SOURCE": str(tmp_path / "r.jsonl")})
        assert "Source: recorded: odd-model, 20" in texts(replayed)[0]


def test_a_real_model_is_recorded_once_and_replayed(real_model, tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTLAB_SERVER_KEY", "made-up-secret")
    assert main(["record", "03", "--source", real_model, "--out", str(tmp_path)]) == 0
    recording = tmp_path / "03_read_file.jsonl"
    assert b"made-up-secret" not in recording.read_bytes()
    messages = [record["message"] for record in Trace.load(recording).records if record["kind"] == "response"]
    said = [block["text"].strip() for reply in messages for block in reply["content"] if block["type"] == "text"]
    replayed = "\n".join(
        texts(execute(ROOT / "notebooks/03_read_file.ipynb", {**os.environ, "AGENTLAB_SOURCE": str(tmp_path)}))
    )
    assert said and all(text in replayed for text in said) and "[recorded: " in replayed and "[live" not in replayed


def test_one_cap_covers_all_the_lessons_of_a_recording(tmp_path, capsys):
    with server(lambda _: message("Dear.", tokens=100_000)) as (url, seen):
        assert main(["record", "03", "04", "--source", url, "--out", str(tmp_path), "--dollars", "0.035"]) == 1
    assert len(seen) == 4 and "cap" in capsys.readouterr().out
    assert sorted(file.name for file in tmp_path.iterdir()) == ["03_read_file.jsonl", "04_list_files.failed"]
