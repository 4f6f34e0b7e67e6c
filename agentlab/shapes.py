"""One message can be written in many ways. These give the form in which two ways of writing it are equal."""

import hashlib
import json
from typing import Any

from agentlab.messages import Json, blocks


def unmarked(part: Json) -> Json:
    """A block or a tool without its cache mark, which an agent moves from one request to the next."""
    return {name: value for name, value in part.items() if name != "cache_control"}


def plain_part(part: Json) -> Json:
    """A block or a tool without what makes no difference to the model: nulls, defaults and cache marks."""
    plain = {}
    for name, value in unmarked(part).items():
        if value is not None and value is not False:
            plain[name] = value
    if plain.get("type") == "tool_result" and isinstance(plain.get("content"), list):
        plain["content"] = plain_content(plain["content"])
    return plain


def plain_content(content: Any) -> str | list[Json]:
    """A list of one text block means the same as its text."""
    parts = [plain_part(block) for block in blocks(content)]
    if len(parts) == 1 and set(parts[0]) == {"type", "text"}:
        return str(parts[0]["text"])
    return parts


def plain_message(message: Any) -> Any:
    if not isinstance(message, dict):
        return message
    return {**plain_part(message), "content": plain_content(message.get("content"))}


def fingerprint(value: Any, sort_keys: bool = True) -> bytes:
    """A short stand-in for a JSON value, by which to find an equal one."""
    text = json.dumps(value, sort_keys=sort_keys, default=repr)
    return hashlib.blake2b(text.encode("ascii"), digest_size=16).digest()
