"""read_file: any file, a page at a time, without ever loading a huge one."""

import difflib
import mimetypes
import os
import re
from itertools import islice
from pathlib import Path

from agentlab.agent.tools import Tool, ToolError, tool
from agentlab.toolbox.cells import cells
from agentlab.toolbox.encoding import Encoding, detect
from agentlab.toolbox.line_ends import with_lf
from agentlab.toolbox.workspace import MAX_BYTES, Workspace

__all__ = ["PAGE", "as_shown", "cells", "count_lines", "need_file", "page", "page_of_bytes", "read_tool"]

PAGE = 40_000  # characters
SAMPLE = 65_536  # bytes of a huge file: enough to tell its encoding


def need_file(workspace: Workspace, file: Path, path: str) -> os.stat_result:
    """Insist on an ordinary file. Reading a pipe or a device might never end."""
    if not file.exists():
        raise ToolError(f"There is no file called {path}.{suggestion(workspace, file)}")
    if file.is_dir():
        raise ToolError(f"{path} is a folder, not a file.")
    if not file.is_file():
        raise ToolError(f"{path} is a device, pipe or socket, not a file.")
    return file.stat()


def suggestion(workspace: Workspace, missing: Path) -> str:
    """Offer a similar name from the same folder, but never one that the agent may not read."""
    if not missing.parent.is_dir():
        return ""
    neighbours = [workspace.name(file) for file in islice(missing.parent.iterdir(), 2000)]
    readable = [name for name in neighbours if not workspace.refusal(name)]
    close = difflib.get_close_matches(workspace.name(missing), readable, n=1, cutoff=0.7)
    if not close:
        return ""
    return f" Did you mean {close[0]}?"


def as_shown(file: Path, data: bytes, encoding: Encoding, raw: bool = False) -> str:
    """A file's text as the model sees it. Reading and searching share this, so their line numbers agree."""
    text = data.removeprefix(encoding.bom).decode(encoding.codec, "replace")
    text = with_lf(text)
    if file.suffix == ".ipynb" and not raw:
        return cells(text)
    return text


def read_tool(workspace: Workspace) -> Tool:
    @tool(read_only=True)
    def read_file(path: str, offset: int = 0, line: int = 0, raw: bool = False) -> str:
        """Read a file in the workspace. Use it whenever you need to know what a file says. A long file comes a
        page at a time.

        Args:
            path: The file, relative to the workspace.
            offset: Where to start, as given at the foot of the last page. Negative counts from the end.
            line: The line to start at, instead of an offset.
            raw: Show a notebook as JSON, not as cells.
        """
        file = workspace.resolve(path)
        size = need_file(workspace, file, path).st_size
        huge = size > MAX_BYTES
        with file.open("rb") as stream:
            if huge:
                data = stream.read(SAMPLE)
            else:
                data = stream.read(MAX_BYTES)

        encoding = detect(data)
        if encoding is None:
            kind = mimetypes.guess_type(file.name)[0] or "type unknown"
            return f"{path} is a binary file ({kind}, {size:,} bytes)."
        if huge:
            if line > 1:
                raise ToolError(f"{path} has over {MAX_BYTES:,} bytes, too many to count lines in. Use offset.")
            return page_of_bytes(file, size, encoding, offset)

        text = as_shown(file, data, encoding, raw)
        if not text:
            return f"({path} is empty)"
        if line > 1:
            offset = start_of_line(text, line)
        return page(text, offset)

    return read_file


def start_of_line(text: str, line: int) -> int:
    """The offset of a line after the first, or the end of the text if it has no such line."""
    for number, line_end in enumerate(re.finditer("\n", text), 2):
        if number == line:
            return line_end.end()
    return len(text)


def page(text: str, offset: int) -> str:
    """One page, with a foot that says how to get the next."""
    start = offset
    if offset < 0:
        start = max(0, len(text) + offset)
    if start >= len(text):
        raise ToolError(f"That is past the end: the file has {len(text):,} characters in {count_lines(text):,} lines.")
    end = start + PAGE
    if end >= len(text):
        return text[start:]

    # Stop at the end of a line, unless that would cost over half the page.
    last_line_end = text.rfind("\n", end - PAGE // 2, end)
    if last_line_end >= 0:
        end = last_line_end + 1
    place = f"line {count_lines(text[:end]):,} of {count_lines(text):,}"
    return f"{text[start:end]}\n[Cut at {place}. For more, read again with offset={end}.]"


def count_lines(text: str) -> int:
    if text.endswith("\n"):
        return text.count("\n")
    return text.count("\n") + 1


def page_of_bytes(file: Path, size: int, encoding: Encoding, offset: int) -> str:
    """One page of a file that is too large to load. Here an offset counts bytes."""
    if offset < 0:
        offset += size
    start = max(len(encoding.bom), offset)
    unit = len("\n".encode(encoding.codec))  # UTF-16 and UTF-32 can only be read from a multiple of 2 or 4
    start -= start % unit
    if start >= size:
        raise ToolError(f"That is past the end: the file has {size:,} bytes.")
    with file.open("rb") as stream:
        stream.seek(start)
        data = stream.read(PAGE + 3)

    length = min(PAGE, len(data))
    if encoding.codec == "utf-8":
        # Finish the last character. Up to three bytes, each from 0x80 to 0xBF, continue one.
        while length < len(data) and 0x80 <= data[length] <= 0xBF:
            length += 1
    text = data[:length].decode(encoding.codec, "replace").replace("\r\n", "\n")
    end = start + length
    if end >= size:
        return text
    return f"{text}\n[Cut at byte {end:,} of {size:,}. For more, read again with offset={end}.]"
