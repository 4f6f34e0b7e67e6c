"""Servers that imitate the API leave fields out, send null, and send numbers as text. These put each part right."""

import json
import math
from typing import Any

from agentlab.messages import Json, blocks

OPENAI_STOP_REASONS = {
    "stop": "end_turn",
    "tool_calls": "tool_use",
    "length": "max_tokens",
    "content_filter": "refusal",
}


def tidy_message(message: Json) -> Json:
    content = [tidy_block(block) for block in blocks(message.get("content")) if "type" in block]
    usage = tidy_usage(message.get("usage"))
    return {**message, "model": str(message.get("model") or ""), "content": content, "usage": usage}


def tidy_block(block: Json) -> Json:
    tidied = dict(block)
    if block["type"] == "text":
        tidied["text"] = str(block.get("text") or "")
    if block["type"] == "thinking":
        tidied["thinking"] = str(block.get("thinking") or "")
    if block["type"] == "tool_use":
        tidied["id"] = str(block.get("id") or "")
        tidied["name"] = str(block.get("name") or "unnamed")
        if not isinstance(block.get("input"), dict):
            tidied["input"] = {}
    return tidied


def read_arguments(sent: Any) -> Json:
    """A call's arguments, from an object or from its text. The ValueError is worded for the model."""
    value = sent
    if isinstance(sent, str) and sent.strip():
        try:
            value = json.loads(sent)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"they are not valid JSON ({error}).") from None
    if value is None or value == "":
        return {}
    if not isinstance(value, dict):
        raise ValueError("they must be one JSON object, with a name for each argument.")
    return value


def tidy_stop_reason(reason: Any, content: list[Json]) -> str:
    if reason:
        return OPENAI_STOP_REASONS.get(str(reason), str(reason))
    if any(block["type"] == "tool_use" for block in content):
        return "tool_use"
    return "end_turn"


def tidy_usage(usage: Any) -> Json:
    """Every count of tokens becomes a whole number. One that cannot be read is left out."""
    if not isinstance(usage, dict):
        return {}
    tidied: Json = {}
    for name, value in usage.items():
        if name == "cache_creation":
            tidied[name] = tidy_usage(value)
        elif not name.endswith("_tokens"):
            tidied[name] = value
        elif is_count(value):
            tidied[name] = int(float(value))
    return tidied


def is_count(value: Any) -> bool:
    try:
        return 0 <= float(value) < math.inf
    except (TypeError, ValueError):
        return False
