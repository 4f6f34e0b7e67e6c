"""Taking a request apart, as the stand-in's rules, signatures and cache all need to."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from agentlab.messages import Json, blocks
from agentlab.shapes import plain_part


class Invalid(Exception):
    """The API would refuse this request."""


def need(condition: Any, where: str, problem: str, remedy: str) -> None:
    if not condition:
        raise invalid(where, problem, remedy)


def invalid(where: str, problem: str, remedy: str) -> Invalid:
    return Invalid(f"{where}: {problem}. To mend it: {remedy}.")


def type_of(body: Json, setting: str) -> str | None:
    """The type of a setting such as `thinking` or `tool_choice`, or None if it is left out."""
    value: Json = body.get(setting) or {}
    return value.get("type")


def turns(messages: list[Json]) -> list[tuple[int, str, list[Json]]]:
    """Neighbouring messages of one role count as one turn: (index of the first, role, blocks)."""
    merged: list[tuple[int, str, list[Json]]] = []
    role = None
    content: list[Json] = []
    for index, message in enumerate(messages):
        if message["role"] != role:
            role = message["role"]
            content = []
            merged.append((index, role, content))
        content.extend(blocks(message.get("content")))
    return merged


def parts(body: Json) -> Iterator[tuple[str, Json]]:
    """The request in the order that the model reads it, each part with its role."""
    for tool in body.get("tools") or []:
        yield "tools", tool
    for block in blocks(body.get("system") or []):
        yield "system", block
    for message in body["messages"]:
        for block in blocks(message.get("content")):
            yield message["role"], block


def canonical(part: Json) -> str:
    """A part without what makes no difference to the model: key order, nulls, defaults and cache marks."""
    return json.dumps(plain_part(part), sort_keys=True, ensure_ascii=False)


def digest(*texts: str) -> str:
    data = "\0".join(texts).encode("utf-8", "replace")
    return hashlib.sha256(data).hexdigest()[:8]
