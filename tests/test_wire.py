import gzip
import json
import os
from pathlib import Path

import anthropic
import httpx2
import pytest

from agentlab import Agent, Trace, connect, cost
from agentlab.settings import SetupError
from agentlab.stream import Assembler
from agentlab.trace import request_bodies
from agentlab.views.setup import choose
from agentlab.wire import sse
from tests.helpers import call, in_turn, kinds, message, scripted, server

HI = {"role": "user", "content": "Hi"}
THINKING = {"type": "thinking", "thinking": "", "signature": "x"}


def send(link, **request):
    return link.client.messages.create(**{"model": link.model, "max_tokens": 500, "messages": [HI], **request})


def test_the_trace_rebuilds_each_request_exactly_and_stores_each_message_once(tools, tmp_path):
    replies = [message(call("read_file", f"t{i}", path="a.txt")) for i in range(5)]
    with server(in_turn(*replies)) as (url, seen):
        link = connect(url)
        Agent(link.client, link.model, tools).run("Go.")
    link.trace.save(tmp_path / "t.jsonl")
    assert list(request_bodies(Trace.load(tmp_path / "t.jsonl").records).values()) == [body for _, body in seen]
    assert sum(len(request["add"]) for request in kinds(link.trace, "request")) == 11


def test_a_key_in_the_environment_spends_nothing_and_never_reaches_another_server(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-secret")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "made-up-secret")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: secret\nAuthorization: secret\nAnthropic-Beta: secret")
    assert send(connect()).model == cost.STAND_IN
    with server(in_turn()) as (url, seen):
        send(connect(url + "/v1/"))
    assert "secret" not in json.dumps(seen)


def test_claude_uses_the_sdks_settings_and_the_key_stays_out_of_the_trace(monkeypatch):
    with server(in_turn(message("Your key is made-up-secret."))) as (url, seen):
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        with pytest.raises(SetupError, match="ANTHROPIC_API_KEY"):
            connect("claude")
        Path(os.environ["AGENTLAB_ENV_FILE"]).write_text("KEEP=1\r\n", encoding="utf-16")
        choose("claude", "some-model", "made-up-secret")
        link = connect()
        send(link, messages=[{"role": "user", "content": "sk-ant-api03-abcdefghij"}])
    assert (seen[0][0]["authorization"], seen[0][1]["model"]) == ("Bearer made-up-secret", "some-model")
    assert not any(secret in json.dumps(link.trace.records) + repr(link) for secret in ("made-up", "sk-ant"))
    assert "KEEP=1" in Path(os.environ["AGENTLAB_ENV_FILE"]).read_text(encoding="utf-16")
    assert "ANTHROPIC_API_KEY" not in os.environ


def test_a_key_that_holds_another_is_hidden_whole():
    trace = Trace()
    keys = ["made-up" + "-more" * count for count in range(20)]
    trace.secrets.update(keys)
    assert trace.scrub(keys) == ["[key hidden]"] * len(keys)


def test_a_compressed_reply_is_read_and_traced():
    packed = gzip.compress(json.dumps(message("Squeezed.")).encode())
    headers = {"content-encoding": "gzip", "content-type": "application/json"}
    with server(in_turn(httpx2.Response(200, headers=headers, content=iter([packed])))) as (url, _):
        assert send(link := connect(url)).content[0].text == "Squeezed."
    assert kinds(link.trace, "response")[0]["message"]["content"][0]["text"] == "Squeezed."


def test_the_request_cap_stops_any_loop(tools):
    agent, trace = scripted(tools, {"max_requests": 1})
    assert agent.run("read a.txt").stop == "cap" and len(kinds(trace, "request")) == 2


@pytest.mark.parametrize(("model", "variable"), [("claude-haiku-5-5", "DOLLARS"), ("unheard-of", "TOKENS")])
def test_live_spending_is_capped_across_connections(model, variable):
    with server(lambda _: message("ok", model=model, tokens=1_500_000)) as (url, seen):
        send(connect(url))
        send(connect(url))
        with pytest.raises(anthropic.PaymentRequiredError, match=f"AGENTLAB_MAX_{variable}"):
            send(connect(url))
    assert len(seen) == 2 and send(connect("scripted"))


def test_prices():
    usage = {"input_tokens": 1000, "cache_creation_input_tokens": 2000, "cache_read_input_tokens": 10_000}
    assert cost.dollars("claude-haiku-5-5", {**usage, "output_tokens": 100}) == pytest.approx(0.0005)
    assert cost.dollars("claude-haiku-5-5", {"input_tokens": 200_000}) == pytest.approx(0.10)
    assert cost.dollars("claude-sonnet-5-6", {"output_tokens": 1000}) == pytest.approx(0.01)
    assert cost.money(cost.dollars("qwen3:4b", usage)) == "price unknown"


@pytest.mark.parametrize("source", ["claud", "http://me:pw@127.0.0.1:9", "http://"])
def test_a_bad_source_is_named(source):
    with pytest.raises(SetupError, match=r"source|server"):
        connect(source)


def test_a_recording_replays_a_match_and_shows_a_departure(tools, folder, tmp_path):
    with server(in_turn(message(call("read_file", path="a.txt")), message("Two lines."))) as (url, _):
        live = connect(url)
        Agent(live.client, live.model, tools).run("Count the lines.")
    live.trace.save(tmp_path / "r.jsonl")
    link = connect(tmp_path / "r.jsonl")
    assert link.label == f"recorded: claude-haiku-5-5, {kinds(live.trace, 'request')[0]['date']}"
    assert Agent(link.client, link.model, tools).run("Count the lines.").text == "Two lines."
    (folder / "a.txt").write_bytes(b"one\nthree\n")
    with pytest.raises(anthropic.BadRequestError, match=r"at messages\.2.*three.*two"):
        Agent(link.client, link.model, tools).run("Count the lines.")
    with pytest.raises(anthropic.BadRequestError, match=r"departs from the recording at tools\.2|messages\.0"):
        Agent(link.client, link.model, tools[:2]).run("Count the lines.")


def test_a_message_survives_being_streamed():
    original = message(THINKING, "Some text " * 20, call("a", path="é\n" * 30))
    data, reply = sse.respond(original, stream=True).read().replace(b"\n", b"\r\n"), Assembler()
    for start in range(0, len(data) - 7, 7):
        assert reply.problem or b'"stop_reason": "tool_use"' in data[:start]
        reply.feed(data[start : start + 7])
    reply.feed(data[start + 7 :])
    assert not reply.problem and reply.message == {**original, "stop_sequence": None}
