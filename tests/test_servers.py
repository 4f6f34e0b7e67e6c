"""What a `.env` may choose, and servers that are slow, small or of the wrong kind."""

import json
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import anthropic
import pytest

from agentlab import Agent, Limits, connect
from agentlab.wire import sse
from agentlab.wire.advice import advice
from tests.helpers import command, in_turn, kinds, message, run, server

HI = [{"role": "user", "content": "Hi"}]


def send(link, messages=HI):
    return link.client.messages.create(model=link.model, max_tokens=9, messages=messages)


def write_env(text):
    (file := Path(os.environ["AGENTLAB_ENV_FILE"])).write_text(text, encoding="utf-8")
    return file


@pytest.mark.parametrize(
    "lines",
    [
        "AGENTLAB_SERVER_KEY=${ANTHROPIC_API_KEY}",
        'AGENTLAB_MODEL="${ANTHROPIC_API_KEY}"',
        "AGENTLAB_SERVER_KEY=${NOTHING:-${ANTHROPIC_API_KEY}}",
    ],
)
def test_an_env_file_cannot_send_a_key_from_the_environment(lines, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-secret")
    with server(in_turn()) as (url, seen):
        write_env(f"AGENTLAB_SOURCE={url}\n{lines}\n")
        send(connect())
        monkeypatch.setenv("AGENTLAB_SERVER_KEY", "made-up-secret")
        send(link := connect())
    assert len(seen) == 2 and "made-up-secret" not in json.dumps(seen) and "is not sent" in link.notice


def test_the_first_line_says_what_an_env_file_chose(folder):
    file = write_env("AGENTLAB_SOURCE=claude\nAGENTLAB_MODEL=dear\nAGENTLAB_MAX_DOLLARS=1000\n")
    first = run(command("run", "list", "--source", "scripted"), cwd=folder).stdout.split("\n")[0]
    assert f"{file} sets AGENTLAB_MODEL=dear, AGENTLAB_MAX_DOLLARS=1000." in first
    assert connect("scripted", "m", max_dollars=1).notice == ""


def test_a_key_with_no_workspace_is_explained_and_can_be_given_one(monkeypatch):
    refusal = sse.error_response(400, "invalid_request_error", "anthropic-workspace-id is required")
    with server(in_turn(refusal)) as (url, seen):
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        write_env("ANTHROPIC_API_KEY=made-up-secret\n")
        with pytest.raises(anthropic.BadRequestError) as raised:
            send(connect("claude"))
        write_env("ANTHROPIC_API_KEY=made-up-secret\nANTHROPIC_WORKSPACE_ID=wrkspc_1\n")
        send(connect("claude"))
    assert "ANTHROPIC_WORKSPACE_ID" in advice(raised.value) and seen[1][0]["anthropic-workspace-id"] == "wrkspc_1"


def test_only_other_machines_are_reached_through_the_proxy(monkeypatch):
    with server(in_turn()) as (target, direct), server(in_turn()) as (proxy, proxied):
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy)
        send(connect(target))
        send(connect(target.replace("127.0.0.1", "localhost")))
        send(connect("http://model.invalid"))
    assert (len(direct), len(proxied)) == (2, 1)


def test_null_content_reaches_any_loop_as_an_empty_list():
    with server(lambda _: sse.json_response({**message(), "content": None})) as (url, _):
        assert send(link := connect(url)).content == []
    assert not kinds(link.trace, "response")[0]["error"]


@pytest.mark.parametrize(("counted", "warnings"), [(4000, 1), (20_000, 0), (0, 0)])
def test_a_server_that_read_a_fraction_is_named(counted, warnings):
    with server(lambda _: message("ok", tokens=counted)) as (url, _):
        link, events = connect(url), []
        Agent(link.client, link.model, on_event=events.append).run("Rye rises slowly. " * 5000)
    assert len(kinds(link.trace, "warning")) == warnings == [event["kind"] for event in events].count("warning")


@pytest.mark.parametrize(
    ("status", "body", "models", "named"),
    [
        (404, {"detail": "Not Found"}, True, True),
        (200, {"error": "Unexpected endpoint or method."}, True, True),
        (200, {"choices": []}, False, True),
        (404, {"detail": "Not Found"}, False, False),
        (404, {"type": "error", "error": {"type": "not_found_error", "message": "No such model."}}, True, False),
    ],
)
def test_a_server_that_speaks_only_openais_protocol_is_named(status, body, models, named):
    class Handler(BaseHTTPRequestHandler):
        def reply(self, status, body):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def do_GET(self):
            self.reply(*((200, {"object": "list", "data": []}) if models else (404, {})))

        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.reply(status, body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.02], daemon=True).start()
        link = connect(f"http://127.0.0.1:{http.server_port}/v1/chat/completions")
        for attempt in (lambda: send(link), lambda: Agent(link.client, link.model).run("Hi")):
            with pytest.raises(anthropic.NotFoundError) as raised:
                attempt()
            assert ("only OpenAI's protocol" in advice(raised.value)) == named
        http.shutdown()


def test_a_local_model_may_be_silent_for_longer_than_claude(monkeypatch):
    monkeypatch.setattr("agentlab.agent.model.SILENCE", 0.01)
    heard = threading.Event()
    with server(lambda _: heard.wait(60) and message("At last.")) as (url, seen):
        link = connect(url)
        link.trace.listeners.append(lambda record: record["kind"] == "silent" and heard.set())
        assert Agent(link.client, link.model).run("Hi").text == "At last."
    assert len(seen) == 1 and not kinds(link.trace, "silent")


def test_a_silent_server_is_hung_up_on_at_the_time_limit():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        link = connect(f"http://127.0.0.1:{listener.getsockname()[1]}")

        def interrupt(record):
            if record["kind"] == "silent":
                raise KeyboardInterrupt

        assert Agent(link.client, link.model, limits=Limits(seconds=1)).run("Hi").stop == "seconds"
        link.trace.listeners.append(interrupt)
        with pytest.raises(KeyboardInterrupt):
            send(link)  # whose own timeout is an hour
        for _ in range(2):
            with listener.accept()[0] as connection, connection.makefile("rb") as stream:
                connection.settimeout(60)
                assert stream.read().startswith(b"POST /v1/messages")  # read returns only once we have hung up
