"""The pieces of a story: a card for each message, a step for each tool call, a bar for each request."""

import json
from dataclasses import dataclass, field

from agentlab.messages import Json

NOT_SENT = "not sent to the model"


@dataclass
class Step:
    """A tool call, with all that became of it."""

    name: str
    input: Json
    preview: str = ""
    decision: str = ""
    result: str | None = None
    failed: bool = False
    fate: str = NOT_SENT  # what happened to the result, if it was not sent back. Empty once it has been
    index: int = 0  # the result's place in `messages`

    @property
    def diff(self) -> str:
        """The approved preview, or for a hand-written loop, which has none, the edit's own arguments."""
        old = self.input.get("old_str")
        new = self.input.get("new_str")
        if self.preview or not isinstance(old, str) or not isinstance(new, str):
            return self.preview
        removed = [f"-{line}" for line in old.splitlines()]
        added = [f"+{line}" for line in new.splitlines()]
        return "\n".join(removed + added)

    @property
    def arguments(self) -> str:
        shown = []
        for name, value in self.input.items():
            if name in ("old_str", "new_str") and self.diff:
                continue
            shown.append(f"{name}={json.dumps(value, ensure_ascii=False)}")
        return ", ".join(shown)


@dataclass
class Card:
    role: str  # "user", "assistant", "agent" (text that the loop wrote), "note" or "error"
    text: str = ""
    index: int | None = None  # its place in `messages`
    depth: int = 0
    thinking: bool = False
    steps: list[Step] = field(default_factory=list)
    follows_results: bool = False  # its message opens with tool results, as when it gives the reason for a refusal


@dataclass
class Bar:
    number: int
    parts: list[int]  # tools and system, re-sent history, new input, output
    cached: int
    depth: int
    mark: str = ""

    @property
    def total(self) -> int:
        return sum(self.parts)


@dataclass
class Sent:
    """What is remembered of a request until its conversation moves on."""

    fixed: int
    sizes: list[int]  # estimated tokens of each message
    new: int
    fixed_share: int | None = None  # of the counted total; kept while the tools and system stay the same
    replied: bool = False

    def split(self, total: int) -> list[int]:
        """The source counts the total. Its split into fixed, re-sent and new is ours, in proportion to length."""
        history = max(1, sum(self.sizes))
        if not self.fixed_share:
            self.fixed_share = total * self.fixed // (self.fixed + history)
        self.fixed_share = min(total, self.fixed_share)
        messages = total - self.fixed_share
        resent = messages * (history - self.new) // history
        return [self.fixed_share, resent, messages - resent]
