"""Cases with arguments, variants that differ in more than words, and paying as little as can be."""

import itertools
import json
import threading

import pytest

from agentlab import Variant, compare, connect, model_picker
from agentlab.course import zoo
from agentlab.course.zoo.experiments import EXPERIMENTS
from agentlab.experiments.compare import Pick, spec
from agentlab.experiments.questions import shuffled
from agentlab.experiments.trials import Store, keys_for
from agentlab.wire import rules
from tests.benchmarks import bfcl
from tests.benchmarks.trials import input_cost
from tests.conftest import need
from tests.helpers import call, message, mocked, server

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}
TOOLS = [{"name": name, "input_schema": SCHEMA} for name in "abc"]


def prompt_of(body):
    return body["messages"][0]["content"]


def test_each_way_to_miss_is_told_apart():
    replies = {
        "right": (call("b", n=5.0, more=1), "a|b", {"n": 5}),
        "no call": ("Hm.", "a", {"n": 5}),
        "wrong tool": (call("c", n=5), ["a", "b"], {"n": 5}),
        "wrong arguments": (call("a", n=True), "a", {"n": 1}),
        "ill-fitting arguments": (call("a", n="five"), "a", None),
    }
    picker = model_picker(mocked(lambda body: message(replies[prompt_of(body)][0])), "m")
    report = compare({"v": TOOLS}, [(prompt, *case[1:]) for prompt, case in replies.items()], picker)
    assert [trial.outcome for trial in report.trials] == list(replies) and report.accuracy == {"v": 0.4}
    assert report.trials[0].arguments == {"n": 5.0, "more": 1}


def test_a_picker_that_sees_no_arguments_is_scored_on_the_name():
    [trial] = compare({"v": TOOLS}, [("p", "a|none", {"n": 1})], lambda *_: "a").trials
    assert trial.right and trial.arguments_right is None and trial.expected_arguments == '{"n": 1}'


def test_models_and_system_prompts_can_be_compared():
    def answer(body):
        told = "Use a." in json.dumps(body.get("system"))
        return message(call("a") if told and body["model"] == "big" else "Hm.")

    small, big = (model_picker(mocked(answer), name) for name in ("small", "big"))
    variants = {"small": TOOLS, "big": Variant(TOOLS, picker=big), "untold": Variant(TOOLS, "", big)}
    assert compare(variants, [("p", "a")], small, system="Use a.").accuracy == {"small": 0, "big": 1, "untold": 0}
    with pytest.raises(ValueError, match="only a model can read"):
        compare({"v": TOOLS}, [("p", "a")], lambda *_: "a", system="Use a.")


def test_names_that_the_api_refuses_are_mapped_there_and_back():
    names = ["mail.send", "mail_send", "mail/send", "é" * 200]

    def answer(body):
        rules.check(body)
        return message(call(next(tool["name"] for tool in body["tools"] if tool["description"] == prompt_of(body))))

    tools = [{"name": name, "description": f"p{i}"} for i, name in enumerate(names)]
    cases = [(f"p{i}", name) for i, name in enumerate(names)]
    assert compare({"v": tools}, cases, model_picker(mocked(answer), "m")).accuracy == {"v": 1}


def test_two_servers_on_one_host_are_kept_apart():
    with server(lambda _: message(call("a"))) as (url, seen):
        for path in ("/one", "/two", "/one"):
            compare({"v": TOOLS}, [("p", "a")], model_picker(connect(url + path).client, "m"))
    assert len(seen) == 2


def test_an_older_trial_is_used_unless_its_arguments_are_needed(tmp_path):
    asked = []
    picker = model_picker(mocked(lambda body: asked.append(1) or message(call("a", n=1))), "m", store=tmp_path / "t")
    [key] = keys_for([[picker.label, [shuffled([spec(tool) for tool in TOOLS], "0 0 p"), "p"]]])
    Store(tmp_path / "t").add(key, Pick("a", True))
    assert compare({"v": TOOLS}, [("p", "a")], picker).accuracy == {"v": 1} and not asked
    assert compare({"v": TOOLS}, [("p", "a", {"n": 2})], picker).accuracy == {"v": 0} and len(asked) == 1


def test_requests_that_start_alike_go_together_behind_one_that_warms_the_cache():
    lock, flying, log = threading.Lock(), [], []

    def answer(body):
        with lock:
            flying.append(prefix := json.dumps(body["tools"]))
            log.append((prefix, len(flying), prompt_of(body)))
        threading.Event().wait(0.002)
        flying.pop()
        return message("Hm.")

    variants = {name: zoo.tools(name) for name in ("vague", "sharp")}
    compare(variants, zoo.cases("test")[:24], model_picker(mocked(answer), "m"))
    groups = [list(group) for _, group in itertools.groupby(log, key=lambda entry: entry[0])]
    assert len(groups) == 8 and all(group[0][1] == group[1][1] == 1 for group in groups)
    orders = {(prompt, tuple(tool["name"] for tool in json.loads(prefix))) for prefix, _, prompt in log}
    assert len(orders) == 24  # so both variants had the same one for each prompt


def test_the_cache_saves_four_fifths_of_the_input():
    assert input_cost(cached=True) <= input_cost(cached=False) / 5


def published(accepted):
    if isinstance(accepted, list):
        return [published(item) for item in accepted]
    if not isinstance(accepted, dict):
        return accepted
    given = {name: [value for value in values if value != ""] for name, values in accepted.items()}
    return {name: published(values[0]) for name, values in given.items() if values}


@pytest.mark.parametrize("spoilt", [False, True])
def test_a_public_set_loads_and_its_published_answers_score_full_marks(spoilt):
    need(bfcl.FOLDER.is_dir(), "the BFCL cases in ../shared")
    tools, cases, answers = bfcl.load()
    by_request = {}
    for offered, (prompt, name, _), accepted in zip(tools, cases, answers, strict=True):
        arguments = published(accepted)
        if spoilt:
            arguments[next(iter(accepted))] = "something else"
        by_request[prompt, *sorted(tool["description"] for tool in offered)] = name.replace(".", "_"), arguments

    def answer(body):
        rules.check(body)
        name, arguments = by_request[prompt_of(body), *sorted(tool["description"] for tool in body["tools"])]
        return message({**call(name), "input": arguments})

    report = compare({"bfcl": tools}, cases, model_picker(mocked(answer), "m"))
    assert len(report.trials) == 200 and report.failed == {"bfcl": 0} and report.accuracy == {"bfcl": 1 - spoilt}


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_the_shipped_trials_are_of_todays_zoo(name):
    experiment = zoo.experiment(name)
    recorded, today = experiment.recorded(), experiment.run(lambda *_: None)
    asked = [[(t.variant, t.prompt, t.expected, t.tool_tokens) for t in report.trials] for report in (recorded, today)]
    assert asked[0] == asked[1] and not any(recorded.failed.values())
    assert recorded.picker.startswith("recorded: smollm3-3b (Q8_0), 20")
