"""The trace: one append-only list of plain records, and its file format (docs/formats.md)."""

import json
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Listener = Callable[[Json], None]

HEADER = {"format": "agentlab-trace", "version": 1}
AGENT_NOTE = "[agent] "  # opens user-role text that the agent wrote, not the user
KEY = re.compile(r"sk-ant-[\w-]{8,}")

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
        self._lock = threading.RLock()

    def add(self, record: Json) -> None:
        record = self.scrub(record)
        with self._lock:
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
            recent[self._requests] = body
            if len(recent) > 8:
                del recent[min(recent)]
            self.add({**record, "add": messages[keep:]})
            return self._requests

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
        Path(path).write_bytes(b"".join(map(to_line, [HEADER, *self.records])))

    @classmethod
    def load(cls, path: str | Path) -> "Trace":
        """Read a session, a recording or a saved run."""
        records = read_lines(Path(path), HEADER)
        if not all("kind" in record for record in records):
            raise ValueError(f"{path} is damaged: a record has no kind.")
        return cls(records)


def is_kept(record: Json) -> bool:
    """Listeners also hear each streamed fragment, and each moment of a server's silence. Neither is worth storing."""
    return record["kind"] not in ("text", "silent")


def to_line(record: Json) -> bytes:
    return json.dumps(record, ensure_ascii=False).encode("utf-8", "backslashreplace") + b"\n"


def read_lines(path: Path, header: Json) -> list[Json]:
    """Read versioned JSON Lines. A last line that a kill tore in half is left out."""
    lines = path.read_bytes().split(b"\n")
    records = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                records.append({**json.loads(line)})
        except (ValueError, TypeError):
            if not records:
                break
            if number < len(lines):
                raise ValueError(f"{path} is damaged: line {number} is not a JSON object.") from None
    if not records or records[0].get("format") != header["format"]:
        raise ValueError(f"{path} is not an {header['format']} file.")
    if records[0].get("version") != header["version"]:
        raise ValueError(f"{path} has format version {records[0].get('version')}. Update agentlab to open it.")
    return records[1:]


def appender(path: Path, header: Json) -> Listener:
    """Return a function that adds a record to a private JSON Lines file, having mended a torn end first."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    with path.open("r+b") as file:
        whole, _, tail = file.read().rpartition(b"\n")
        try:
            json.loads(tail)
            file.write(b"\n")
        except ValueError:
            file.seek(file.tell() - len(tail))
            file.truncate()
            if not whole:
                file.write(to_line(header))

    def append(record: Json) -> None:
        with path.open("ab") as file:
            file.write(to_line(record))

    return append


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


def blocks(content: Any) -> list[Json]:
    """The API takes content as a string or as a list of blocks. Give the list form of either."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return []


def text_of(content: Any) -> str:
    return "\n".join(str(block.get("text", "")) for block in blocks(content) if block.get("type") == "text")


def is_thinking(block: Json) -> bool:
    return block.get("type") in ("thinking", "redacted_thinking")
