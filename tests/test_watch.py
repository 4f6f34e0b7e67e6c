"""Tracing code that is not ours: `link.watch()`, `link.async_client`, the loopback port and `agentlab watch`."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import threading

import anthropic
import httpx2
import pytest

import agentlab
from agentlab import Trace, connect
from agentlab.views.story import Story
from agentlab.wire import gateway, sse
from agentlab.wire.loopback import serving
from tests.helpers import command, kinds, message, run, server

ASK = {"model": "claude-haiku-5-5", "max_tokens": 100, "messages": [{"role": "user", "content": "Hello."}]}
KEY = "the-real-key-1234"


def cards(trace):
    return [(card.role, [(step.name, step.result) for step in card.steps]) for card in Story(trace.records).cards]


ONE_ROUND = [("user", []), ("assistant", [("read_file", "rye 4")]), ("assistant", [])]


def caller(port, **headers):
    return httpx2.Client(base_url=port.url, headers={"x-api-key": port.token, **headers}, trust_env=False)


def python(code):
    return [sys.executable, "-c", code]


POST = f"""
import json, os, urllib.request as u
def post():
    headers = {{"x-api-key": os.environ["ANTHROPIC_API_KEY"]}}
    request = u.Request(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", {json.dumps(ASK).encode()!r}, headers)
    return json.load(u.urlopen(request))
"""


# In a notebook


def test_any_link_can_be_watched_and_a_trace_shows_itself(capsys):
    link = connect("scripted")
    assert "empty trace" in link.trace._repr_mimebundle_()["text/plain"]
    link.client.messages.create(**{**ASK, "messages": [{"role": "user", "content": "Earlier <b>."}]})
    with link.watch():
        link.client.messages.create(**ASK)
    shown = capsys.readouterr().out
    assert "user: Hello." in shown and "Earlier" not in shown and "not a model" in shown
    whole = link.trace._repr_mimebundle_()
    assert "Earlier &lt;b&gt;." in whole["text/html"] and "2 requests" in whole["text/plain"]


def test_the_async_client_shares_the_trace_and_the_cap():
    link = connect("scripted", max_requests=3)

    async def work():
        await link.async_client.messages.create(**ASK)
        async with link.async_client.messages.stream(**ASK) as stream:
            assert "not a model" in await stream.get_final_text()
        link.client.messages.create(**ASK)
        with pytest.raises(anthropic.PaymentRequiredError, match="cap of 3 requests"):
            await link.async_client.messages.create(**ASK)

    asyncio.run(work())
    assert [record["status"] for record in kinds(link.trace, "response")] == [200, 200, 200, 402]


def test_async_requests_run_side_by_side_with_the_links_key(monkeypatch):
    together = threading.Barrier(3, timeout=20)
    monkeypatch.setenv("AGENTLAB_SERVER_KEY", KEY)
    with server(lambda body: [together.wait(), message("ok")][1]) as (url, seen):
        client = connect(url).async_client

        async def work():
            return await asyncio.gather(*[client.messages.create(**ASK) for _ in range(3)])

        assert [reply.content[0].text for reply in asyncio.run(work())] == ["ok"] * 3
    assert {headers["authorization"] for headers, _ in seen} == {f"Bearer {KEY}"}


def read_file(path: str) -> str:
    """Read a file."""
    return "rye 4"


def pydantic_agent(client):
    from pydantic_ai import Agent
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    model = AnthropicModel("claude-haiku-5-5", provider=AnthropicProvider(anthropic_client=client))
    return Agent(model, tools=[read_file])


def test_pydantic_ai_on_the_async_client_and_through_the_port():
    link = connect("scripted")
    assert "rye 4" in asyncio.run(pydantic_agent(link.async_client).run("read menu.txt")).output
    assert cards(link.trace) == ONE_ROUND

    link = connect("scripted")
    with serving(link) as port:
        client = anthropic.AsyncAnthropic(api_key=port.token, base_url=port.url)
        assert "rye 4" in asyncio.run(pydantic_agent(client).run("read menu.txt")).output
    assert cards(link.trace) == ONE_ROUND


@pytest.mark.parametrize("thread", ["", "thread=False"])
def test_watch_draws_the_sdks_runner(thread, tmp_path):
    agent = f"""
import anthropic
@anthropic.beta_tool
def read_file(path: str) -> str:
    "Read a file."
    return "rye 4"
messages = [{{"role": "user", "content": "read menu.txt"}}]
runner = anthropic.Anthropic().beta.messages.tool_runner
print(runner(model="claude-haiku-5-5", max_tokens=999, tools=[read_file], messages=messages, {thread}).until_done())
"""
    done = run(command("watch", "--out", tmp_path / "run.jsonl", "--", *python(agent)))
    assert done.returncode == 0 and "rye 4" in done.stdout, done.stderr
    trace = Trace.load(tmp_path / "run.jsonl")
    assert cards(trace) == ONE_ROUND
    assert ("previous_message_id" in json.dumps(trace.records)) == (not thread)


def test_a_server_that_would_ignore_a_thread_is_sent_the_whole_history():
    call = {"type": "tool_use", "id": "t1", "name": "read_file", "input": {"path": "menu.txt"}}
    replies = iter([{**message(stop="tool_use"), "content": [call]}, message("Four.")])
    with server(lambda body: next(replies)) as (url, seen):
        link = connect(url)
        link.client.beta.messages.tool_runner(**ASK, tools=[anthropic.beta_tool(read_file)]).until_done()
    assert [len(body["messages"]) for _, body in seen] == [1, 3]
    assert cards(link.trace)[:2] == ONE_ROUND[:2]


# The port


def test_the_port_is_on_loopback_and_answers_only_to_its_own_token():
    link = connect("scripted")
    with serving(link) as earlier, serving(link) as port:
        assert port.url.startswith("http://127.0.0.1:")
        for wrong in [b"", earlier.token.encode(), port.token[:-1].encode(), "é".encode()]:
            refused = httpx2.post(f"{port.url}/v1/messages", json=ASK, headers={"x-api-key": wrong}, trust_env=False)
            assert refused.status_code == 401 and refused.json()["error"]["type"] == "authentication_error"
        assert link.trace.records == []
        assert caller(port).post("/v1/messages?beta=true", json=ASK).json()["role"] == "assistant"
        assert caller(port).post("/messages", json=ASK).status_code == 200
        assert caller(port).post("/v1/messages/count_tokens", json=ASK).json()["input_tokens"] > 0


def test_nothing_gets_past_the_caps():
    with server(lambda body: message("ok")) as (url, seen), serving(connect(url, max_requests=1)) as port:
        http = caller(port)
        assert [http.post("/v1/messages", json=ASK).status_code for _ in range(2)] == [200, 402]
        for path in ["/v1/messages/batches", "/v1/messages/", "/v1/complete", "/v1/models/x"]:
            assert http.post(path, json=ASK).json()["error"]["type"] == "not_found_error"
    assert len(seen) == 1


@pytest.mark.parametrize(
    "content",
    [b"", b"{", b"\xff\xfe\x00", b"[]", b"{}", b'{"messages": "Hi"}', b"[" * 100_000, b'{"messages": [7]}'],
    ids=lambda content: str(content[:20]),
)
def test_a_malformed_request_gets_the_apis_error_and_the_port_lives_on(content):
    link = connect("scripted")
    with serving(link) as port:
        refused = caller(port).post("/v1/messages", content=content)
        assert refused.status_code == 400 and refused.json()["error"]["type"] == "invalid_request_error"
        assert caller(port).post("/v1/messages", json=ASK).status_code == 200
    assert "1 request" in link.trace._repr_mimebundle_()["text/plain"]


def test_an_oversized_request_is_refused_whether_or_not_it_gives_its_length(monkeypatch):
    monkeypatch.setattr(gateway, "LARGEST", 1000)
    with serving(connect("scripted")) as port:
        for content in [b" " * 1001, iter([b" " * 600] * 2)]:
            refused = caller(port).post("/v1/messages", content=content)
            assert refused.status_code == 413 and refused.json()["error"]["type"] == "request_too_large"


def test_a_reply_streams_through_before_it_has_ended():
    heard = threading.Event()

    def events():
        for event in sse.to_events(message("One.")):
            if event["type"] == "message_stop" and not heard.wait(20):
                return
            yield event

    with server(lambda body: sse.stream_response(events())) as (url, _):
        link = connect(url)
        with serving(link) as port, caller(port).stream("POST", "/v1/messages", json={**ASK, "stream": True}) as reply:
            text = ""
            for piece in reply.iter_text():
                text += piece
                if "One." in text:
                    heard.set()
    assert "message_stop" in text and kinds(link.trace, "response")[0]["error"] == ""


def test_when_the_program_hangs_up_so_does_the_port():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(20)
        with serving(connect(f"http://127.0.0.1:{silent.getsockname()[1]}")) as port:
            with pytest.raises(httpx2.ReadTimeout):
                caller(port).post("/v1/messages", json=ASK, timeout=0.5)
            connection, _ = silent.accept()
            with connection:
                connection.settimeout(20)
                received = connection.makefile("rb").read()  # which returns only once the other end has hung up
    assert b"Hello." in received


def test_a_source_that_is_down_is_named(closed_port):
    with serving(connect(f"http://{closed_port}")) as port:
        refused = caller(port).post("/v1/messages", json=ASK)
    assert refused.status_code == 502 and closed_port in refused.json()["error"]["message"]


# The command


def test_the_real_key_goes_to_the_server_and_never_to_the_command(tmp_path):
    quoting = sse.error_response(401, "authentication_error", f"{KEY} is no good")
    agent = f"{POST}\nprint(os.environ)\ntry: post()\nexcept u.HTTPError as error: print(error.read())"
    with server(lambda body: quoting) as (url, seen):
        env = {**os.environ, "ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY, "A_COPY": f"Bearer {KEY}"}
        argv = command("watch", "--source", "claude", "--out", tmp_path / "run.jsonl", "--", *python(agent))
        done = run(argv, env=env)
    [(headers, _)] = seen
    assert headers["authorization"] == f"Bearer {KEY}" and "x-api-key" not in headers
    assert "is no good" in done.stdout and "Requests that failed: 1" in done.stderr
    assert KEY not in done.stdout + done.stderr + (tmp_path / "run.jsonl").read_text(encoding="utf-8")


def test_the_command_keeps_its_input_its_output_and_its_status_and_is_saved_as_it_goes(tmp_path):
    out = tmp_path / "run.jsonl"
    out.write_text("Earlier.", encoding="utf-8")
    agent = f"{POST}\npost()\nprint(input(), 'Hello.' in open({str(out)!r}).read())\nraise SystemExit(7)"
    done = run(command("watch", "--model", "claude-sonnet-5-6", "--out", out, "--", *python(agent)), stdin="typed\n")
    assert (done.returncode, done.stdout) == (7, "typed True\n")
    assert "not a model] 1 request" in done.stderr and "history 100%" in done.stderr
    assert (tmp_path / "backups/run-1.jsonl").read_text(encoding="utf-8") == "Earlier."
    assert kinds(Trace.load(out), "request")[0]["settings"]["model"] == "claude-sonnet-5-6"
    assert run(command("export", out)).returncode == 0
    assert "exited with status 7" in out.with_suffix(".html").read_text(encoding="utf-8")


def test_a_command_that_is_not_there_is_one_line_and_costs_no_file(tmp_path):
    done = run(command("watch", "--out", tmp_path / "run.jsonl", "--", "no-such-agent"))
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and "no-such-agent was not found" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_ctrl_c_is_the_commands_to_deal_with_and_a_termination_is_passed_on(posix):
    agent = """
import signal, time
signal.signal(signal.SIGINT, lambda *_: print("turn stopped", flush=True))
time.sleep(0.2)
print("ready", flush=True)
time.sleep(60)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command("watch", "--", *python(agent)), start_new_session=True, **pipes) as watch:
        assert watch.stdout.readline() == "ready\n"
        os.killpg(watch.pid, signal.SIGINT)
        assert watch.stdout.readline() == "turn stopped\n"
        watch.terminate()
        assert "No request came" in watch.communicate(timeout=30)[1]
    assert watch.returncode == 128 + signal.SIGTERM


def test_a_notebook_follows_a_run_from_before_its_start_to_its_end(tmp_path, capsys):
    out = tmp_path / "run.jsonl"
    with subprocess.Popen(command("watch", "--out", out, "--", *python(f"{POST}\npost(); post()"))):
        agentlab.follow(out)
    shown = capsys.readouterr().out
    assert "Waiting for: agentlab watch" in shown and "user: Hello." in shown and "2 requests" in shown
    (tmp_path / "notes.txt").write_text("Not a trace.\n", encoding="utf-8")
    with pytest.raises(ValueError, match="is not an agentlab-trace file"):
        agentlab.follow(tmp_path / "notes.txt")
