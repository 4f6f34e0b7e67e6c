"""Every kind of record in a trace, as docs/formats.md lists them.

At run time each is a plain dictionary. The types are for mypy, which then finds a view that misses a kind.
"""

from collections.abc import Callable
from typing import Any, Literal, Never, NotRequired, TypedDict

from agentlab.messages import Json

Listener = Callable[[Json], None]


# What passes on the wire


class Request(TypedDict):
    kind: Literal["request"]
    n: int
    source: str
    label: str
    date: NotRequired[str]
    precision: NotRequired[str]
    base: int  # its messages are the first `keep` of request `base`, and then `add`
    keep: int
    add: list[Json]
    settings: NotRequired[Json]  # the rest of its JSON, where that differs from the base's


class Response(TypedDict):
    kind: Literal["response"]
    n: int
    status: int
    message: Json
    error: str
    dollars: float | None


class Silent(TypedDict):
    kind: Literal["silent"]
    n: int
    seconds: int


# What an agent reports


class OfRun(TypedDict, total=False):
    run: int
    parent: int | None


class Started(OfRun):
    kind: Literal["started"]


class Stopped(OfRun):
    kind: Literal["stopped"]
    stop: str
    detail: str


class Text(OfRun):
    kind: Literal["text"]
    text: str


class Called(OfRun):
    kind: Literal["call"]
    id: str
    name: str
    input: Any


class Preview(OfRun):
    kind: Literal["preview"]
    id: str
    text: str


class Decision(OfRun):
    kind: Literal["decision"]
    id: str
    approved: bool
    reason: str


class Running(OfRun):
    kind: Literal["running"]
    id: str


class Result(OfRun):
    kind: Literal["result"]
    id: str
    text: str
    is_error: bool


class Waiting(OfRun):
    kind: Literal["waiting"]
    seconds: float
    reason: str


class Warned(OfRun):
    kind: Literal["warning"]
    text: str


class Summarising(OfRun):
    kind: Literal["summarising"]


class Summarised(OfRun):
    kind: Literal["summarised"]
    ok: bool


class Compacted(OfRun):
    kind: Literal["compacted"]
    how: str
    before: int
    after: int


# What a session adds


class History(TypedDict):
    kind: Literal["history"]
    keep: int
    add: list[Json]


class Undone(TypedDict):
    kind: Literal["undone"]
    text: str


# What `agentlab watch` adds


class Exited(TypedDict):
    kind: Literal["exited"]
    status: int


CallRecord = Called | Preview | Decision | Running | Result
AgentRecord = CallRecord | Started | Stopped | Text | Waiting | Warned | Summarising | Summarised | Compacted
Record = Request | Response | Silent | AgentRecord | History | Undone | Exited


def unknown(record: Never) -> None:
    """End a `match` on the kind with this, and mypy names any kind that it missed. A program's own kinds pass."""


def is_kept(record: Json) -> bool:
    """Listeners also hear each streamed fragment, and each moment of a server's silence. Neither is worth storing."""
    return record["kind"] not in ("text", "silent")
