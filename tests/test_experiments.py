import csv
import json
import math
import subprocess
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy

import agentlab
from agentlab import compare, connect, model_picker, stats
from agentlab.cli import main
from agentlab.course import zoo
from agentlab.experiments.files import load_cases, load_tools
from agentlab.experiments.report import Report
from agentlab.views import comparison
from agentlab.wire import sse
from tests.helpers import ROOT, call, command, message, mocked, run, server

TOOLS = [{"name": name, "input_schema": {"type": "object", "required": ["x"]}} for name in "abc"]


@given(st.integers(0, 60), st.integers(0, 60), st.integers(1, 60))
def test_the_statistics_agree_with_scipy(better, worse, same):
    n = better + worse + same
    interval = scipy.binomtest(better, n).proportion_ci(method="wilson")
    assert stats.wilson([1] * better + [0] * (n - better)) == pytest.approx(tuple(interval), abs=1e-9)
    found = stats.paired([1] * better + [-1] * worse + [0] * same)
    assert found.p == pytest.approx(scipy.binomtest(better, better + worse).pvalue if better + worse else 1)
    up, down = (better + 1) / (n + 2), (worse + 1) / (n + 2)
    low, high = scipy.norm.interval(0.95, up - down, math.sqrt((up + down - (up - down) ** 2) / (n + 2)))
    assert (found.low, found.high) == pytest.approx((max(-1, low), min(1, high)))


def test_repeats_are_not_more_prompts():
    def first_described(tools, prompt):
        return next((tool["name"] for tool in tools if tool["description"]), None)

    variants = {"old": TOOLS, "new": [{**TOOLS[0], "description": "x"}]}
    once, often = (
        compare(variants, [("p", "a"), ("q", "a"), ("r", None)], first_described, repeats=n) for n in (1, 50)
    )
    assert often.accuracy == {"old": 1 / 3, "new": 2 / 3} and once.interval == often.interval
    assert often.difference("old", "new").verdict == "cannot tell"
    assert often.flipped("old", "new") == {"p": 1, "q": 1, "r": -1} and often.confusion("new")[None, "a"] == 50


def test_order_is_shuffled_by_seed_and_alike_for_all_variants():
    def orders(seed):
        report = compare(
            {"x": TOOLS, "y": TOOLS[::-1]}, [(f"p{i}", "a") for i in range(20)], lambda t, _: t[0]["name"], seed=seed
        )
        assert not report.flipped("x", "y")
        return [trial.picked for trial in report.trials]

    assert orders(1) == orders(1) != orders(2) and set(orders(1)) == set("abc")


GARDEN = {  # model-written and model-labelled, and used nowhere else
    "t1": ("Water the plants with the sprinklers.", ["The lawn is parched", "Give the tomatoes a drink"]),
    "t2": ("Forecast rain, wind and temperature.", ["Will it freeze tonight?", "Do I need an umbrella?"]),
    "t3": ("Identify an insect or pest.", ["What is this green bug?", "Caterpillars are all over it"]),
    "t4": ("Open or lock the gate.", ["Let the courier in through the side door", "Bolt the entrance"]),
    "t5": ("Turn the outdoor lamps on or off.", ["It is too dark on the patio", "Dim the lights"]),
    "t6": ("Play music on the speakers.", ["Put some jazz on", "Next song"]),
}


def test_good_descriptions_beat_vague_ones_and_equal_ones_cannot_be_told_apart(embedding):
    good = [{"name": name, "description": words} for name, (words, _) in GARDEN.items()]
    vague = [{**tool, "description": "A garden utility."} for tool in good]
    cases = [(prompt, name) for name, (_, prompts) in GARDEN.items() for prompt in prompts]
    report = compare({"vague": vague, "good": good, "again": good}, cases, embedding)
    assert report.difference("vague", "good").verdict == "better"
    assert report.difference("good", "again").verdict == "cannot tell"
    assert "not Claude" in repr(report) and "not Claude" in report._repr_html_()


def test_without_the_download_the_lesson_goes_on(tmp_path, monkeypatch, capsys):
    def offline(*_, **__):
        raise OSError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    monkeypatch.chdir(tmp_path)
    picker = agentlab.lesson("descriptions").picker()
    assert "doctor --download" in capsys.readouterr().out
    assert "shared-words proxy" in repr(compare({"sharp": zoo.tools("sharp")}, zoo.cases("test"), picker))


def test_the_zoo():
    practice, test = zoo.cases("practice"), zoo.cases("test")
    assert len(zoo.tools("sharp")) == 40 and len(dict(practice + test)) == 176
    assert {tool for _, tool in practice} == {tool for _, tool in test} == {*zoo.FAMILY, None}


def test_model_picker_keeps_failures_apart_from_wrong_picks(no_waits, capsys):
    answers = {"right": message(call("a", x=1), call("b", "t2")), "unfit": message(call("a")), "none": message("Hi")}
    answers["cut"] = message(call("a"), stop="max_tokens")
    bodies = []

    def answer(body):
        bodies.append(body)
        return answers.get(body["messages"][0]["content"]) or sse.error_response(429, "rate_limit_error", "Later.")

    picker, cases = model_picker(mocked(answer), "claude-haiku-5-5"), [(p, "a") for p in [*answers, "busy"]]
    report = compare({"v": TOOLS}, cases, picker)
    assert (report.accuracy, report.failed) == ({"v": 2 / 3}, {"v": 2}) and "Estimated" in capsys.readouterr().err
    assert [trial.arguments_fit for trial in report.trials[:3]] == [True, False, None]
    assert not any("tool_choice" in body for body in bodies)
    bodies.clear()
    answers["busy"] = answers["cut"] = answers["right"]
    assert compare({"v": TOOLS}, cases, picker).accuracy == {"v": 4 / 5} and len(bodies) == 2


def test_model_picker_refuses_the_stand_in():
    with pytest.raises(ValueError, match="live model"):
        model_picker(connect().client, "m")


def test_model_picker_on_a_real_model(real_model, tools):
    link = connect(real_model)
    cases = [("Read the file notes.txt", "read_file"), ("List the folder src", "list_files")]
    report = compare({"v": tools[:2]}, cases, model_picker(link.client, link.model, workers=1))
    assert report.failed == {"v": 0} and report.accuracy["v"] > 0 and any(t.arguments_fit for t in report.trials)


@pytest.fixture
def files(tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps(TOOLS), encoding="utf-8")
    (tmp_path / "cases.csv").write_text("prompt,tool\n" + "".join(f"p{i},{'ab'[i % 2]}\n" for i in range(10)), "utf-8")
    return [tmp_path / "tools.json", "--cases", tmp_path / "cases.csv"]


def test_a_killed_run_resumes_without_paying_twice(files):
    killed, answered = threading.Event(), []

    def answer(body):
        if len(answered) == 4 and not killed.is_set():
            killed.wait(60)
        else:
            answered.append(body["messages"][0]["content"])
        return message(call("a", x=1))

    with server(answer) as (url, seen):
        argv = command("compare", *files, "--source", url, "--workers", 1)
        with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as first:
            while len(seen) < 5 and first.poll() is None:
                time.sleep(0.05)
            first.kill()
        killed.set()
        assert "50%" in run(argv).stdout
        assert [main([*argv[3:], "--fail-under", share]) for share in ("0.5", "0.6", "80")] == [0, 1, 2]
    assert sorted(answered) == [f"p{i}" for i in range(10)]


def test_concurrency_is_bounded():
    together, threads = threading.Barrier(3, timeout=30), set()

    def answer(body):
        threads.add(body["messages"][0]["content"])
        together.wait()
        flying.append(len(threads))
        together.wait()
        threads.discard(body["messages"][0]["content"])
        return message("Hi")

    flying = []
    compare({"v": TOOLS}, [(f"p{i}", None) for i in range(9)], model_picker(mocked(answer), "m", workers=3))
    assert flying == [3] * 9


def test_exports_keep_text_as_text(tmp_path):
    prompts = ["=1+1", "<script>\x1b", 'é, "q"\nline']
    report = compare({"@a": TOOLS[1:], "b": TOOLS}, [(p, "a") for p in prompts], lambda t, _: min(x["name"] for x in t))
    report.to_csv(tmp_path / "r.csv")
    report.to_json(tmp_path / "r.json")
    with open(tmp_path / "r.csv", encoding="utf-8-sig", newline="") as file:
        rows = [(row["variant"], row["prompt"]) for row in csv.DictReader(file)]
    assert rows[::2] == [("'@a", prompt) for prompt in ["'=1+1", *prompts[1:]]]
    assert Report.load(tmp_path / "r.json").trials == report.trials
    assert "&lt;script" in report._repr_html_() and "<script" not in report._repr_html_() and "\x1b" not in repr(report)


def test_version_1_results_still_open(tmp_path):
    assert Report.load(ROOT / "tests/data/report-v1.json").accuracy == {"v": 1.0}
    (tmp_path / "t.jsonl").write_bytes((ROOT / "tests/data/trials-v1.jsonl").read_bytes())
    picker = model_picker(mocked(lambda _: message("No call.")), "m", store=tmp_path / "t.jsonl")
    assert compare({"v": TOOLS}, [("p", "a")], picker).accuracy == {"v": 1.0}


@pytest.mark.parametrize(
    "data",
    [
        'prompt,tool\n"Café, please",a\nHi,none\n'.encode(),
        "\ufeffsep=;\r\nOur cases;;\r\n;;\r\nExpected tool;Prompt ;\r\nA ;Café, please;\r\n;Hi;\r\n;;\r\n".encode(),
        "prompt\ttool\rCafé, please\ta\rHi\t\r".encode("utf-16"),
        'id,prompt,tool\n1,"Café, please",a\n2,Hi,-'.encode("cp1252"),
    ],
)
def test_cases_as_spreadsheets_save_them(tmp_path, data):
    (tmp_path / "c.csv").write_bytes(data)
    assert load_cases(tmp_path / "c.csv", ["a"]) == [("Café, please", "a"), ("Hi", None)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("prompt,tool\nx,read\n\ny,reed", "row 4: there is no tool called 'reed'. Did you mean read"),
        ("prompt,tool\nx, y,read", "row 2: there are more cells"),
        ("prompt,tool\nx,read\nx,none", "row 3: row 2"),
        ('prompt,tool\n"x,read\ny,read', "row 2: a quote is not closed"),
        ("prompt,tool\nx", "row 2: a column is missing"),
        ('tool,prompt\nread,ok\nread,"x\nread,y\n', "row 3: a quote is not closed"),
        ('prompt,tool\n"x,read\ny,read\n"z, too",read', "row 2: a quote is not closed"),
        ('prompt,tool\n"x,read\ny,read\nA nail of 5",read', "row 2: a quote seems not"),
        ('prompt,tool\n"x, please,read\nA nail of 5",read', "row 2: a quote seems not"),
        ('tool;prompt\nread;"x\nread;A nail of 5"', "row 2: a quote seems not"),
        pytest.param('prompt,tool\n"x,read\n' + "y,read\n" * 30_000, "row 2: a quote is not closed", id="huge"),
        ('"prompt,tool\nx,read', "row 1: a quote is not closed"),
        ("prompt,tool\nx,read|reed", "row 2: there is no tool called 'reed'"),
        ("prompt,tool\nx,read|", "row 2: .* lacks a name"),
        ("prompt,tool,arguments\nx,read,{“a”: 1}", "row 2: .*curly quotes"),
        ("prompt,tool,arguments\nx,read,[1]", "row 2: the arguments are not a JSON object"),
        ('prompt,tool,arguments\nx,read,{"a": NaN}', "row 2: the arguments are not JSON"),
        ('prompt,tool,arguments\nx,read,{"a": "C:\\Users"}', "row 2: .*backslash"),
        ('prompt,tool,arguments\nx,none,{"a": 1}', "row 2: there are arguments, but no tool"),
        ('prompt,tool,arguments\nx,read,{"a": 1}\nx,read,{"a": true}', "row 3: row 2"),
        ("x,read", "header"),
    ],
)
def test_a_bad_case_is_an_error_that_gives_the_row(tmp_path, text, said):
    (tmp_path / "c.csv").write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=said):
        load_cases(tmp_path / "c.csv", ["read"])


def test_tools_from_an_mcp_reply(tmp_path):
    listed = {"jsonrpc": "2.0", "result": {"tools": [{"name": "a", "title": "A", "inputSchema": {"type": "object"}}]}}
    (tmp_path / "t.json").write_text(json.dumps(listed), encoding="utf-8-sig")
    assert load_tools(tmp_path / "t.json") == [{"name": "a", "description": "", "input_schema": {"type": "object"}}]


def test_a_verdict_that_the_interval_seems_to_contradict_is_explained():
    five, six = (stats.paired([1] * gains + [0] * (16 - gains)) for gains in (5, 6))
    assert five.low > 0 and five.verdict == "cannot tell" and "approximate" in str(five)
    assert six.verdict == "better" and "approximate" not in str(six)


NEW_COLUMNS = [("Hi,\nyou", ("a", "b"), {"x": "é “q”", "y": [1, 2]}), ("Or not", ("a", None)), ("Plain", "b")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_several_tools_and_arguments_as_spreadsheets_save_them(tmp_path, delimiter, encoding):
    arguments = json.dumps(NEW_COLUMNS[0][2], ensure_ascii=False)
    rows = [["Prompt", "Tool", "Arguments"], ["Hi,\nyou", "A | b", arguments], ["Or not", "a|None", ""], ["Plain", "b"]]
    with open(tmp_path / "c.csv", "w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    assert load_cases(str(tmp_path / "c.csv"), "ab") == NEW_COLUMNS


@pytest.mark.parametrize(
    ("text", "case"),
    [
        ("prompt|tool\np|a|b", ("p", ("a", "b"))),
        ("tool|prompt\na|b|p", ("p", ("a", "b"))),
        ("tool|prompt\na|b", ("b", "a")),
        ("prompt|tool|arguments\np|a|b", ("p", ("a", "b"))),
        ("prompt|tool|arguments\np|a|none", ("p", "a")),
        ('prompt|tool|arguments\np|a|b|{"x": 1, "y": 2}', ("p", ("a", "b"), {"x": 1, "y": 2})),
        ('prompt, tool\n"p, ""q"" r"  , a', ('p, "q" r', "a")),
    ],
)
def test_cases_as_people_type_them(tmp_path, text, case):
    (tmp_path / "c.csv").write_text(text, encoding="utf-8")
    assert load_cases(tmp_path / "c.csv", ["a", "b"]) == [case]


def test_both_of_openais_shapes_keep_their_schemas(tmp_path):
    schema = TOOLS[0]["input_schema"]
    chat = {"type": "function", "function": {"name": "a", "parameters": schema}}
    responses = {"type": "function", "name": "b", "parameters": schema}
    (tmp_path / "t.json").write_text(json.dumps({"tools": [chat, responses], "nextCursor": None}), encoding="utf-16")
    assert load_tools(str(tmp_path / "t.json")) == [{**tool, "description": ""} for tool in TOOLS[:2]]


@pytest.mark.parametrize("page", [{"result": {"tools": TOOLS, "nextCursor": "2"}}, {"data": TOOLS, "has_more": True}])
def test_one_page_of_tools_is_refused(tmp_path, page):
    (tmp_path / "t.json").write_text(json.dumps(page), encoding="utf-8")
    with pytest.raises(ValueError, match=r"one page.*agentlab tools"):
        load_tools(tmp_path / "t.json")


def test_every_form_of_a_report_tells_the_misses_apart(tmp_path):
    answers = {"right": call("a", x=1), "wrong arguments": call("a", x="<i>é"), "wrong tool": call("b", x=1)}
    answers |= {"no call": "Hi", "ill-fitting arguments": call("c")}
    kinds = list(answers)
    picker = model_picker(mocked(lambda body: message(answers[kinds[int(body["messages"][0]["content"])]])), "m")
    cases = [(str(i), "a", {"x": 1}) for i in range(4)] + [("4", "b|c")]
    report = compare({"v": TOOLS}, cases, picker)
    report.to_csv(tmp_path / "r.csv")
    report.to_html(tmp_path / "r.html")
    with open(tmp_path / "r.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["outcome"] for row in rows] == kinds and json.loads(rows[1]["arguments"]) == {"x": "<i>é"}
    assert 'wrong arguments: 1\n    wanted a {"x": 1}\n    sent   a {"x": "<i>é"}' in repr(report)
    for html in (report._repr_html_(), (tmp_path / "r.html").read_text("utf-8"), comparison.misses(report, "v")):
        assert all(kind in html for kind in kinds) and "&lt;i&gt;é" in html and "<i>" not in html
    assert "not scored" not in repr(report)


def test_a_picker_that_cannot_see_arguments_says_so(tmp_path):
    report = compare({"v": TOOLS}, [("p", "b|a", {"x": 1})], lambda *_: "a")
    report.to_csv(tmp_path / "r.csv")
    for form in (repr(report), report._repr_html_(), (tmp_path / "r.csv").read_text("utf-8")):
        assert "not scored" in form
    assert comparison.misses(report, "v") == ""


def test_nothing_is_cut_without_saying_so(tmp_path):
    names = [f"{'a_very_long_name_' * 4}{i}" for i in range(13)]
    report = compare({"v": [{"name": name} for name in names]}, [(n, n) for n in names], lambda *_: (names[0], {}))
    assert "and 4 more" in repr(report.heat_map("v")) and "and 2 more" in repr(report)
    assert "overflow:hidden" not in report.heat_map("v").html
    assert all(f">{name}<" in comparison.page(report) for name in names)


def test_version_2_results_still_open():
    report = Report.load(ROOT / "tests/data/report-v2.json")
    assert [trial.outcome for trial in report.trials] == ["right", "wrong arguments"]
    assert report.trials[1].arguments == {"x": 1}


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("]", "", "is damaged"),
        ('"trials"', '"other"', "needs a list of `trials`"),
        ('"repeat": 0,', "", "trial 1 has no `repeat`"),
        ('"repeat": 0', '"repeat": "0"', "trial 1 cannot have '0' as its `repeat`"),
    ],
)
def test_a_damaged_report_is_a_clear_error(tmp_path, old, new, said):
    text = (ROOT / "tests/data/report-v2.json").read_text("utf-8")
    (tmp_path / "r.json").write_text(text.replace(old, new), "utf-8")
    with pytest.raises(ValueError, match=said):
        Report.load(tmp_path / "r.json")
