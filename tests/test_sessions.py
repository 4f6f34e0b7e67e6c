"""Sessions and other stored work, under kills, second chats and full disks."""

import errno
import json
import signal
import subprocess
import threading
from contextlib import contextmanager

import pytest

from agentlab import Agent, Limits, ToolError, Trace, connect, delegate_tool, tool
from agentlab.commands import sessions
from agentlab.jsonl import appender, read_lines
from agentlab.trace import HEADER, request_bodies
from agentlab.views.inspector import export
from tests.helpers import ROOT, call, command, in_turn, message, mocked, run, server, valid
from tests.terminal import cli as cli


def test_a_session_resumes_after_a_kill_and_ctrl_c_ends_only_the_turn(folder, posix):
    waiting, release = threading.Event(), threading.Event()
    replies = in_turn(message(call("edit_file", path="a.txt", old_str="one", new_str="1")))

    def answer(body):
        if body["messages"][-1]["content"] == "Hang.":
            waiting.set()
            release.wait(60)
        return replies(body)

    with server(answer) as (url, seen):
        argv = command("chat", "--dir", folder, "--source", url)
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8", bufsize=1)
        with subprocess.Popen(argv, **pipes, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)) as chat:
            chat.stdin.write("Hang.\n")
            assert waiting.wait(60)
            chat.send_signal(signal.SIGINT)
            chat.stdin.write("Edit.\n")
            assert any("+1" in line for line in chat.stdout)  # it is now waiting for a yes
            chat.kill()
        release.set()
        assert run([*argv, "--resume"], "Go on.\n").returncode == 0
    history = seen[-1][1]["messages"]
    assert valid(history) and "Edit." in json.dumps(history) and "Not run" in json.dumps(history)
    assert (folder / "a.txt").read_bytes() == b"one\ntwo\n"


def test_a_torn_last_line_costs_only_that_line(cli, folder, tmp_path):
    cli("chat", typed="read a.txt\n")
    file = sessions.last_file(folder)
    whole, records = file.read_bytes(), Trace.load(file).records
    for length in range(whole.index(b"\n") + 1, len(whole), 97):
        (tmp_path / "cut.jsonl").write_bytes(whole[:length])
        cut = Trace.load(tmp_path / "cut.jsonl")
        assert cut.records == records[: whole[: length + 1].count(b"\n") - 1] and valid(sessions.messages_in(cut))
    file.write_bytes(whole[:-9])
    assert cli("chat", "--resume", typed="list\n")[0] == 0
    assert len(sessions.messages_in(Trace.load(file))) == 8
    assert cli("export", file, "--out", "run.html")[0] == 0 and "a.txt says" in (folder / "run.html").read_text("utf-8")
    file.write_bytes(whole.replace(b'"version": 1', b'"version": 9'))
    assert "version 9" in cli("chat", "--resume")[1]


def test_a_version_1_session_still_opens(cli, tmp_path):
    (tmp_path / "old.jsonl").write_bytes((ROOT / "tests/data/session-v1.jsonl").read_bytes())
    status, said = cli("chat", "--resume", tmp_path / "old.jsonl", typed="/cost\nlist\n")
    assert status == 0 and "Resumed with 4 messages" in said and "2 requests" in said


def test_a_version_1_session_gives_its_own_history_at_every_cut():
    records = Trace.load(ROOT / "tests/data/session-v1.jsonl").records
    expected = []
    for count, record in enumerate(records, 1):
        if record["kind"] == "history":
            expected[record["keep"] :] = record["add"]
        assert sessions.messages_in(Trace(records[:count])) == expected


def test_the_file_holds_the_agents_very_history_after_every_record(tmp_path):
    @tool(read_only=True)
    def look(fail: bool) -> str:
        """Look."""
        if fail:
            raise ToolError("Error: twice.")
        return "Error: only a word. sk-ant-made-up-0123456789"

    @tool
    def change() -> str:
        """Change."""
        return "changed"

    calls = [
        call("look", "a", fail=False),
        call("change", "b"),
        call("delegate", "c", task="Help."),
        call("look", "d", fail=True),
        call("change", "e"),
        call("nothing", "f"),
    ]
    client = mocked(in_turn(message(*calls), message(call("look", "a", fail=True))))
    answers = iter(["Not that one.", True])
    trace = Trace()
    agent = Agent(client, "m", [look, change, delegate_tool()], approve=lambda _: next(answers), on_event=trace.add)
    file = tmp_path / "session.jsonl"
    sessions.keep_saving(file, trace, agent)
    pairs = []
    trace.listeners.append(lambda _: pairs.append((Trace.load(file), trace.scrub(agent.messages))))
    assert agent.run("Go.").stop == "done"
    assert len(pairs) > 20
    for saved, messages in pairs:
        assert sessions.messages_in(saved) == messages
    assert b"sk-ant" not in file.read_bytes()


def saved_size(file, count, calls_for):
    """The size of a session in which one reply makes `count` calls of this kind."""

    @tool(read_only=True)
    def look() -> str:
        """Look."""
        return "x" * 500

    calls = [calls_for(f"t{i}") for i in range(count)]
    with server(in_turn(message(*calls))) as (url, _):
        link = connect(url)
        tools = [look, delegate_tool()]
        agent = Agent(link.client, link.model, tools, on_event=link.trace.add, limits=Limits(steps=99, repeats=999))
        sessions.keep_saving(file, link.trace, agent)
        assert agent.run("Go.").stop == "done"
    last = [record for record in link.trace.records if record["kind"] == "request"][-1]
    assert last["keep"] == 1  # it builds on the first, however many sub-agents came between
    return file.stat().st_size


@pytest.mark.parametrize("calls_for", [lambda id: call("look", id), lambda id: call("delegate", id, task=id)])
def test_a_session_grows_in_step_with_its_calls(tmp_path, calls_for):
    assert saved_size(tmp_path / "large", 40, calls_for) < 4.2 * saved_size(tmp_path / "small", 10, calls_for)


def test_resuming_does_not_store_the_history_again(cli, folder):
    with server(in_turn()) as (url, seen):
        cli("chat", "--source", url, typed="a long first prompt\n")
        for _ in range(3):
            cli("chat", "--source", url, "--resume", typed="more\n")
    file = sessions.last_file(folder)
    assert file.read_bytes().count(b"a long first prompt") == 2  # in the history, and in one request
    assert request_bodies(Trace.load(file).records)[4] == seen[-1][1]


def test_a_second_chat_is_refused_until_the_first_is_killed(cli, folder, tmp_path, posix):
    cli("chat", typed="list\n")
    (tmp_path / "link.jsonl").symlink_to(sessions.last_file(folder))
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
    with subprocess.Popen(command("chat", "--resume"), **pipes) as first:
        assert any("/help" in line for line in first.stdout)
        for named in ([], [tmp_path / "link.jsonl"]):
            status, said = cli("chat", "--resume", *named, typed="list\n")
            assert status == 2 and "open in another" in said
        first.kill()
    assert "Resumed with 4 messages" in cli("chat", "--resume")[1]


@pytest.mark.parametrize("length", [0, 9, 50])
def test_a_session_that_never_began_does_not_hide_the_last(cli, folder, length):
    cli("chat", typed="list\n")
    start = sessions.last_file(folder).read_bytes()[:length]
    sessions.new_file(folder).write_bytes(start)
    assert "Resumed with 4 messages" in cli("chat", "--resume")[1]


@contextmanager
def room_for(size):
    """The system refuses to write past this size in any file, part-way through a write, as on a full disk."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("save", [Trace.save, lambda trace, file: export(trace.records, file)])
def test_a_failed_save_leaves_the_old_file(tmp_path, posix, save):
    trace = Trace.load(ROOT / "tests/data/session-v1.jsonl")
    file = tmp_path / "kept"
    file.write_bytes(b"earlier work")
    with pytest.raises(OSError, match="kept") as caught, room_for(100):
        save(trace, file)
    assert caught.value.errno == errno.EFBIG
    assert file.read_bytes() == b"earlier work" and list(tmp_path.iterdir()) == [file]


def test_saving_keeps_a_link_and_a_private_mode(tmp_path, posix):
    real = tmp_path / "real"
    real.touch(mode=0o600)
    (tmp_path / "link").symlink_to(real)
    Trace([{"kind": "new"}]).save(tmp_path / "link")
    assert Trace.load(real).records == [{"kind": "new"}] and real.stat().st_mode & 0o777 == 0o600


def test_a_torn_append_does_not_spoil_the_next(tmp_path, posix):
    file = tmp_path / "lines.jsonl"
    append = appender(file, HEADER)
    append({"n": 1})
    with pytest.raises(OSError, match="lines"), room_for(100):
        append({"n": "x" * 200})
    append({"n": 3})
    assert read_lines(file, HEADER) == [{"n": 1}, {"n": 3}]
