"""`agentlab run` in a script, and what both it and `chat` send."""

import io
import json
import sys

import pytest
from rich.console import Console

from agentlab.cli import main
from agentlab.commands.instructions import MOST_CHARACTERS
from agentlab.views.terminal import Terminal
from agentlab.wire import sse
from tests.helpers import EDIT, call, in_turn, message, run, server
from tests.terminal import cli as cli

WORDS = "Écrivez en français.\nUse tabs."


@pytest.fixture
def sent(cli):
    """Run a command against a mock. Returns its first request, and its output."""

    def invoke(*arguments):
        with server(in_turn()) as (url, seen):
            status, said = cli(*arguments, "--source", url, typed="Hi\n")
        assert status == 0, said
        return seen[0][1], said

    return invoke


@pytest.fixture
def reported(folder, monkeypatch, capsys):
    """Run with --json. Returns the status, all of standard output as JSON, and standard error."""

    def invoke(*arguments, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin), encoding="cp1252"))
        try:
            status = main(["run", "--json", "--dir", str(folder), *arguments])
        except SystemExit as leaving:
            status = leaving.code
        out, err = capsys.readouterr()
        return status, json.loads(out), err

    return invoke


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["chat", "run"])
def test_agents_md_is_read_however_it_was_saved(sent, folder, name, encoding):
    (folder / "AGENTS.md").write_bytes(WORDS.replace("\n", "\r\n").encode(encoding))
    request, said = sent(name)
    assert request["system"].endswith("\n\n" + WORDS) and "Read AGENTS.md." in said


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_agents_md_is_cut_and_both_are_told(sent, folder, encoding):
    (folder / "AGENTS.md").write_bytes(("語" * 200_000).encode(encoding))
    request, said = sent("run")
    assert request["system"].count("語") == MOST_CHARACTERS and "goes on" in request["system"]
    assert "first 20,000 characters" in said


@pytest.mark.parametrize("target", ["../outside.md", ".env", "missing", "."])
def test_agents_md_is_no_way_round_the_workspace(sent, folder, posix, target):
    (folder / "../outside.md").write_bytes(b"private")
    (folder / ".env").write_bytes(b"private")
    (folder / "AGENTS.md").symlink_to(target)
    request, said = sent("run")
    assert "private" not in json.dumps(request) and "Did not read AGENTS.md" in said


def test_agents_md_may_be_a_link_inside_and_obeys_the_read_list(sent, folder, posix):
    assert "AGENTS.md" not in sent("run")[1]
    (folder / "AGENTS.md").symlink_to("a.txt")
    assert sent("run")[0]["system"].endswith("one\ntwo")
    request, said = sent("run", "--read", "/src/")
    assert "one\ntwo" not in request["system"] and "not on the list" in said


@pytest.mark.parametrize("name", ["chat", "run"])
def test_effort_is_sent_only_when_asked_for(sent, name):
    assert "output_config" not in sent(name)[0]
    assert sent(name, "--effort", "low")[0]["output_config"] == {"effort": "low"}


@pytest.mark.parametrize(("arguments", "encoding"), [([], "utf-8"), (["-"], "utf-8-sig"), ([], "utf-16")])
def test_a_prompt_comes_whole_from_standard_input(reported, arguments, encoding):
    with server(in_turn()) as (url, seen):
        status, report, _ = reported("--source", url, *arguments, stdin=f"{WORDS}\r\n".encode(encoding))
    assert (status, report["text"], report["steps"], report["tokens"]) == (0, "ok", 1, 15)
    assert seen[0][1]["messages"] == [{"role": "user", "content": WORDS}]


def test_json_keeps_questions_off_standard_output_and_the_session_resumes(reported, cli):
    status, report, err = reported(EDIT, stdin=b"y\n")
    assert (status, report["stop"]) == (0, "done") and "Allow edit_file?" in err
    assert "scripted stand-in" in report["source"]
    said = cli("chat", "--resume")[1]
    assert "Resumed with 4 messages" in said and report["session"] in said


@pytest.mark.parametrize(
    ("arguments", "status", "stop", "why"),
    [
        (["read a.txt", "--steps", "1"], 1, "steps", "1"),
        (["Hi", "--steps", "many"], 2, "error", "--steps"),
        (["Hi", "--dir", "nowhere"], 2, "error", "no folder"),
        ([], 2, "error", "blank"),
    ],
)
def test_json_reports_a_failure_with_the_same_fields(reported, arguments, status, stop, why):
    got, report, _ = reported(*arguments)
    assert (got, report["stop"]) == (status, stop) and why in report["detail"]
    assert report.keys() == reported("list")[1].keys()


def test_json_counts_what_was_spent_before_an_error(reported):
    with server(in_turn(message(call("list_files")), sse.error_response(401, "error", "No."))) as (url, _):
        status, report, _ = reported("Hi", "--source", url)
    assert (status, report["stop"], report["tokens"]) == (2, "error", 15) and report["session"]


def test_json_reports_ctrl_c(reported, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("builtins.input", interrupt)
    status, report, _ = reported(EDIT)
    assert (status, report["stop"]) == (130, "interrupted")


def test_a_job_is_done_where_no_session_can_be_kept(reported, folder, monkeypatch):
    monkeypatch.setenv("AGENTLAB_HOME", str(folder / "a.txt"))
    status, report, err = reported("list")
    assert (status, report["session"]) == (0, None) and "NOT saved" in err


def test_the_terminal_ignores_a_kind_that_it_does_not_know():
    out = io.StringIO()
    Terminal(Console(file=out))({"kind": "from a later release"})
    assert out.getvalue() == ""


def test_help_does_not_import_the_sdk():
    done = run([sys.executable, "-X", "importtime", "-m", "agentlab", "--help"])
    assert done.returncode == 0 and "agentlab.cli" in done.stderr and "anthropic" not in done.stderr
