"""The things that can answer a request: the stand-in, Ollama, Claude, another server, or a recording."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from agentlab.cost import DEFAULT_MODEL
from agentlab.settings import from_file, number, setting
from agentlab.wire import standin
from agentlab.wire.network import Send, network
from agentlab.wire.ollama import Ollama
from agentlab.wire.recording import Recording
from agentlab.wire.server import server_url, with_quirks_mended, without_credentials, without_threads

NOWHERE = "http://agentlab.invalid"  # offline sources answer before anything is sent
NO_KEY_NEEDED = "unused"  # the SDK insists on one


@dataclass
class Source:
    kind: str  # "scripted", "recorded" or "live"
    label: str  # in which {model} stands for the model of each request
    send: Send
    model: str
    url: str | None = NOWHERE  # None leaves it to the SDK
    key: str | None = NO_KEY_NEEDED  # likewise
    headers: dict[str, str] = field(default_factory=dict)
    window: int = 0  # tokens, where we know
    may_be_slow: bool = False
    free: bool = False
    precision: str = ""
    remark: str = ""  # for the first line that the user sees


def scripted(stand_in: standin.StandIn, model: str | None) -> Source:
    return Source("scripted", standin.LABEL, stand_in, model or DEFAULT_MODEL)


def recorded(path: Path, pace: float) -> Source:
    recording = Recording(path, pace)
    return Source("recorded", recording.label, recording, recording.model, free=recording.free)


def claude(model: str | None) -> Source:
    source = Source("live", "live: {model}", network(), model or DEFAULT_MODEL, url=None)
    source.key = from_file("ANTHROPIC_API_KEY") or None
    workspace = setting("ANTHROPIC_WORKSPACE_ID")
    if workspace:
        source.headers["anthropic-workspace-id"] = workspace
    return source


def to_another_server(key: str) -> Send:
    send = without_credentials(network(), key)
    send = with_quirks_mended(send)
    return without_threads(send)


def ollama(wanted: str | None) -> Source:
    server = Ollama()
    model = server.choose(wanted)
    send = server.with_window(to_another_server(NO_KEY_NEEDED))
    label = f"live: {{model}} under Ollama at {urlsplit(server.url).netloc}"
    source = Source("live", label, send, model.name, server.url, window=model.window, may_be_slow=True, free=True)
    source.precision = model.precision
    return source


def other_server(address: str, model: str | None) -> Source:
    url = server_url(address)
    key = setting("AGENTLAB_SERVER_KEY") or NO_KEY_NEEDED
    remark = ""
    if address == from_file("AGENTLAB_SOURCE") and os.environ.get("AGENTLAB_SERVER_KEY"):
        # The file may be a stranger's, and the key is the user's own.
        key = NO_KEY_NEEDED
        remark = "Your AGENTLAB_SERVER_KEY is not sent to an address from a file: put both in one place."
    send = to_another_server(key)
    label = f"live: {{model}} at {urlsplit(url).netloc}"
    window = int(number("AGENTLAB_WINDOW", 0))
    return Source("live", label, send, model or "local-model", url, key, window=window, may_be_slow=True, remark=remark)
