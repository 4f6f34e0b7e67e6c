"""A model's reply, with the quirks of each server ironed out, so that the loop never meets one."""

import itertools
from dataclasses import dataclass

from agentlab.messages import Json, blocks, text_of

WHOLE = ("end_turn", "tool_use")  # some servers say end_turn after a whole call
WITHHELD = ("refusal", "schema_enforcement_failed")


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    input: Json
    flaw: str = ""  # why the arguments could not be read, if they could not


@dataclass(frozen=True)
class Reply:
    content: list[Json]  # the blocks for the history
    calls: list[ToolCall]  # those to carry out. A reply that was cut short has none, since half a call can look whole
    stop_reason: str
    model: str
    usage: Json

    @property
    def text(self) -> str:
        return text_of(self.content).strip()

    @property
    def finished(self) -> bool:
        return self.stop_reason in ("end_turn", "stop_sequence")

    @property
    def paused(self) -> bool:
        return self.stop_reason == "pause_turn"

    @property
    def withheld(self) -> bool:
        return self.stop_reason in WITHHELD


def read_reply(message: Json, flaws: dict[int, str], earlier: list[Json]) -> Reply:
    """`flaws` has the unreadable calls, by their place in the content. `earlier` is the history before this reply."""
    content = with_unique_ids(message["content"], earlier)
    calls = []
    for place, block in enumerate(content):
        if block["type"] == "tool_use":
            calls.append(ToolCall(block["id"], block["name"], block["input"], flaws.get(place, "")))

    stop_reason = message["stop_reason"]
    if stop_reason == "tool_use" and not calls:
        stop_reason = "incomplete"  # a call was promised, and never came
    if stop_reason == "stop_sequence" and calls:
        stop_reason = "incomplete"  # the sequence may have struck inside one
    if stop_reason not in WHOLE:
        calls = []
    if stop_reason in WITHHELD:
        content = []
    return Reply(content, calls, stop_reason, message["model"], message["usage"])


def with_unique_ids(content: list[Json], earlier: list[Json]) -> list[Json]:
    """A result finds its call by the id. Some servers leave it out, or give every call the same one."""
    taken = ids_in(earlier)
    mended = []
    for block in content:
        if block["type"] == "tool_use":
            if not block["id"] or block["id"] in taken:
                block = {**block, "id": unused_id(taken)}
            taken.add(block["id"])
        mended.append(block)
    return mended


def ids_in(messages: list[Json]) -> set[str]:
    ids = set()
    for message in messages:
        if message["role"] == "assistant":
            for block in blocks(message["content"]):
                ids.add(block.get("id", ""))
    return ids


def unused_id(taken: set[str]) -> str:
    candidates = (f"call_{number}" for number in itertools.count(len(taken)))
    return next(candidate for candidate in candidates if candidate not in taken)
