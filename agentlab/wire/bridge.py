"""A way into a link's transport for async code: `link.async_client`, and the loopback port.

There is still only the one transport, with its trace and its caps. Each exchange runs on it in a thread.
"""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import closing
from typing import Any

import anthropic
import httpx2

from agentlab.background import relay_async
from agentlab.wire.network import with_body
from agentlab.wire.sources import NO_KEY_NEEDED

CREDENTIALS = ("authorization", "x-api-key")


def async_twin(client: anthropic.Anthropic, transport: httpx2.BaseTransport) -> anthropic.AsyncAnthropic:
    http = anthropic.DefaultAsyncHttpxClient(transport=Bridge(client, transport))
    twin = anthropic.AsyncAnthropic(api_key=NO_KEY_NEEDED, base_url=client.base_url, http_client=http)
    if client.timeout != twin.timeout:
        return twin.with_options(timeout=client.timeout)
    return twin


class Bridge(httpx2.AsyncBaseTransport):
    """Whatever key a request comes with is dropped, and it goes on with that of `client`."""

    def __init__(self, client: anthropic.Anthropic, transport: httpx2.BaseTransport) -> None:
        self.http = httpx2.Client(transport=transport, auth=client.custom_auth, trust_env=False)
        self.headers = {name: value for name, value in client.default_headers.items() if isinstance(value, str)}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        headers = httpx2.Headers(self.headers)
        for name, value in request.headers.items():
            if name not in CREDENTIALS:
                headers[name] = value
        body = await request.aread()
        onward = httpx2.Request(request.method, request.url, headers=headers, content=body)
        onward.extensions = request.extensions
        arriving = relay_async(lambda: self.exchange(onward))
        response = await anext(arriving)
        return with_body(response, Body(arriving))

    def exchange(self, request: httpx2.Request) -> Iterator[Any]:
        """First the response, then each piece of its body."""
        with closing(self.http.send(request, stream=True)) as response:
            yield response
            yield from response.iter_bytes()


class Body(httpx2.AsyncByteStream):
    def __init__(self, arriving: AsyncGenerator[bytes, None]) -> None:
        self.arriving = arriving

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self.arriving

    async def aclose(self) -> None:
        await self.arriving.aclose()
