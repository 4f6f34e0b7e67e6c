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

HEADER = {"format": "agentlab-trace", "version": 1}
KEY = re.compile(r"sk-ant-[\w-]{8,}")
RECENT = 8  # how many conversations a request is compared with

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
        self._lock = threading.RLock()

    def add(self, record: Json) -> None:
        record = self.scrub(record)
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
            base, keep = closest(recent, messages)
            old = recent.get(base, {})
            record = {"kind": "request", "n": self._requests, **fields, "base": base, "keep": keep}
            if settings_of(body) != settings_of(old):
                record["settings"] = settings_of(body)
            # One entry a conversation, so that a parent's is still here when its sub-agent has finished.
            if old and keep == len(old["messages"]):
                del recent[base]
            self._remember(recent, body)
            self.add({**record, "add": messages[keep:]})
            return self._requests

    def _remember(self, recent: dict[int, Json], body: Json) -> None:
        recent[self._requests] = body
        if self._under_way:
            self._under_way[-1] = self._requests
        finished = [number for number in recent if number not in self._under_way]
        if len(recent) > RECENT and finished:
            del recent[min(finished)]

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

    def scrub(self, value: Any) -> Any:
        """Copy a JSON value with every key hidden."""
        if isinstance(value, str):
            for secret in self.secrets:
                value = value.replace(secret, "[key hidden]")
            return KEY.sub("[key hidden]", value)
        if isinstance(value, dict):
            return {name: self.scrub(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self.scrub(item) for item in value]
        return value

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


def closest(recent: dict[int, Json], messages: list[Json]) -> tuple[int, int]:
    """The number of the latest request that shares most messages with these, and how many it shares."""
    base = 0
    keep = 0
    for number, body in recent.items():
        shared = common_prefix(body["messages"], messages)
        if shared >= keep:
            base = number
            keep = shared
    return base, keep


def common_prefix(old: Sequence[Any], new: Sequence[Any]) -> int:
    if old == new[: len(old)]:
        return len(old)
    for index, item in enumerate(new):
        if item != old[index]:
            return index
    return len(new)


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
