"""What the loopback port does with a request: see that it is fit to send, send it, and pass the reply back."""

import asyncio
import json
import re
import secrets
from contextlib import aclosing, suppress
from typing import Any

import anthropic
import httpx2
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from agentlab.messages import Json
from agentlab.wire import sse
from agentlab.wire.bridge import Bridge
from agentlab.wire.connect import Link
from agentlab.wire.tap import PARSED

LARGEST = 32_000_000  # bytes in a request, as the API allows
# Only these are served. Others, such as batches, could spend money that the caps do not see.
# Some agents expect their base URL to end in /v1, and so leave that out.
ROUTES = {
    "POST": re.compile(r"(?:/v1)?(/messages(?:/count_tokens)?)"),
    "GET": re.compile(r"(?:/v1)?(/models(?:/\w[\w.:-]*)?)"),
}
PASSED_ON = ("accept", "anthropic-version", "anthropic-beta", "user-agent")
PASSED_BACK = ("content-type", "request-id", "retry-after", "retry-after-ms", "x-should-retry", "x-agentlab")


class Refused(Exception):
    def __init__(self, status: int, kind: str, message: str) -> None:
        self.response = sse.error_response(status, kind, f"agentlab: {message}")


class Gateway:
    """An ASGI application, which is the form that a Python web server takes one in."""

    def __init__(self, link: Link, token: str, model: str | None) -> None:
        self.link = link
        self.token = token
        self.model = model
        self.bridge = Bridge(link.client, link.tap)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            onward = await self.admit(Request(scope, receive))
        except Refused as refused:
            await self.whole(refused.response)(scope, receive, send)
            return
        except ClientDisconnect:
            return
        # If the program hangs up, so do we. Otherwise a model would work on, and be paid for it.
        replying = asyncio.create_task(self.reply(onward, scope, receive, send))
        hanging_up = asyncio.ensure_future(receive())
        try:
            await asyncio.wait([replying, hanging_up], return_when=asyncio.FIRST_COMPLETED)
        finally:
            hanging_up.cancel()
            replying.cancel()
        with suppress(asyncio.CancelledError):
            await replying

    # On the way in

    async def admit(self, request: Request) -> httpx2.Request:
        self.check_token(request)
        url = f"{str(self.link.client.base_url).rstrip('/')}/v1{route_of(request)}"
        headers = [(name, value) for name, value in request.headers.raw if name.decode() in PASSED_ON]
        content = await read(request)
        extensions: Json = {"timeout": httpx2.Timeout(self.link.client.timeout).as_dict()}
        if request.method == "POST":
            body = parsed(content)
            if self.model and body.get("model") != self.model:
                body["model"] = self.model
                content = json.dumps(body).encode()
            extensions[PARSED] = body
        query = request.url.query
        return httpx2.Request(
            request.method, url, params=query, headers=headers, content=content, extensions=extensions
        )

    def check_token(self, request: Request) -> None:
        for header in ("x-api-key", "authorization"):
            offered = request.headers.get(header, "").removeprefix("Bearer ")
            if secrets.compare_digest(offered.encode(), self.token.encode()):
                return
        raise Refused(401, "authentication_error", "use the key that this run was given in ANTHROPIC_API_KEY.")

    # On the way back

    async def reply(self, onward: httpx2.Request, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self.bridge.handle_async_request(onward)
            if not response.is_success:
                await response.aread()
        except Exception as error:
            response = failure(error, onward)
        async with aclosing(response):
            if response.is_success:
                await stream(response, send)
            else:
                await self.whole(response)(scope, receive, send)

    def whole(self, response: httpx2.Response) -> Response:
        text = self.link.trace.scrub(response.text)  # a server that refuses a key may quote it
        return Response(text, response.status_code, headers_of(response))


def route_of(request: Request) -> str:
    if request.method in ROUTES:
        match = ROUTES[request.method].fullmatch(request.scope["path"])
        if match:
            return match[1]
    raise Refused(404, "not_found_error", "only /v1/messages, /v1/messages/count_tokens and /v1/models are served.")


async def read(request: Request) -> bytes:
    too_large = Refused(413, "request_too_large", f"a request may have at most {LARGEST:,} bytes.")
    if int(request.headers.get("content-length", 0)) > LARGEST:
        raise too_large
    content = bytearray()
    async for piece in request.stream():
        content += piece
        if len(content) > LARGEST:
            raise too_large
    return bytes(content)


def parsed(content: bytes) -> Json:
    """The source judges the rest. This much the trace needs, and the caps."""
    try:
        body = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise Refused(400, "invalid_request_error", f"the request is not valid JSON ({error}).") from None
    if not isinstance(body, dict) or not isinstance(body.get("messages"), list):
        raise Refused(400, "invalid_request_error", "the request must be a JSON object with a list of messages.")
    return body


def failure(error: Exception, onward: httpx2.Request) -> httpx2.Response:
    address = onward.url.netloc.decode()
    if isinstance(error, httpx2.TimeoutException):
        return Refused(504, "timeout_error", f"{address} did not answer in time.").response
    if isinstance(error, httpx2.TransportError):
        return Refused(502, "api_error", f"no answer came from {address} ({error}).").response
    if isinstance(error, anthropic.AnthropicError):
        return Refused(400, "invalid_request_error", str(error)).response
    return Refused(400, "invalid_request_error", f"the request could not be handled ({error!r}).").response


def headers_of(response: httpx2.Response) -> dict[str, str]:
    return {name: value for name, value in response.headers.items() if name in PASSED_BACK}


async def stream(response: httpx2.Response, send: Send) -> None:
    """If the source breaks off, this raises, and the server breaks off too: half a reply must not look whole."""
    headers: list[Any] = [(name.encode(), value.encode()) for name, value in headers_of(response).items()]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    async for piece in response.aiter_bytes():
        await send({"type": "http.response.body", "body": piece, "more_body": True})
    await send({"type": "http.response.body"})
