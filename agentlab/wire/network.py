"""Sending a request to a real server, in a way that can be watched and broken off."""

import functools
import ipaddress
import socket
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import Any

import anthropic
import httpx2

from agentlab.background import relay

Send = Callable[[httpx2.Request], httpx2.Response]
ON_SILENCE = "agentlab.on_silence"  # a request's extension: what to call while the server says nothing
# A body is passed on decoded, so the headers that describe its encoding no longer hold.
STALE_HEADERS = ("content-encoding", "content-length", "transfer-encoding")


def is_loopback(host: str) -> bool:
    if host == "localhost" or host.endswith(".localhost"):
        return True
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


def http_client(host: str) -> httpx2.Client:
    """A client for one host. Each request gets a connection of its own, so that it can be hung up alone."""
    limits = httpx2.Limits(max_keepalive_connections=0)
    if is_loopback(host):  # a proxy would look for the server on its own machine
        return httpx2.Client(transport=httpx2.HTTPTransport(limits=limits))
    try:
        return anthropic.DefaultHttpxClient(limits=limits, follow_redirects=False)
    except (ImportError, ValueError, httpx2.InvalidURL) as error:
        problem = f"The proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used. Mend or unset it. ({error})"
        raise anthropic.AnthropicError(problem) from None


def network() -> Send:
    client_for = functools.cache(http_client)

    def send(request: httpx2.Request) -> httpx2.Response:
        return Exchange(client_for(request.url.host), request).response()

    return send


def with_body(response: httpx2.Response, body: httpx2.SyncByteStream | httpx2.AsyncByteStream) -> httpx2.Response:
    headers = [(name, value) for name, value in response.headers.multi_items() if name not in STALE_HEADERS]
    return httpx2.Response(response.status_code, headers=headers, stream=body)


class Exchange(httpx2.SyncByteStream):
    """One request, and the body of its response."""

    def __init__(self, client: httpx2.Client, request: httpx2.Request) -> None:
        self.client = client
        self.request = request
        self.socket: socket.socket | None = None
        request.extensions = {**request.extensions, "trace": self.note_socket}
        self.arriving = relay(self.receive, request.extensions.get(ON_SILENCE, lambda seconds: None))

    def receive(self) -> Iterator[Any]:
        """First the response, then each piece of its body."""
        with closing(self.client.send(self.request, stream=True)) as response:
            yield response
            yield from response.iter_bytes()

    def response(self) -> httpx2.Response:
        try:
            return with_body(next(self.arriving), self)
        except BaseException:
            self.close()
            raise

    def __iter__(self) -> Iterator[bytes]:
        return self.arriving

    def note_socket(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self.socket = details["return_value"].get_extra_info("socket")

    def close(self) -> None:
        """Hang up. Otherwise a local model would work on, and keep the next request waiting."""
        self.arriving.close()
        if self.socket:
            with suppress(OSError):  # it has been closed already
                self.socket.shutdown(socket.SHUT_RDWR)
