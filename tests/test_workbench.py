import json

import pytest

from agentlab import Workbench
from agentlab.experiments.files import load_tools
from tests.helpers import ROOT

ADDRESS = {"type": "object", "properties": {"town": {"type": "string"}}}
SCHEMA = {"type": "object", "properties": {"to": ADDRESS, "text": {"type": "string", "description": "Words."}}}
TOOLS = [{"name": "post", "description": "", "input_schema": SCHEMA}, {"name": "bake", "description": "Bake."}]
CASES = [("Send it", "post"), ("Make bread", "bake")]


def by_first_word(tools, prompt):
    return next((tool["name"] for tool in tools if prompt.split()[0] in tool["description"]), None)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_wording_of_tools_and_arguments_survives_a_restart_and_goes_to_compare(tmp_path):
    first = Workbench(TOOLS, CASES, by_first_word)
    first.editors[0].boxes[""].value = "Send a létter."
    first.editors[0].boxes["to.town"].value = "Where."
    first.editors[1].switch.value = False
    assert load_tools(tmp_path / "workbench.json") == first.tools
    Workbench([{"name": "other"}], [("x", None)], by_first_word).editors[0].boxes[""].value = "Another set."

    again = Workbench(TOOLS, CASES, by_first_word)
    again.save("mine.json")
    [post] = load_tools(tmp_path / "mine.json")
    assert post["description"] == "Send a létter." and post == first.tools[0]
    assert post["input_schema"]["properties"]["to"]["properties"]["town"]["description"] == "Where."
    assert "description" not in post["input_schema"]["properties"]["to"] and "description" not in ADDRESS["properties"]


def test_a_double_click_or_a_failed_run_hides_nothing():
    bench = Workbench(TOOLS, CASES, by_first_word)
    bench.editors[0].boxes[""].value = "Send."
    bench.go.click()
    bench.go.click()
    assert [report.accuracy for report in bench.runs] == [{"last": 0, "new": 0.5}]
    shown = bench.result.value
    bench.editors[1].boxes[""].value = "Make."
    bench.picker = lambda *_: 1 / 0
    bench.go.click()
    assert bench.result.value == shown and "division by zero" in bench.status.value
    bench.picker = by_first_word
    bench.go.click()
    assert bench.runs[-1].accuracy == {"last": 0.5, "new": 1} and "Run 1" in bench.result.value


def test_a_file_that_is_not_ours_is_named_and_backed_up(tmp_path):
    (tmp_path / "workbench.json").write_text(theirs := json.dumps(TOOLS), encoding="utf-8")
    bench = Workbench(TOOLS, CASES, by_first_word)
    assert "is not a version 1" in bench.status.value
    bench.editors[0].boxes[""].value = "Send."
    assert (tmp_path / "backups/workbench-1.json").read_text(encoding="utf-8") == theirs


def test_version_1_still_opens():
    bench = Workbench(TOOLS, CASES, by_first_word, ROOT / "tests/data/workbench-v1.json")
    assert [tool["description"] for tool in bench.tools] == ["Send."]
