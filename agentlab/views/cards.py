"""The pieces of a story: a card for each message, a step for each tool call, a bar for each request."""

import json
from dataclasses import dataclass, field
from typing import Any

from agentlab.messages import Json

NOT_SENT = "not sent to the model"
EDIT_ARGUMENTS = [  # what agents call the text to find, and the text to put in its place
    ("old_str", "new_str"),
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("old_text", "new_text"),
    ("oldText", "newText"),
]


def edit_names(arguments: Any) -> tuple[str, ...]:
    """The names of the two texts, if these are the arguments of an edit."""
    if isinstance(arguments, dict):
        for old, new in EDIT_ARGUMENTS:
            if isinstance(arguments.get(old), str) and isinstance(arguments.get(new), str):
                return old, new
    return ()


def is_edit_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(edit_names(item) for item in value)


def without_texts(edit: Json) -> Json:
    return {name: value for name, value in edit.items() if name not in edit_names(edit)}


def edit_diff(arguments: Json) -> str:
    old, new = edit_names(arguments)
    removed = [f"-{line}" for line in arguments[old].splitlines()]
    added = [f"+{line}" for line in arguments[new].splitlines()]
    return "\n".join(removed + added)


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
        if self.preview:
            return self.preview
        edits = []
        if edit_names(self.input):
            edits.append(self.input)
        if is_edit_list(self.input.get("edits")):
            edits += self.input["edits"]
        return "\n@@\n".join(edit_diff(edit) for edit in edits)

    @property
    def arguments(self) -> str:
        shown = []
        for name, value in self.input.items():
            if name in ("old_str", "new_str", *edit_names(self.input)) and self.diff:
                continue
            if name == "edits" and is_edit_list(value) and self.diff:
                value = [without_texts(edit) for edit in value]
                if not any(value):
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
    side: bool = False  # a side request, such as one for a title
    lost_cache: bool = False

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
