"""Keeping the list of messages in a shape that the API accepts."""

import re
from typing import Any

from agentlab.events import AGENT_NOTE, Json, blocks, is_thinking

SURROGATE = re.compile("[\ud800-\udfff]")


def user(content: str | list[Json]) -> Json:
    return {"role": "user", "content": content}


def note(text: str) -> Json:
    return user(AGENT_NOTE + text)


def result_block(call: Json, text: str, failed: bool) -> Json:
    block = {"type": "tool_result", "tool_use_id": call["id"], "content": text}
    # Local servers drop `is_error`, so the text says it as well.
    return {**block, "content": f"Error: {text}", "is_error": True} if failed else block


def assistant(content: list[Json], calls: bool) -> list[Json]:
    """A reply as zero or one messages: no blank text, no thinking at the end, and no call that will not run."""
    kept = [b for b in content if (b["text"].strip() if b["type"] == "text" else calls or b["type"] != "tool_use")]
    while kept and is_thinking(kept[-1]):
        kept.pop()
    return [{"role": "assistant", "content": kept}] if kept else []


def without_thinking(messages: list[Json]) -> list[Json]:
    stripped = [
        {**m, "content": [b for b in blocks(m["content"]) if not is_thinking(b)]} if m["role"] == "assistant" else m
        for m in messages
    ]
    return [message for message in stripped if message["content"]]


def withhold_results(messages: list[Json]) -> None:
    """After a refusal, take out what provoked it. Left in, it would provoke every later request too."""
    results = [b for b in blocks(messages[-1]["content"]) if b["type"] == "tool_result"]
    if results:  # a user's reason that followed them goes too, as it may be the cause
        messages[-1] = user([{**b, "content": "(withheld: the model refused to go on from it)"} for b in results])


def encodable(value: Any) -> Any:
    """Replace lone surrogates, as in a badly encoded file name. One would break every later request."""
    if isinstance(value, str):
        return value if value.isascii() or not SURROGATE.search(value) else rejoin(value)
    if isinstance(value, dict):
        return {encodable(name): encodable(item) for name, item in value.items()}
    return [encodable(item) for item in value] if isinstance(value, list) else value


def rejoin(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
