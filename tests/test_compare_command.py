import json
import signal
import subprocess
import threading
from argparse import Namespace
from pathlib import Path

import pytest

from agentlab.cli import main
from agentlab.commands import compare
from agentlab.experiments.report import Report
from tests.helpers import call, command, message, server


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old.json").write_text(json.dumps([{"name": "look"}]), "utf-8")
    Path("new.json").write_text(json.dumps([{"name": "find"}]), "utf-8")
    Path("cases.csv").write_text("prompt,tool\n" + "".join(f"p{i},look\n" for i in range(8)), "utf-8")


def first_tool(body):
    return message(call(body["tools"][0]["name"]))


def compared(answer, *flags):
    """The exit status, and the requests that were sent."""
    with server(answer) as (url, seen):
        status = main(["compare", *flags, "--cases", "cases.csv", "--source", url])
    return status, [body for _, body in seen]


@pytest.mark.parametrize(("lost", "status"), [(2, 0), (8, 1)])
def test_fail_if_worse_needs_a_verdict_and_looks_at_every_variant(lost, status):
    def answer(body):
        if body["model"] == "weak" and int(body["messages"][0]["content"][1:]) < lost:
            return message("No.")
        return first_tool(body)

    models = ["--model", "base", "--model", "weak", "--model", "fine"]
    assert compared(answer, "old.json", *models, "--fail-if-worse", "--out", "r.json")[0] == status
    assert Report.load("r.json").accuracy == {"base": 1, "weak": 1 - lost / 8, "fine": 1}
    assert compared(answer, "old.json", *models)[0] == 0


def test_a_renamed_tool_is_matched():
    assert compared(first_tool, "old.json", "new.json", "--fail-if-worse")[0] == 1
    assert compared(first_tool, "old.json", "new.json", "--fail-if-worse", "--same-as", "find=look")[0] == 0


def test_system_prompts_are_compared_and_name_their_variants():
    Path("terse.txt").write_bytes("Be brief.\r\nÇa va.\r\n".encode("utf-16"))
    flags = ["--system", "", "--system-file", "terse.txt", "--call-within", "50", "--out", "r.json", "--out", "r.html"]
    status, bodies = compared(first_tool, "old.json", "new.json", *flags)
    names = ["old + no system prompt", "old + terse", "new + no system prompt", "new + terse"]
    assert status == 0 and Report.load("r.json").variants == names
    assert [body["system"][0]["text"] for body in bodies if "system" in body] == ["Be brief.\nÇa va."] * 16
    assert {body["max_tokens"] for body in bodies} == {50}
    page = Path("r.html").read_text("utf-8")
    assert page.startswith("<!doctype html>") and all(f"Every trial of {name}" in page for name in names)


@pytest.mark.parametrize("orders", [1, 2])
def test_orders(orders):
    Path("old.json").write_text(json.dumps([{"name": "look"}, {"name": "other"}]), "utf-8")
    _, bodies = compared(first_tool, "old.json", "--orders", str(orders), "--repeats", "2")
    assert len({body["tools"][0]["name"] for body in bodies}) == orders


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--fail-if-worse"], "needs a baseline"),
        (["--same-as", "look"], "NEW=OLD"),
        (["--same-as", "fnd=look"], "no file has a tool called 'fnd'"),
        (["new.json", "--same-as", "find=look", "--same-as", "look=find"], "Point both at one name"),
        (["--picker", "embedding", "--system", "Hi"], "need a model"),
        (["--out", "r.txt"], ".html"),
        (["--system-file", "s.html", "--out", "s.html"], "is an input"),
        (["--orders", "0"], "one order"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_sent(flags, said, capsys):
    assert compared(first_tool, "old.json", *flags) == (2, [])
    assert said in capsys.readouterr().err


def test_a_namespace_without_the_newer_options_still_works():
    options = dict(picker=None, repeats=1, seed=0, workers=4, fail_under=1, out=[])
    with server(first_tool) as (url, seen):
        args = Namespace(tools=[Path("old.json")], cases=Path("cases.csv"), source=url, model="one", **options)
        assert compare.main(args) == 0
    assert {body["model"] for _, body in seen} == {"one"}


def test_one_ctrl_c_ends_a_run_on_a_stalled_server(posix):
    arrived = threading.Event()
    over = threading.Event()

    def stall(body):
        arrived.set()
        over.wait(120)
        return first_tool(body)

    def hear_ctrl_c():  # a test run in the background ignores it, and so would its child
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with server(stall) as (url, _):
        argv = command("compare", "old.json", "--cases", "cases.csv", "--source", url)
        with subprocess.Popen(argv, stderr=subprocess.DEVNULL, preexec_fn=hear_ctrl_c) as process:
            try:
                assert arrived.wait(60)
                process.send_signal(signal.SIGINT)
                assert process.wait(30) == 130
            finally:
                over.set()
                process.kill()
