"""Which conversation each request belongs to, and whether that is the main one, a sub-agent's or a side request.

Another agent does not tell us. We go by the structure of its requests, and never by what its prompts say.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, cast

from agentlab import records as kinds
from agentlab.messages import Json, blocks, text_of
from agentlab.views.requests import Request, Requests

RECENT = 32  # conversations that a request may belong to
NEAR = 64  # messages that one request may add, and still be found at once
LONG_TASK = 40  # characters. A shorter argument, such as a path, may turn up inside a prompt by chance


@dataclass(eq=False, repr=False)
class Conversation:
    latest: Request
    began: int  # the number of its first request
    depth: int = 0  # 1 for a sub-agent, 2 for a sub-agent's own
    side: bool = False
    told: bool = False  # its agent reports its own runs, so there is nothing to work out

    @property
    def is_main(self) -> bool:
        return not self.depth and not self.side

    @property
    def is_one_off(self) -> bool:
        return not self.latest.preamble.tools and not self.latest.history.replies

    def open_calls(self) -> list[Json]:
        reply = self.latest.reply or {}
        return [block for block in blocks(reply.get("content")) if block.get("type") == "tool_use"]


@dataclass
class Place:
    """Where a request belongs."""

    request: Request
    conversation: Conversation
    previous: Request | None = None  # the request that it builds on
    keep: int = 0  # how many messages it shares with that one
    moved: list[Conversation] = field(default_factory=list)  # others, which it shows not to be what they seemed


class Conversations:
    def __init__(self, records: Iterable[Json] = ()) -> None:
        self.requests = Requests()
        self.recent: list[Conversation] = []  # the latest to speak comes first
        for record in records:
            if record["kind"] == "request":
                self.place(cast(kinds.Request, record))
            elif record["kind"] == "response":
                self.requests.answer(cast(kinds.Response, record))

    def main(self) -> Conversation | None:
        for conversation in self.recent:
            if conversation.is_main:
                return conversation
        return None

    def place(self, record: kinds.Request, depth: int | None = None) -> Place:
        """`depth` is for an agent that reports its own runs."""
        request = self.requests.add(record)
        known = [other for other in self.recent if depth is None or other.depth == depth]
        found = extended_by(request, known) or rewritten_by(request, known)
        place = Place(request, Conversation(request, request.number))
        if found:
            place.previous = found.latest
            place.keep = request.history.shared_with(found.latest.history)
        if found and depth is None and borrows(request, found.latest):
            place.conversation.side = True
        elif found:
            place.conversation = found
            place.moved = self.finished_for(found, request)
            found.latest = request
        elif depth is None:
            place.conversation.depth = self.depth_of(request)
        if depth is not None:
            place.conversation.depth = depth
            place.conversation.told = True
        self.remember(place.conversation)
        place.moved += self.sort_one_offs()
        return place

    def remember(self, conversation: Conversation) -> None:
        main = self.main()
        others = [other for other in self.recent if other is not conversation]
        self.recent = [conversation, *others[:RECENT]]
        if main and main not in self.recent:  # it may be waiting for a great many sub-agents
            self.recent.append(main)

    def depth_of(self, request: Request) -> int:
        """A sub-agent's first request holds a task, which is an argument of a call that still awaits its result."""
        if not request.preamble.tools:
            return 0
        for other in self.recent:
            for call in other.open_calls():
                if hands_over(call.get("input"), request) and not request.history.shared_with(other.latest.history):
                    return other.depth + 1
        return 0

    def finished_for(self, parent: Conversation, request: Request) -> list[Conversation]:
        """One with another preamble, which began and ended between a call and its result, worked for that call."""
        if not parent.is_main or not parent.open_calls():
            return []
        helpers = []
        for other in self.recent:
            if other.told or not other.is_main or other.began <= parent.latest.number:
                continue
            ended = other.latest.reply and not other.open_calls()
            if ended and other.latest.preamble.tools and other.latest.preamble != request.preamble:
                other.depth = 1
                helpers.append(other)
        return helpers

    def sort_one_offs(self) -> list[Conversation]:
        """A request for a title may come first of all, so it is known for what it is only when the real work starts."""
        working = [other for other in self.recent if other.is_main and not other.is_one_off]
        if not working:
            return []
        moved = []
        for other in self.recent:
            if other.is_main and other.is_one_off and not other.told and differs(other.latest, working[0].latest):
                other.side = True
                moved.append(other)
        return moved


def extended_by(request: Request, conversations: list[Conversation]) -> Conversation | None:
    """The conversation whose whole history this request sends again."""
    found = None
    for conversation in conversations:
        latest = conversation.latest
        if request.history.length - latest.history.length > NEAR:
            continue
        if request.history.first(latest.history.length) is not latest.history:
            continue
        if request.preamble == latest.preamble:
            return conversation
        # The same question under another system prompt starts afresh. With its answer, it carries on.
        if not found and not conversation.side and request.history.replies > latest.history.replies:
            found = conversation
    return found


def rewritten_by(request: Request, conversations: list[Conversation]) -> Conversation | None:
    """A request with replies in it has a past. If it extends no history, then one has been trimmed or altered."""
    if not request.history.replies:
        return None
    found = None
    best = (0, False)
    for conversation in conversations:
        latest = conversation.latest
        if conversation.side and request.preamble != latest.preamble:
            continue
        likeness = (request.history.shared_with(latest.history), request.preamble == latest.preamble)
        if likeness > best:
            best = likeness
            found = conversation
    return found


def borrows(request: Request, previous: Request) -> bool:
    """It shows a working history to a model with no tools and other instructions, as when asking for a summary."""
    if request.preamble.tools or not previous.preamble.tools:
        return False
    return differs(request, previous)


def differs(request: Request, main: Request) -> bool:
    """Whether it has a system prompt or a model of its own."""
    return request.preamble.system not in ("", main.preamble.system) or request.model != main.model


def hands_over(arguments: Any, request: Request) -> bool:
    if not isinstance(arguments, dict):
        return False
    texts = []
    for message in request.history.since(0):
        texts += [text_of([block]).strip() for block in blocks(message.get("content"))]
    for argument in arguments.values():
        if not isinstance(argument, str) or not argument.strip():
            continue
        task = argument.strip()
        if task in texts:
            return True
        if len(task) >= LONG_TASK and any(task in text for text in texts):
            return True
    return False
