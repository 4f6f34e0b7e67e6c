"""The trace: one append-only list of plain records. Every view, session and recording is made from it."""

import re
import threading
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from agentlab.jsonl import read_lines, to_line, write_whole
from agentlab.messages import Json
from agentlab.records import Listener, is_kept
from agentlab.shapes import fingerprint, plain_message

HEADER = {"format": "agentlab-trace", "version": 1}
KEY = re.compile(r"sk-ant-[\w-]{8,}")
RECENT = 8  # a request is compared with this many of the latest conversations, and as many of the longest
TAIL = 8  # messages at the end of a history, in which an agent moves its cache marks

# A request is stored as its difference from an earlier one of the same strand. A chat has a strand of its own, so that
# its records and those of the cells that run meanwhile each make sense without the other's.
strand: ContextVar[object] = ContextVar("strand", default=None)


class Trace:
    """Every exchange on the wire, and whatever an agent reports through `on_event=trace.add`."""

    def __init__(self, records: Iterable[Json] = ()) -> None:
        self.records = list(records)
        self.listeners: list[Listener] = []
        self.secrets: set[str] = set()
        self._requests = max((r["n"] for r in self.records if r["kind"] == "request"), default=0)
        self._recent: dict[object, dict[int, Json]] = {}  # for each strand, its latest requests by number
        self._under_way: list[int] = []  # the latest request of each run that has yet to stop, outermost first
        self._stored: dict[bytes, Any] = {}  # each distinct message and setting, by its fingerprint
        self._lock = threading.RLock()

    def add(self, record: Json) -> None:
        self._append(self.scrub(record))

    def _append(self, record: Json) -> None:
        with self._lock:
            if record["kind"] == "started":
                self._under_way.append(0)
            elif record["kind"] == "stopped" and self._under_way:
                self._under_way.pop()
            if is_kept(record):
                self.records.append(record)
            for listener in list(self.listeners):
                listener(record)

    def add_request(self, body: Json, **fields: Any) -> int:
        """Record a request as its difference from a recent one, so that re-sent messages are stored once."""
        with self._lock:
            self._requests += 1
            messages = body["messages"]
            recent = self._recent.setdefault(strand.get(), {})
            base, keep = closest(recent, messages, settings_of(body))
            old = recent.get(base, {})
            record = {"kind": "request", "n": self._requests, **self.scrub(fields), "base": base, "keep": keep}
            if settings_of(body) != settings_of(old):
                record["settings"] = {name: self._once(value) for name, value in settings_of(body).items()}
            # One entry a conversation, so that a parent's is still here when its sub-agent has finished.
            if old and replaces(body, old, keep):
                del recent[base]
            self._remember(recent, body)
            record["add"] = [self._once(message) for message in messages[keep:]]
            self._append(record)
            return self._requests

    def _once(self, value: Any) -> Any:
        """A scrubbed copy, shared by all the records that have to repeat this value."""
        value = self.scrub(value)
        return self._stored.setdefault(fingerprint(value, sort_keys=False), value)

    def _remember(self, recent: dict[int, Json], body: Json) -> None:
        recent[self._requests] = body
        if self._under_way:
            self._under_way[-1] = self._requests
        # Another agent does not say which runs are under way. The longest would cost most to store again.
        longest = sorted(recent, key=lambda number: len(recent[number]["messages"]))[-RECENT:]
        latest = list(recent)[-RECENT:]
        for number in set(recent) - {*longest, *latest, *self._under_way}:
            del recent[number]

    def carry_on(self) -> None:
        """Let the next request build on the last that was loaded. Otherwise each resume would store it all again."""
        with self._lock:
            bodies = request_bodies(self.records)
            if bodies:
                self._recent[strand.get()] = {self._requests: bodies[self._requests]}

    def mark(self) -> int:
        """Return a position from which the records make sense without the earlier ones."""
        with self._lock:
            self._recent.pop(strand.get(), None)
            return len(self.records)

    def requests(self) -> list[Json]:
        """The JSON of every request, in order, as it was sent."""
        return list(request_bodies(self.records).values())

    def scrub(self, value: Any) -> Any:
        """Copy a JSON value with every key hidden."""
        if isinstance(value, str):
            # Longest first: hiding a key that is part of another would leave the rest of that one showing.
            for secret in sorted(self.secrets, key=len, reverse=True):
                value = value.replace(secret, "[key hidden]")
            return KEY.sub("[key hidden]", value)
        if isinstance(value, dict):
            return {name: self.scrub(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self.scrub(item) for item in value]
        return value

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """What a notebook shows for a trace: the panel's picture of it."""
        from agentlab.views.showing import bundle  # only now, as nothing else here needs a view

        return bundle(self)

    def save(self, path: str | Path) -> None:
        lines = [to_line(record) for record in [HEADER, *self.records]]
        write_whole(Path(path), b"".join(lines))

    @classmethod
    def load(cls, path: str | Path) -> "Trace":
        """Read a session, a recording or a saved run."""
        records = read_lines(Path(path), HEADER)
        if not all("kind" in record for record in records):
            raise ValueError(f"{path} is damaged: a record has no kind.")
        return cls(records)


def closest(recent: dict[int, Json], messages: list[Json], settings: Json | None = None) -> tuple[int, int]:
    """The number of the request that shares most messages with these, and how many it shares.

    Among equals it is one with the same settings, and then the latest.
    """
    best = (0, False, 0)
    for number, body in recent.items():
        shared = common_prefix(body["messages"], messages)
        if shared >= best[0]:
            best = max(best, (shared, settings_of(body) == settings, number))
    return best[2], best[0]


def replaces(body: Json, old: Json, keep: int) -> bool:
    """Whether a request holds all of an older one, though its last few messages may be written in another way."""
    tail = old["messages"][keep:]
    if len(tail) > TAIL:
        return False
    rewritten = body["messages"][keep : keep + len(tail)]
    return [plain_message(message) for message in tail] == [plain_message(message) for message in rewritten]


def common_prefix(old: Sequence[Any], new: Sequence[Any]) -> int:
    for index, (was, now) in enumerate(zip(old, new, strict=False)):
        if was != now:
            return index
    return min(len(old), len(new))


def settings_of(body: Json) -> Json:
    return {name: value for name, value in body.items() if name != "messages"}


def request_bodies(records: Iterable[Json]) -> dict[int, Json]:
    """Rebuild the JSON of every request, by its number."""
    bodies: dict[int, Json] = {}
    for record in records:
        if record["kind"] == "request":
            base = bodies.get(record["base"], {"messages": []})
            messages = base["messages"][: record["keep"]] + record["add"]
            bodies[record["n"]] = {"messages": messages, **settings_of(record.get("settings", base))}
    return bodies
