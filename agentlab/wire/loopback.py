"""A link's transport on a port of this computer, so that any program can be traced and capped."""

import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import uvicorn

from agentlab.background import alongside
from agentlab.wire.connect import Link
from agentlab.wire.gateway import Gateway
from agentlab.wire.sources import NO_KEY_NEEDED

HOST = "127.0.0.1"
# Every other ANTHROPIC_* variable is held back: each either is a credential, or says where to find or to send one.
HARMLESS = ("ANTHROPIC_MODEL", "ANTHROPIC_LOG")
SHORTEST_KEY = 8  # anything shorter could turn up in an innocent variable


@dataclass(frozen=True)
class Port:
    url: str
    token: str  # the only key that it answers to. It is worth nothing once the port has closed
    real_keys: list[str] = field(repr=False)

    def environment(self) -> dict[str, str]:
        """This process's variables, without any real key, and with those that lead a program to the port."""
        variables = {name: value for name, value in os.environ.items() if not self.is_secret(name, value)}
        variables["ANTHROPIC_BASE_URL"] = self.url
        variables["ANTHROPIC_API_KEY"] = self.token
        direct = variables.get("no_proxy") or variables.get("NO_PROXY") or ""
        if direct != "*":  # a proxy would look for the port on its own machine
            direct = f"{direct},{HOST}".lstrip(",")
        variables["NO_PROXY"] = direct
        if os.name != "nt":  # where the two spellings are one variable
            variables["no_proxy"] = direct
        return variables

    def is_secret(self, name: str, value: str) -> bool:
        if name.startswith("ANTHROPIC_") and name not in HARMLESS:
            return True
        return name == "AGENTLAB_SERVER_KEY" or any(key in value for key in self.real_keys)


@contextmanager
def serving(link: Link, model: str | None = None) -> Iterator[Port]:
    """With a `model`, every request goes to that one, whichever it names."""
    token = f"agentlab-{secrets.token_urlsafe(24)}"
    keys = real_keys(link)
    link.trace.secrets.update([token, *keys])
    config = uvicorn.Config(
        Gateway(link, token, model),
        lifespan="off",
        ws="none",
        proxy_headers=False,
        access_log=False,
        log_config=None,
        log_level="critical",  # the terminal belongs to the program, and the trace has every fault
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    # It listens from here on, so a request that comes before the server has started just waits.
    with socket.create_server((HOST, 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a small piece of a reply waits 40 ms
        url = f"http://{HOST}:{listener.getsockname()[1]}"
        with alongside(lambda: server.run([listener])):
            try:
                yield Port(url, token, keys)
            finally:
                server.should_exit = True


def real_keys(link: Link) -> list[str]:
    keys = [link.client.api_key, link.client.auth_token]
    keys += [os.environ.get(name) for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AGENTLAB_SERVER_KEY")]
    return [key for key in keys if key and key != NO_KEY_NEEDED and len(key) >= SHORTEST_KEY]
