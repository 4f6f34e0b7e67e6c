"""Versioned JSON Lines: a header, then one record a line. Traces and trials are stored so (docs/formats.md).

Neither a kill nor a full disk may cost what a file already holds.
"""

import json
import os
import shutil
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from agentlab.messages import Json
from agentlab.records import Listener


def to_line(record: Json) -> bytes:
    return json.dumps(record, ensure_ascii=False).encode("utf-8", "backslashreplace") + b"\n"


def from_line(line: bytes) -> Json | None:
    """None means that the line is not a whole JSON object."""
    try:
        value = json.loads(line)
    except ValueError:
        return None
    if isinstance(value, dict):
        return value
    return None


def read_lines(path: Path, header: Json) -> list[Json]:
    """Read versioned JSON Lines. A last line that a kill tore in half is left out."""
    lines = path.read_bytes().split(b"\n")
    records = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        record = from_line(line)
        if record is not None:
            records.append(record)
        elif not records:
            break  # it has no header, so it is some other kind of file
        elif number < len(lines):
            raise ValueError(f"{path} is damaged: line {number} is not a JSON object.")
    check_header(path, next(iter(records), None), header)
    return records[1:]


def check_header(path: Path, first: Json | None, header: Json) -> None:
    if first is None or first.get("format") != header["format"]:
        raise ValueError(f"{path} is not an {header['format']} file.")
    if first.get("version") != header["version"]:
        raise ValueError(f"{path} has format version {first.get('version')}. Update agentlab to open it.")


def follow_lines(path: Path, header: Json) -> Iterator[Json | None]:
    """Read a file that another program is writing, and may not have begun. None means that nothing is new yet."""
    while not path.exists():
        yield None
    with path.open("rb") as file:
        number = 0
        line = b""
        while True:
            line += file.readline()
            if not line.endswith(b"\n"):  # the writer is in the middle of it
                yield None
                continue
            number += 1
            record = from_line(line)
            if number == 1:
                check_header(path, record, header)
            elif record is not None:
                yield record
            elif line.strip():
                raise ValueError(f"{path} is damaged: line {number} is not a JSON object.")
            line = b""


def appender(path: Path, header: Json) -> Listener:
    """Return a function that adds a record to a private JSON Lines file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    one_thread = threading.Lock()

    def write(data: bytes) -> None:
        try:
            with one_thread, path.open("a+b") as file:
                mend_end(file, header)
                file.write(data)
        except OSError as error:
            raise naming(path, error) from None

    def append(record: Json) -> None:
        write(to_line(record))

    write(b"")  # so that the file can be read before its first record
    return append


def mend_end(file: BinaryIO, header: Json) -> None:
    """Remove a line that was torn. Left in, it would spoil the next line, and with that the whole file."""
    size = file.seek(0, os.SEEK_END)
    if size > 0:
        file.seek(size - 1)
        if file.read(1) == b"\n":
            return
    file.seek(0)
    last_line = file.read().rpartition(b"\n")[2]
    if from_line(last_line) is not None:
        file.write(b"\n")  # that was all it lacked
        return
    whole = size - len(last_line)
    file.truncate(whole)
    if whole == 0:
        file.write(to_line(header))


def write_whole(path: Path, data: bytes) -> None:
    """Write a new file beside the old one, and swap them only once it is complete."""
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        path.write_bytes(data)  # a pipe takes it as it comes, and a folder or a read-only file refuses
        return
    target = path.resolve()  # a link stays a link
    temporary = target.with_name(f".agentlab-{uuid.uuid4().hex[:12]}.tmp")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise naming(path, error) from None
    finally:
        temporary.unlink(missing_ok=True)


def naming(path: Path, error: OSError) -> OSError:
    """The same error, about this file. That of a full disk names none."""
    return OSError(error.errno, error.strerror or str(error), str(path))
