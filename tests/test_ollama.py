"""The source `ollama`, against a mock of its API, and once against the real thing."""

import json
import os
import socket
import stat
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from agentlab import Agent, Context, Tool, connect
from agentlab.settings import SetupError, setting
from agentlab.views.setup import SourceForm, choose
from agentlab.wire import ollama, sse
from tests.helpers import call, command, in_turn, kinds, message, run

HI = [{"role": "user", "content": "Hi"}]


def model(tools=True, trained=131_072, parameters=""):
    capabilities = ["completion", "tools"] if tools else ["completion"]
    return {"capabilities": capabilities, "parameters": parameters, "model_info": {"x.context_length": trained}}


@contextmanager
def mock_ollama(monkeypatch, models, answer=None, pull=()):
    seen, answer = [], answer or in_turn()

    class Handler(BaseHTTPRequestHandler):
        def reply(self, data, status=200, kind="application/json"):
            self.send_response(status)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(data if isinstance(data, bytes) else json.dumps(data).encode())

        def do_GET(self):
            self.reply({"models": [{"name": name} for name in models]})

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            seen.append((self.path, body, str(self.headers)))
            known = models.get(body["model"]) or models.get(body["model"] + ":latest")
            if self.path == "/api/show":
                self.reply(known or {"error": f"model '{body['model']}' not found"}, 200 if known else 404)
            elif self.path == "/api/create":
                models[body["model"]] = model(parameters=f"num_ctx {body['parameters']['num_ctx']}")
                self.reply({"status": "success"})
            elif self.path == "/api/pull":
                models[body["model"]] = model()
                self.reply(b"\n".join(json.dumps(report).encode() for report in pull))
            else:
                response = sse.respond({**answer(body), "model": body["model"]}, bool(body.get("stream")))
                self.reply(response.read(), kind=response.headers["content-type"])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.setenv("OLLAMA_HOST", f"0.0.0.0:{http.server_port}")
        try:
            yield seen
        finally:
            http.shutdown()


def bodies(seen, path):
    return [body for where, body, _ in seen if where == path]


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8081", "http://127.0.0.1:8081"),
        ('"localhost:8081"', "http://localhost:8081"),
        ("::", "http://[::1]:11434"),
        ("[::1]:8081", "http://[::1]:8081"),
        ("https://example.invalid/ollama/", "https://example.invalid/ollama"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(given, url, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", given)
    assert ollama.address() == url


@pytest.mark.parametrize(
    ("mine", "window", "twin"),
    [(model(), 16_384, True), (model(trained=8192), 8192, True), (model(parameters="num_ctx  40000"), 40_000, False)],
)
def test_requests_get_a_window_and_the_users_model_is_left_alone(mine, window, twin, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-secret")
    models = {"a-poet:latest": model(tools=False), "mine:latest": mine}
    with mock_ollama(monkeypatch, models) as seen:
        link = connect("ollama")
        for _ in range(2):
            link.client.messages.create(model=link.model, max_tokens=9, messages=HI)
        assert ollama.Ollama().tool_models() == ["mine"]
    made = [(body["model"], body["from"], body["parameters"]) for body in bodies(seen, "/api/create")]
    assert made == [("agentlab/mine", "mine", {"num_ctx": window})] * twin
    assert [body["model"] for body in bodies(seen, "/v1/messages")] == ["agentlab/mine" if twin else "mine"] * 2
    assert link.label.startswith("live: mine under Ollama") and "made-up-secret" not in str(seen)


def test_the_context_thresholds_follow_the_window(monkeypatch):
    read = Tool("read", "", {"type": "object"}, lambda size: "word " * size, read_only=True)
    sizes = [500] * 12 + [9000]
    replies = [message(call("read", f"t{i}", size=size), tokens=0) for i, size in enumerate(sizes)]
    with mock_ollama(monkeypatch, {"mine": model(trained=8192)}, in_turn(*replies)) as seen:
        link = connect("ollama")
        assert Agent(link.client, link.model, [read], on_event=link.trace.add).run("Go.").stop == "done"
        assert Agent(link.client, link.model, context=Context()).context == Context()
    assert kinds(link.trace, "compacted")
    assert max(len(json.dumps(body)) for body in bodies(seen, "/v1/messages")) < 8192 * 2.5


@pytest.mark.parametrize(("system", "step"), [("darwin", "Ollama app"), ("win32", "winget"), ("linux", "ollama serve")])
def test_with_no_server_the_next_step_fits_the_system(system, step, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{unused.getsockname()[1]}")
        monkeypatch.setattr(ollama, "sys", type("System", (), {"platform": system}))
        with pytest.raises(SetupError, match=step):
            connect("ollama")


@pytest.mark.parametrize(
    ("wanted", "said"),
    [(None, f"untested.*ollama pull {ollama.RECOMMENDED}"), ("poet", "cannot call tools"), ("x", "ollama pull x")],
)
def test_with_no_usable_model_the_next_step_is_given(wanted, said, monkeypatch):
    with mock_ollama(monkeypatch, {"poet": model(tools=False)}), pytest.raises(SetupError, match=said):
        connect("ollama", wanted)


@pytest.mark.parametrize(
    ("ending", "said"), [([{"status": "success"}], "is installed"), ([{"error": "no room"}], "no room"), ([], "broke")]
)
def test_the_form_lists_pulls_and_saves(ending, said, monkeypatch):
    reports = [{"status": "pulling", "total": 4_000_000_000, "completed": 1_000_000_000}, *ending]
    with mock_ollama(monkeypatch, {"poet": model(tools=False), "mine": model()}, pull=reports):
        form, shown = SourceForm(), []
        form.status.observe(lambda change: shown.append(change["new"]), "value")
        form.kind.value = "ollama"
        assert form.installed.options == ("mine",) and form.pull_button in form.offers.children
        form.pull()
        assert "1.00 of 4.00 GB" in shown[0] and form.progress.value == 0.25 and said in shown[-1]
        form.save()
        reopened = SourceForm()
    chosen = ollama.RECOMMENDED if said == "is installed" else "mine"
    assert (reopened.kind.value, reopened.installed.value, setting("AGENTLAB_MODEL")) == ("ollama", chosen, chosen)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_saving_a_key_keeps_the_other_lines_and_makes_the_file_private(codec):
    file, theirs = Path(os.environ["AGENTLAB_ENV_FILE"]), "# Grüße\r\nDB='a b'\r\n"
    file.write_bytes(f"{theirs}AGENTLAB_SOURCE=gone".encode(codec))
    file.chmod(0o644)
    choose("claude", "", "made-up-secret")
    assert file.read_bytes().startswith(theirs.encode(codec))
    assert (setting("AGENTLAB_SOURCE"), setting("ANTHROPIC_API_KEY")) == ("claude", "made-up-secret")
    assert os.name == "nt" or stat.S_IMODE(file.stat().st_mode) == 0o600


def test_the_form_can_be_reached_when_the_saved_source_has_gone_bad(tmp_path, monkeypatch, capsys):
    import agentlab

    monkeypatch.chdir(tmp_path)
    Path(os.environ["AGENTLAB_ENV_FILE"]).write_text("AGENTLAB_SOURCE=moved/away\n", encoding="utf-8")
    with pytest.raises(SetupError, match=r"(?s)\.env sets AGENTLAB_SOURCE=moved/away.*form in lesson 00"):
        agentlab.lesson("chat")
    assert agentlab.lesson("start").source == "scripted" and "moved/away" in capsys.readouterr().out
    form = SourceForm()
    assert (form.kind.value, form.where.value) == ("path", "moved/away")


@pytest.mark.ollama
def test_a_real_model_calls_read_file_unprompted(real_ollama, folder, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", real_ollama)
    (folder / "notes.txt").write_bytes(b"The heron stands in the reeds.\n")
    done = run(command("run", "--source", "ollama", "Where does the heron stand? See notes.txt"), cwd=folder)
    asked, answered = done.stdout.split("←")
    assert done.returncode == 0 and 'read_file(path="notes.txt")' in asked and "reeds" in answered.split("\n", 1)[1]
    server = ollama.Ollama()
    assert [loaded["context_length"] for loaded in server.ask("ps")["models"]] == [ollama.WINDOW]
    assert server.describe("smollm3-3b").own_window == 8192
