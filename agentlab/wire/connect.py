"""`connect`: a real SDK client on the chosen source, with the trace and the caps beneath it."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import anthropic
import httpx2

from agentlab.settings import SetupError, announce, number, setting
from agentlab.trace import Trace
from agentlab.window import HEADER as WINDOW_HEADER
from agentlab.wire import sources
from agentlab.wire.advice import advice
from agentlab.wire.bridge import async_twin
from agentlab.wire.network import network
from agentlab.wire.scripts import Script
from agentlab.wire.server import server_url, without_credentials
from agentlab.wire.sources import NOWHERE, Source
from agentlab.wire.standin import StandIn
from agentlab.wire.tap import Tap

__all__ = ["NOWHERE", "Link", "advice", "connect", "network", "server_url", "without_credentials"]

NO_KEY = "No API key was found. Put ANTHROPIC_API_KEY in the environment or in a .env file."
PATIENCE = anthropic.Timeout(3600, connect=5)  # a laptop can take longer over a reply than the SDK's ten minutes


@dataclass(frozen=True)
class Link:
    client: anthropic.Anthropic
    model: str
    trace: Trace
    tap: Tap = field(repr=False)
    notice: str = ""  # what a `.env` chose, if anything

    @property
    def source(self) -> str:
        return self.tap.source

    @property
    def label(self) -> str:
        return self.tap.label.replace("{model}", self.model)

    @cached_property
    def async_client(self) -> anthropic.AsyncAnthropic:
        """For a framework that needs one. It has the same source, trace and caps as `client`."""
        return async_twin(self.client, self.tap)

    def watch(self) -> AbstractContextManager[Any]:
        """In a notebook, show every request that the block makes, live, and leave a picture of them."""
        from agentlab.views.showing import watching  # only now, as nothing else here needs Jupyter

        return watching(self.trace)

    def __repr__(self) -> str:
        return f"<Link to {self.label}> {self.notice}".rstrip()


def connect(
    source: str | Path | None = None,
    model: str | None = None,
    *,
    max_requests: int | None = None,
    max_dollars: float | None = None,
    trace: Trace | None = None,
    scripts: Iterable[Script] = (),
    faults: Iterable[str | None] = (),
    window: int = 1_000_000,
    pace: float = 0,
) -> Link:
    """Return a real SDK client, traced and capped. `scripts`, `faults` and `window` shape the stand-in."""
    arguments = {
        "AGENTLAB_SOURCE": source or None,
        "AGENTLAB_MODEL": model or None,
        "AGENTLAB_MAX_REQUESTS": max_requests,
        "AGENTLAB_MAX_DOLLARS": max_dollars,
    }
    looked_up = [variable for variable, given in arguments.items() if given is None]
    looked_up += ["AGENTLAB_MAX_TOKENS", "AGENTLAB_WINDOW"]
    name = str(source or setting("AGENTLAB_SOURCE") or "scripted")
    if name == "ollama":
        looked_up.append("OLLAMA_HOST")

    stand_in = StandIn(scripts, faults, window, pace)
    if stand_in.faults and name != "scripted":
        raise SetupError('Faults can be staged only on the stand-in: use connect("scripted", faults=...).')
    try:
        chosen = find_source(name, model or setting("AGENTLAB_MODEL"), stand_in, pace)
    except SetupError as error:
        raise SetupError(f"{announce(looked_up)} {error}".lstrip()) from None

    tap = Tap(
        chosen.send,
        trace or Trace(),
        chosen.kind,
        chosen.label,
        max_requests=cap(max_requests, "AGENTLAB_MAX_REQUESTS", 200),
        max_dollars=cap(max_dollars, "AGENTLAB_MAX_DOLLARS", 1.0),
        max_tokens=cap(None, "AGENTLAB_MAX_TOKENS", 2_000_000),
        free=chosen.free,
        precision=chosen.precision,
    )
    notice = f"{announce(looked_up)} {chosen.remark}".strip()
    return Link(sdk_client(chosen, tap), chosen.model, tap.trace, tap, notice)


def find_source(name: str, model: str | None, stand_in: StandIn, pace: float) -> Source:
    if name == "scripted":
        return sources.scripted(stand_in, model)
    if name == "ollama":
        return sources.ollama(model)
    if name == "claude":
        return sources.claude(model)
    if name.startswith(("http://", "https://")):
        return sources.other_server(name, model)
    path = Path(name).expanduser()
    if path.exists():
        return sources.recorded(path, pace)
    raise SetupError(
        f"The source {name!r} is not `scripted`, `ollama`, `claude`, an http(s):// URL or a recording's path."
    )


def cap(given: float | None, variable: str, default: float) -> float:
    if given is None:
        return number(variable, default)
    return given


def sdk_client(source: Source, transport: httpx2.BaseTransport) -> anthropic.Anthropic:
    headers = dict(source.headers)
    if source.window:
        headers[WINDOW_HEADER] = str(source.window)
    http = anthropic.DefaultHttpxClient(transport=transport)
    try:
        client = anthropic.Anthropic(api_key=source.key, base_url=source.url, default_headers=headers, http_client=http)
    except anthropic.CredentialsError as error:
        raise SetupError(f"{NO_KEY} ({error})") from None
    if not (client.api_key or client.auth_token or client.credentials):
        raise SetupError(NO_KEY)
    if not (client.api_key or "").isascii():
        raise SetupError("The API key holds a character that no key has, perhaps a curly quote. Paste it again.")
    if source.may_be_slow:
        return client.with_options(timeout=PATIENCE)
    return client
