"""Choosing what answers: the stand-in, Claude, a local server or a recording."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import anthropic
import httpx2

from agentlab.cost import DEFAULT_MODEL
from agentlab.events import Trace
from agentlab.settings import SetupError, number, setting
from agentlab.wire import standin
from agentlab.wire.recording import Recording
from agentlab.wire.scripts import Script
from agentlab.wire.tap import Send, Tap

NOWHERE = "http://agentlab.invalid"  # offline sources answer before anything is sent
NO_KEY = "No API key was found. Put ANTHROPIC_API_KEY in the environment or in a .env file."
SERVER_HEADERS = {"accept", "content-type", "anthropic-version", "anthropic-beta"}


@dataclass(frozen=True)
class Link:
    client: anthropic.Anthropic
    model: str
    trace: Trace
    tap: Tap = field(repr=False)

    @property
    def source(self) -> str:
        return self.tap.source

    @property
    def label(self) -> str:
        return self.tap.label.replace("{model}", self.model)

    def __repr__(self) -> str:
        return f"<Link to {self.label}>"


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
    source = str(source or setting("AGENTLAB_SOURCE") or "scripted")
    model, faults = model or setting("AGENTLAB_MODEL"), list(faults)
    if faults and source != "scripted":
        raise SetupError('Faults can be staged only on the stand-in: use connect("scripted", faults=...).')
    key: str | None = "unused"
    url: str | None = NOWHERE
    send: Send
    if source == "scripted":
        kind, label, send = "scripted", standin.LABEL, standin.StandIn(scripts, faults, window, pace)
    elif source == "claude":
        kind, label, send, url = "live", "live: {model}", network(), None
        key = None if os.environ.get("ANTHROPIC_API_KEY") else setting("ANTHROPIC_API_KEY")
    elif source.startswith(("http://", "https://")):
        url, key = server_url(source), setting("AGENTLAB_SERVER_KEY") or key
        kind, label, send = (
            "live",
            f"live: {{model}} at {urlsplit(url).netloc}",
            without_credentials(network(), key),
        )
        model = model or "local-model"
    elif Path(source).expanduser().exists():
        recording = Recording(Path(source).expanduser(), pace)
        kind, label, send, model = "recorded", recording.label, recording, recording.model
    else:
        raise SetupError(f"The source {source!r} is not `scripted`, `claude`, an http(s):// URL or a recording's path.")
    tap = Tap(
        send,
        trace or Trace(),
        kind,
        label,
        number("AGENTLAB_MAX_REQUESTS", 200) if max_requests is None else max_requests,
        number("AGENTLAB_MAX_DOLLARS", 1.0) if max_dollars is None else max_dollars,
        number("AGENTLAB_MAX_TOKENS", 2_000_000),
    )
    try:
        client = anthropic.Anthropic(api_key=key, base_url=url, http_client=anthropic.DefaultHttpxClient(transport=tap))
    except anthropic.CredentialsError as error:
        raise SetupError(f"{NO_KEY} ({error})") from None
    if not (client.api_key or client.auth_token or client.credentials):
        raise SetupError(NO_KEY)
    if not (client.api_key or "").isascii():
        raise SetupError("The API key holds a character that no key has, perhaps a curly quote. Paste it again.")
    return Link(client, model or DEFAULT_MODEL, tap.trace, tap)


def network() -> Send:
    http = anthropic.DefaultHttpxClient(follow_redirects=False)  # unlike a bare transport, it reads proxy variables
    return lambda request: http.send(request, stream=True)


def server_url(source: str) -> str:
    try:
        url = httpx2.URL(source)
    except httpx2.InvalidURL as error:
        raise SetupError(f"The source is not a valid URL: {error}.") from None
    if url.userinfo or url.query or not url.host:
        raise SetupError("Give the server as http://HOST:PORT. If it needs a key, set AGENTLAB_SERVER_KEY.")
    return source.rstrip("/").removesuffix("/messages").removesuffix("/v1")


def without_credentials(send: Send, key: str | None) -> Send:
    """The SDK adds ANTHROPIC_CUSTOM_HEADERS to every request. Another server must never see them."""

    def cleaned(request: httpx2.Request) -> httpx2.Response:
        custom = {line.split(":")[0].strip().lower() for line in os.getenv("ANTHROPIC_CUSTOM_HEADERS", "").split("\n")}
        headers = {name: value for name, value in request.headers.items() if name in SERVER_HEADERS - custom}
        headers["authorization"] = f"Bearer {key}"
        body, timeouts = request.read(), request.extensions
        return send(httpx2.Request(request.method, request.url, headers=headers, content=body, extensions=timeouts))

    return cleaned


def advice(error: anthropic.AnthropicError) -> str:
    """One line that says what to do about a failed request."""
    if isinstance(error, anthropic.APIConnectionError):
        return f"Nothing answers at {error.request.url.netloc.decode()}. Start the server, or check the address."
    if isinstance(error, anthropic.AuthenticationError):
        return "The key was refused. Check ANTHROPIC_API_KEY (or AGENTLAB_SERVER_KEY, for a server of your own)."
    said = " ".join(str(Trace().scrub(getattr(error, "api_message", None) or str(error))).split())[:600]
    if isinstance(error, anthropic.NotFoundError):
        return f"The model or the address was not found ({said}). Name a model with --model or AGENTLAB_MODEL."
    return f"The request was refused: {said}"
