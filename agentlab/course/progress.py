"""progress.jsonl: the verdict of each check, kept beside the learner's notebooks (docs/formats.md).

The file is only ever added to, so open lessons need no lock and cannot undo each other's entries.
"""

import hashlib
import inspect
from collections.abc import Container
from dataclasses import asdict, dataclass
from pathlib import Path

from agentlab.jsonl import from_line, to_line
from agentlab.messages import Json

FILE = "progress.jsonl"
HEADER = {"format": "agentlab-progress", "version": 1}
FIELDS = {"lesson": str, "exercise": str, "stage": bool, "verdict": str, "text": str, "code": str, "time": str}


@dataclass(frozen=True)
class Entry:
    lesson: str
    exercise: str
    stage: bool
    verdict: str  # "Right", "Not yet" or "Not tried"
    text: str
    code: str  # a hash, which tells a new try from the same code run again
    time: str


def read(path: Path) -> tuple[list[Entry], str]:
    """Return every whole entry, and what to say about any damage. Raise ValueError for a file that is not ours."""
    if not path.exists():
        return [], ""
    if not path.is_file():
        raise ValueError(f"{FILE} is not a file. Rename it, and a new one will be started.")
    entries = []
    damaged = []
    has_header = False
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        record = parsed(line)
        if "format" in record or not has_header:  # two lessons that start the file together each write a header
            check_header(record)
            has_header = True
        elif all(isinstance(record.get(name), kind) for name, kind in FIELDS.items()):
            entries.append(Entry(**{name: record[name] for name in FIELDS}))
        else:
            damaged.append(number)
    if damaged:
        return entries, f"{FILE} is damaged at line {damaged[0]}. Delete that line. Every whole line still counts."
    return entries, ""


def parsed(line: bytes) -> Json:
    try:
        return from_line(line) or {}
    except RecursionError:
        return {}


def check_header(record: Json) -> None:
    if record.get("format") != HEADER["format"]:
        raise ValueError(f"{FILE} is damaged, or is some other file. Rename it, and a new one will be started.")
    if record.get("version") != HEADER["version"]:
        raise ValueError(f"{FILE} has format version {record.get('version')}. Update agentlab to use it.")


def append(path: Path, entries: list[Entry]) -> None:
    data = b"".join(to_line(asdict(entry)) for entry in entries)
    with path.open("a+b") as file:
        file.seek(0)
        before = file.read()
        if not before.strip():
            data = to_line(HEADER) + data
        elif not before.endswith(b"\n"):
            data = b"\n" + data  # or a torn last line would spoil this one too
        file.write(data)  # in one piece, so that another lesson's entry cannot land in the middle


class Notes:
    """One open lesson's way into the file."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        self._unsaved: list[Entry] = []
        self._said = ""

    def add(self, entry: Entry) -> str:
        """Return what to tell the learner, which is nothing unless there is a new problem."""
        self._unsaved.append(entry)
        problem = self._save()
        if problem == self._said:
            return ""
        self._said = problem
        return problem

    def _save(self) -> str:
        goes_on = "The lesson goes on, and your checks here are noted with the first one after that is mended."
        try:
            _, damage = read(self._path)
            append(self._path, self._unsaved)
        except OSError as error:
            return f"{FILE} cannot be written: {error.strerror}. {goes_on}"
        except ValueError as error:
            return f"{error} {goes_on}"
        self._unsaved.clear()
        return damage


def code_hash(answer: object, other_exercises: Container[str]) -> str:
    """It changes when the learner edits their function, or a helper of their own that it calls."""
    function = getattr(answer, "function", answer)  # a Tool holds one
    sources = [source_of(function)]
    if inspect.isfunction(function):
        for name in function.__code__.co_names:
            helper = function.__globals__.get(name)
            is_theirs = inspect.isfunction(helper) and helper.__globals__ is function.__globals__
            if is_theirs and name not in other_exercises:
                sources.append(source_of(helper))
    text = "\n".join(sources)
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:12]


def source_of(function: object) -> str:
    if not callable(function):
        return ""
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):
        return ""  # Python kept no source, so all its versions count as one try
