"""A server that is not Anthropic's: its address, what it may be told, and whether it speaks the right protocol."""

import json
import os
from contextlib import closing
from typing import Any

import httpx2

from agentlab.settings import SetupError
from agentlab.wire import sse
from agentlab.wire.network import Send
from agentlab.wire.parts import type_of

SERVER_HEADERS = {"accept", "content-type", "anthropic-version", "anthropic-beta"}
NO_SUCH_ROUTE = (404, 405, 501)
OPENAI_ONLY = (
    "This server speaks only OpenAI's protocol, and agentlab needs Anthropic's Messages API (/v1/messages). "
    "Current versions of Ollama, llama.cpp and vLLM speak both, so update the server, or use the source `ollama`. "
    "For a hosted service, put a gateway that translates, such as LiteLLM, in front of it."
)

NO_THREADS = (
    "Only Claude and the stand-in keep threads. This server would answer the newest message alone, "
    "so it was not sent. Send the whole history."
)


def server_url(source: str) -> str:
    try:
        url = httpx2.URL(source)
    except httpx2.InvalidURL as error:
        raise SetupError(f"The source is not a valid URL: {error}.") from None
    if url.userinfo or url.query or not url.host:
        raise SetupError("Give the server as http://HOST:PORT. If it needs a key, set AGENTLAB_SERVER_KEY.")
    address = source.rstrip("/")
    for ending in ("/chat/completions", "/messages", "/v1"):  # the SDK adds /v1/messages itself
        address = address.removesuffix(ending)
    return address


def without_credentials(send: Send, key: str | None) -> Send:
    """The SDK adds ANTHROPIC_CUSTOM_HEADERS to every request. Another server must never see them."""

    def cleaned(request: httpx2.Request) -> httpx2.Response:
        allowed = set(SERVER_HEADERS)
        for line in os.getenv("ANTHROPIC_CUSTOM_HEADERS", "").split("\n"):
            allowed.discard(line.split(":")[0].strip().lower())
        headers = {name: value for name, value in request.headers.items() if name in allowed}
        headers["authorization"] = f"Bearer {key}"
        body = request.read()
        return send(
            httpx2.Request(request.method, request.url, headers=headers, content=body, extensions=request.extensions)
        )

    return cleaned


def without_threads(send: Send) -> Send:
    """Other servers ignore `thread` in silence. On this refusal, the SDK's tool runner sends the whole history."""

    def guarded(request: httpx2.Request) -> httpx2.Response:
        content = request.read()
        if b"previous_message_id" not in content:  # much quicker than reading the JSON
            return send(request)
        if type_of(json.loads(content), "thread") != "continue":
            return send(request)
        details = {"error_code": "thread_unsupported_request"}
        error = {"type": "invalid_request_error", "message": NO_THREADS, "details": details}
        return sse.json_response({"type": "error", "error": error}, 400)

    return guarded


def with_quirks_mended(send: Send) -> Send:
    """Turn two answers that would puzzle any loop into ones that the SDK understands."""

    def mended(request: httpx2.Request) -> httpx2.Response:
        response = send(request)
        streaming = "event-stream" in response.headers.get("content-type", "")
        if streaming or not request.url.path.endswith("/messages"):
            return response
        if not response.is_success and response.status_code not in NO_SUCH_ROUTE:
            return response
        body = json_object(response)
        if body.get("type") == "message" and body.get("content") is None:  # Ollama's way to say nothing
            return sse.json_response({**body, "content": []})
        understood = body.get("type") == "error" or "content" in body
        if not understood and ("choices" in body or has_openai_routes(send, request)):
            return sse.error_response(404, "not_found_error", OPENAI_ONLY, {"x-agentlab": "protocol"})
        return response

    return mended


def json_object(response: httpx2.Response) -> dict[str, Any]:
    with closing(response):
        data = response.read()
    try:
        return {**json.loads(data)}
    except (ValueError, TypeError):
        return {}


def has_openai_routes(send: Send, failed: httpx2.Request) -> bool:
    """Neither question runs a model: one asks for a list, and the other is empty."""
    base = str(failed.url).rsplit("/messages", 1)[0]
    brief = {"timeout": httpx2.Timeout(5).as_dict()}
    try:
        listed = send(httpx2.Request("GET", f"{base}/models", extensions=brief))
        if "data" in json_object(listed):
            return True
        asked = send(httpx2.Request("POST", f"{base}/chat/completions", json={}, extensions=brief))
        return bool(json_object(asked)) and asked.status_code not in NO_SUCH_ROUTE
    except httpx2.TransportError:
        return False
