"""Ollama: finding it, choosing a model that can call tools, and getting that model a large enough window.

Ollama's default window is 4,096 tokens, and it drops whatever does not fit. Its Messages API cannot ask for more.
So we make a twin of the model, `agentlab/NAME`, with a larger one. A twin shares the model's files, and takes no room.
"""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import anthropic
import httpx2

from agentlab.messages import Json
from agentlab.settings import SetupError, number, setting
from agentlab.wire.network import Send, http_client

PORT = 11434
WINDOW = 16_384  # tokens: room for every lesson, and a 4B model still fits a laptop with 8 GB
TWINS = "agentlab/"
# Trained for tools, small enough for a laptop, and it answers without thinking first, which is slow on a CPU.
RECOMMENDED = "qwen3:4b-instruct"
RECOMMENDATION = f"{RECOMMENDED} (about 2.5 GB; untested by the authors)"
HOW_TO_START = {
    "darwin": "Open the Ollama app. If you do not have it, get it from https://ollama.com/download",
    "win32": "Start Ollama from the Start menu. If you do not have it, run: winget install Ollama.Ollama",
    "linux": "Run `sudo systemctl start ollama`, or `ollama serve` in another terminal. If you do not have it, "
    "follow https://ollama.com/download/linux",
}


@dataclass(frozen=True)
class Model:
    name: str
    calls_tools: bool
    precision: str
    own_window: int  # 0 if the model leaves it to the server
    window: int  # what it will have here


def address() -> str:
    """OLLAMA_HOST, read as Ollama reads it: the scheme, the host and the port may each be left out."""
    given = (setting("OLLAMA_HOST") or "").strip("\"'")
    try:
        if "://" in given:
            parts = urlsplit(given)
            port = parts.port
        else:
            if given.count(":") > 1 and "[" not in given:
                given = f"[{given}]"  # a bare IPv6 address
            parts = urlsplit(f"http://{given}")
            port = parts.port or PORT
        host = parts.hostname
        if host in (None, "0.0.0.0"):  # the server listens everywhere, so also here
            host = "127.0.0.1"
        if host == "::":
            host = "::1"
        return str(httpx2.URL(scheme=parts.scheme, host=host, port=port, path=parts.path)).rstrip("/")
    except (ValueError, httpx2.InvalidURL):
        raise SetupError(f"OLLAMA_HOST should look like 127.0.0.1:{PORT}, but it is {given!r}.") from None


class Ollama:
    def __init__(self) -> None:
        self.url = address()
        self.http = http_client(httpx2.URL(self.url).host)
        self._served_as: dict[str, str] = {}

    def ask(self, route: str, question: Json | None = None) -> Json:
        timeout = httpx2.Timeout(60, connect=5)
        try:
            if question is None:
                response = self.http.get(f"{self.url}/api/{route}", timeout=timeout)
            else:
                response = self.http.post(f"{self.url}/api/{route}", json=question, timeout=timeout)
        except httpx2.TransportError:
            raise SetupError(self.not_running()) from None
        return self.understand(response.text)

    def understand(self, text: str) -> Json:
        try:
            answer: Json = {**json.loads(text)}
        except (ValueError, TypeError):
            raise SetupError(self.not_ollama()) from None
        if "error" in answer:
            raise SetupError(f"Ollama says: {answer['error']}")
        return answer

    def not_running(self) -> str:
        return f"Ollama does not answer at {self.url}. {HOW_TO_START.get(sys.platform, HOW_TO_START['linux'])}"

    def not_ollama(self) -> str:
        return f"What answers at {self.url} is not Ollama. Check OLLAMA_HOST, or give that address as the source."

    def describe(self, name: str) -> Model:
        shown = self.ask("show", {"model": name})
        if "capabilities" not in shown:
            raise SetupError("This Ollama is too old for the Messages API. Update it: https://ollama.com/download")
        own_window = 0
        found = re.search(r"^num_ctx\s+(\d+)", shown.get("parameters") or "", re.MULTILINE)
        if found:
            own_window = int(found[1])
        window = number("AGENTLAB_WINDOW", 0) or max(own_window, WINDOW)
        for fact, value in (shown.get("model_info") or {}).items():
            if fact.endswith(".context_length"):  # the most that it was trained for
                window = min(window, value)
        precision = shown.get("details", {}).get("quantization_level", "")
        return Model(name, "tools" in shown["capabilities"], precision, own_window, int(window))

    def installed(self) -> list[str]:
        """The user's models on this server, without our twins and without those that run in Ollama's cloud."""
        listed = self.ask("tags")
        if "models" not in listed:
            raise SetupError(self.not_ollama())
        names = []
        for entry in listed["models"] or []:
            if not entry["name"].startswith(TWINS) and not entry.get("remote_host"):
                names.append(entry["name"].removesuffix(":latest"))
        return sorted(names)

    def tool_models(self) -> list[str]:
        return [name for name in self.installed() if self.describe(name).calls_tools]

    def choose(self, wanted: str | None) -> Model:
        """The model of that name, or with no name, the best that is installed."""
        usable = self.tool_models()
        if wanted:
            return self.named(wanted, usable)
        if RECOMMENDED in usable:
            return self.describe(RECOMMENDED)
        if usable:
            return self.describe(usable[0])
        raise SetupError(
            f"Ollama has no model that can call tools. We suggest {RECOMMENDATION}. Press Pull in lesson 00's form, "
            f"or run: ollama pull {RECOMMENDED}"
        )

    def named(self, wanted: str, usable: list[str]) -> Model:
        others = f"Installed models that can call tools: {', '.join(usable) or 'none'}."
        try:
            model = self.describe(wanted)
        except SetupError as error:
            raise SetupError(f"{error}. To get it, run `ollama pull {wanted}`. {others}") from None
        if not model.calls_tools:
            raise SetupError(f"{wanted} cannot call tools. {others}")
        return model

    def pull(self, name: str) -> Iterator[Json]:
        """Download a model. Each report has a `status`, and while bytes arrive, `completed` and `total`."""
        report: dict[str, Any] = {}
        timeout = httpx2.Timeout(600, connect=5)
        try:
            with self.http.stream("POST", f"{self.url}/api/pull", json={"model": name}, timeout=timeout) as response:
                for line in filter(None, response.iter_lines()):
                    report = self.understand(line)
                    yield report
        except httpx2.ConnectError:
            raise SetupError(self.not_running()) from None
        except httpx2.TransportError:
            report = {}
        if report.get("status") != "success":
            raise SetupError("The download broke off. Pull again: it carries on from where it was.")

    def served_as(self, name: str) -> str:
        """The name under which a model has its window: its own, or that of a twin, made on first use."""
        if name not in self._served_as:
            model = self.describe(name)
            twin = name
            if model.window != model.own_window:
                twin = TWINS + name.replace("/", "-")
                larger = {"num_ctx": model.window}
                self.ask("create", {"model": twin, "from": name, "parameters": larger, "stream": False})
            self._served_as[name] = twin
        return self._served_as[name]

    def with_window(self, send: Send) -> Send:
        """Send each request to its model's twin."""

        def redirected(request: httpx2.Request) -> httpx2.Response:
            if not request.url.path.endswith("/messages"):
                return send(request)
            body = json.loads(request.read())
            try:
                body["model"] = self.served_as(str(body.get("model")))
            except SetupError as error:
                raise anthropic.AnthropicError(str(error)) from None  # the one kind that the SDK lets through
            return send(httpx2.Request("POST", request.url, json=body, extensions=request.extensions))

        return redirected
