import json
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import anthropic
import httpx2

from agentlab import Agent, connect
from agentlab.wire import rules, sse

ROOT = Path(__file__).parents[1]
EDIT = "replace one with 1 in a.txt"


def scripted(tools=(), wire=None, **options):
    """An agent on the stand-in, and its trace."""
    link = connect("scripted", **(wire or {}))
    return Agent(link.client, link.model, tools, on_event=link.trace.add, **options), link.trace


def valid(messages):
    rules.check({"messages": [*messages, {"role": "user", "content": "Go on."}]}, signatures=False)
    return True


def kinds(trace, kind):
    return [record for record in trace.records if record["kind"] == kind]


def call(name, id="t1", **arguments):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def message(*content, stop=None, model="claude-haiku-5-5", tokens=10):
    blocks = [{"type": "text", "text": block} if isinstance(block, str) else block for block in content]
    stop = stop or ("tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn")
    usage = {"input_tokens": tokens, "output_tokens": 5}
    return dict(id="m", type="message", role="assistant", model=model, content=blocks, stop_reason=stop, usage=usage)


def as_response(answer, body):
    return answer if isinstance(answer, httpx2.Response) else sse.respond(answer, bool(body.get("stream")))


def mocked(answer):
    """A plain SDK client. `answer` turns a request's JSON into a message or a response."""

    def handle(request):
        body = json.loads(request.content)
        return as_response(answer(body), body)

    http = anthropic.DefaultHttpxClient(transport=httpx2.MockTransport(handle))
    return anthropic.Anthropic(api_key="none", base_url="http://127.0.0.1:9", http_client=http)


def in_turn(*answers):
    """Give these answers, then "ok" for ever."""
    remaining = list(answers)
    return lambda body: remaining.pop(0) if remaining else message("ok")


@contextmanager
def server(answer):
    """The same on a loopback port. Yields its URL and the list of (headers, JSON) that it receives."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            seen.append(({name.lower(): value for name, value in self.headers.items()}, body))
            response = as_response(answer(body), body)
            with suppress(OSError):
                self.send_response(response.status_code)
                for name, value in response.headers.items():
                    if name != "transfer-encoding":
                        self.send_header(name, value)
                self.end_headers()
                for chunk in response.stream:
                    self.wfile.write(chunk)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{http.server_port}", seen
        finally:
            http.shutdown()


def command(*arguments):
    return [sys.executable, "-m", "agentlab", *map(str, arguments)]


def run(argv, stdin="", **options):
    return subprocess.run(argv, input=stdin, capture_output=True, encoding="utf-8", timeout=900, **options)
