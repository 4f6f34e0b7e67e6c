"""Every history in a trace, as one tree of messages. Requests that start alike share their nodes.

Two ways of writing a message lead to the same node. So cache marks, and text as a string or as a list, change nothing.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from agentlab import cost
from agentlab.messages import Json, blocks
from agentlab.shapes import fingerprint, plain_message, unmarked

NO_SUCH_CALL = "(no such call)"


def size_of(message: Json) -> int:
    return sum(cost.estimate(unmarked(block)) for block in blocks(message.get("content")))


def as_messages(sent: list[Any]) -> list[Json]:
    """A learner's list may hold anything, and that is just when they need to see it."""
    messages = []
    for item in sent:
        if isinstance(item, dict):
            messages.append(item)
        else:
            messages.append({"role": "(not a message)", "content": json.dumps(item, ensure_ascii=False)})
    return messages


@dataclass(eq=False, repr=False)
class History:
    """A last message and all that came before it. It has running totals, so that a long one costs no more to draw."""

    before: "History | None" = None
    message: Json = field(default_factory=dict)
    length: int = 0
    tokens: int = 0
    replies: int = 0
    calls: dict[str, str] = field(default_factory=dict)  # the tool that each call of the latest reply names, by id
    results: dict[str, int] = field(default_factory=dict)  # tokens, by tool
    after: dict[bytes, "History"] = field(default_factory=dict)

    def plus(self, messages: list[Json]) -> "History":
        history = self
        for message in messages:
            key = fingerprint(plain_message(message))
            if key not in history.after:
                history.after[key] = grown(history, message)
            history = history.after[key]
        return history

    def first(self, length: int) -> "History":
        history = self
        while history.before and history.length > length:
            history = history.before
        return history

    def since(self, start: int) -> list[Json]:
        """As `messages[start:]`."""
        messages = []
        history = self
        while history.before and history.length > start:
            messages.append(history.message)
            history = history.before
        messages.reverse()
        return messages

    def shared_with(self, other: "History") -> int:
        """How many messages the two have in common, from the start."""
        mine = self.first(other.length)
        theirs = other.first(self.length)
        while mine is not theirs and mine.before and theirs.before:
            mine = mine.before
            theirs = theirs.before
        return mine.length


def grown(before: History, message: Json) -> History:
    tokens = before.tokens + size_of(message)
    history = History(before, message, before.length + 1, tokens, before.replies, before.calls, before.results)
    if message.get("role") == "assistant":
        history.replies += 1
        if before.message.get("role") != "assistant":  # neighbouring messages of one role are one turn
            history.calls = {}
    for block in blocks(message.get("content")):
        if block.get("type") == "tool_use":
            history.calls = {**history.calls, str(block.get("id")): str(block.get("name"))}
        elif block.get("type") == "tool_result":
            name = history.calls.get(str(block.get("tool_use_id")), NO_SUCH_CALL)
            so_far = history.results.get(name, 0)
            history.results = {**history.results, name: so_far + cost.estimate(unmarked(block))}
    return history
