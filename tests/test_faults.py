import itertools
import tempfile
import threading
from pathlib import Path

import anthropic
import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab import Agent, Context, Limits, Tool, Workspace, allow_all, connect, file_tools
from agentlab.wire import sse
from agentlab.wire.faults import BROKEN_STREAMS, FAULTS, STATUSES
from agentlab.wire.scripts import script, use
from tests.helpers import EDIT, call, in_turn, kinds, message, mocked, scripted, server, valid

WRITE = call("edit_file", path="a.txt", old_str="one", new_str="a long replacement " * 5)


@pytest.mark.parametrize("fault", [*STATUSES, *(name for name in BROKEN_STREAMS if name != "bad_json")])
def test_a_passing_fault_is_retried_visibly_and_the_edit_runs_once(tools, folder, fault, no_waits, monkeypatch):
    monkeypatch.setattr("agentlab.agent.model.SILENCE", 0.01)
    agent, trace = scripted(tools, {"faults": [fault]}, approve=allow_all)
    assert agent.run(EDIT).stop == "done"
    assert (folder / "a.txt").read_bytes() == b"1\ntwo\n" and len(kinds(trace, "result")) == 1
    assert [record["seconds"] for record in kinds(trace, "waiting")] == no_waits == [1 if fault == "429" else 0.5]


@pytest.mark.parametrize(
    ("fault", "stop"),
    [
        *[(name, name) for name in ("max_tokens", "refusal", "schema_enforcement_failed", "compaction")],
        *[("server_timeout", "server_timeout"), ("stop_sequence", "incomplete"), ("pause_turn", "pause_turn")],
        *[("model_context_window_exceeded", "context"), ("ends_early", "unavailable"), ("529", "unavailable")],
    ],
)
def test_a_lasting_fault_runs_nothing_and_is_not_done(tools, folder, fault, stop, no_waits):
    count = {"unavailable": 5, "pause_turn": 4}.get(stop, 1)
    agent, _ = scripted(tools, {"faults": [fault] * count}, approve=allow_all)
    assert agent.run(EDIT).stop == stop
    assert (folder / "a.txt").read_bytes() == b"one\ntwo\n"
    assert agent.run(EDIT).stop == "done" and (folder / "a.txt").read_bytes() == b"1\ntwo\n"


@pytest.mark.parametrize(
    ("fault", "said"), [("error_event", "Overloaded"), ("ends_early", "early"), ("dropped", "connection")]
)
def test_a_retry_names_its_cause(tools, fault, said, no_waits):
    agent, trace = scripted(tools, {"faults": [fault]})
    agent.run("list")
    assert said in kinds(trace, "waiting")[0]["reason"]


def test_a_malformed_call_in_a_whole_reply_is_answered_and_not_sent_again(tools, no_waits):
    agent, trace = scripted(tools, {"faults": ["bad_json"]})
    assert agent.run("list").steps == 2 and not no_waits
    assert "not valid JSON" in kinds(trace, "result")[-1]["text"]


def test_half_a_call_is_not_run_even_if_the_server_calls_it_whole(tools, folder, no_waits):
    events = list(sse.to_events(message(WRITE)))
    del events[-5:-3]
    assert Agent(mocked(lambda _: sse.stream_response(events)), "m", tools, approve=allow_all).run("Go.").stop != "done"
    assert (folder / "a.txt").read_bytes() == b"one\ntwo\n"


@pytest.mark.parametrize("content", [[], [" "], [{"type": "thinking", "thinking": "", "signature": "x"}]])
def test_an_empty_reply_is_not_stored(content):
    agent = Agent(mocked(in_turn(message(*content))), "m")
    assert agent.run("Go.").text == "" and len(agent.messages) == 1


def test_a_refusal_takes_out_what_provoked_it(tools):
    agent, _ = scripted(tools, {"faults": ["refusal", None, "refusal"]})
    agent.run("something")
    assert agent.messages == []
    agent.run("read a.txt")
    assert "withheld" in agent.messages[-1]["content"][0]["content"] and agent.run("list").stop == "done"


def test_lone_surrogates_from_anywhere(tmp_path):
    reader = Tool("read_file", "", {"type": "object"}, lambda path: "bad \udcff name", read_only=True)
    agent, trace = scripted([reader], {"faults": [None, "surrogate"]})
    assert "bad \ufffd name" in agent.run("read \ud800").text
    assert agent.run("read b").stop == "done"
    trace.save(tmp_path / "t.jsonl")
    assert type(trace).load(tmp_path / "t.jsonl").records == trace.records


def test_a_wait_cannot_outlast_the_time_limit(no_waits):
    busy = mocked(lambda _: sse.error_response(429, "rate_limit_error", "Later.", {"retry-after": "3600"}))
    assert Agent(busy, "m").run("Go.").stop == "seconds" and no_waits == []


@pytest.mark.parametrize("filler", [b"", b'event: ping\ndata: {"type": "ping"}\n\n'])
def test_a_stalled_stream_ends_at_the_time_limit(filler):
    over = threading.Event()

    def chunks():
        while not over.wait(0.05):
            yield filler

    stalled = httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=chunks())
    with server(in_turn(stalled)) as (url, _):
        agent = Agent(connect(url).client, "m", limits=Limits(seconds=0.5))
        assert agent.run("Go.").stop == "seconds"
        over.set()
        agent.limits = Limits()
        assert agent.run("Again.").text == "ok"


def test_what_waiting_cannot_mend_is_raised_at_once(no_waits):
    agent = Agent(mocked(in_turn(sse.error_response(401, "authentication_error", "No."))), "m")
    with pytest.raises(anthropic.AuthenticationError):
        agent.run("Go.")
    assert agent.messages == [] and no_waits == []


MOVES = [
    use("read_file", path="a.txt"),
    use("read_file", "Hm.", path="missing"),
    use("list_files", depth=1),
    use("edit_file", path="a.txt", old_str="end", new_str="more end"),
]


@settings(max_examples=150)
@given(
    replies=st.lists(st.lists(st.sampled_from(MOVES), min_size=1, max_size=3), max_size=5),
    faults=st.lists(st.sampled_from([None, None, None, *FAULTS]), max_size=6),
    answers=st.lists(st.sampled_from([True, False, "No.", KeyboardInterrupt]), min_size=1, max_size=4),
    interrupt_at=st.integers(0, 60),
    context=st.sampled_from([None, Context(cache=True, mask_at=300, keep=1), Context(summarise_at=300, keep=1)]),
)
def test_after_any_sequence_the_history_is_valid_and_the_next_run_works(
    replies, faults, answers, interrupt_at, context, no_waits, monkeypatch
):
    monkeypatch.setattr("agentlab.agent.model.SILENCE", 0.001)
    clock, decisions, approved = itertools.count(), itertools.cycle(answers), []

    @script("play")
    def play(scene):
        for reply in replies:  # noqa: UP028 - a list cannot be sent results
            yield reply
        return "Finished."

    def approve(call):
        if (answer := next(decisions)) is KeyboardInterrupt:
            raise answer
        approved.append(answer is True)
        return answer

    def interrupt(record):
        if "run" in record and next(clock) == interrupt_at:
            raise KeyboardInterrupt

    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "a.txt")).write_bytes(b"x" * 900 + b" end")
        wire = {"scripts": [play], "faults": faults}
        agent, trace = scripted(file_tools(Workspace(folder)), wire, approve=approve, context=context)
        trace.listeners.append(interrupt)
        agent.limits = Limits(steps=8)
        try:
            agent.run("play")
        except KeyboardInterrupt:
            assert kinds(trace, "stopped")
        assert valid(agent.messages)
        assert 400 not in [response["status"] for response in kinds(trace, "response")]
        assert file.read_bytes().count(b"more") <= sum(approved)
        agent.client, agent.on_event = connect("scripted").client, None
        assert agent.run("Hello").stop == "done"
