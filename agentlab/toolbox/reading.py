"""read_file: any file, a page at a time, without ever loading a huge one."""

import difflib
import json
import mimetypes
import os
import re
import stat
from contextlib import suppress
from itertools import islice
from pathlib import Path

from agentlab.agent.tools import Tool, ToolError, tool
from agentlab.toolbox.encoding import Encoding, detect
from agentlab.toolbox.matching import with_lf
from agentlab.toolbox.workspace import MAX_BYTES, Workspace

PAGE = 40_000  # characters


def need_file(workspace: Workspace, file: Path, path: str) -> os.stat_result:
    if not file.exists():
        near = [workspace.name(p) for p in islice(file.parent.iterdir(), 2000)] if file.parent.is_dir() else []
        close = difflib.get_close_matches(workspace.name(file), [n for n in near if not workspace.refusal(n)], 1, 0.7)
        raise ToolError(f"There is no file called {path}." + "".join(f" Did you mean {name}?" for name in close))
    if not stat.S_ISREG((status := file.stat()).st_mode):
        raise ToolError(f"{path} is {'a folder' if file.is_dir() else 'a device, pipe or socket'}, not a file.")
    return status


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
        with file.open("rb") as stream:
            data = stream.read(MAX_BYTES if size <= MAX_BYTES else 65_536)
        if (encoding := detect(data)) is None:
            return f"{path} is a binary file ({mimetypes.guess_type(file.name)[0] or 'type unknown'}, {size:,} bytes)."
        if size > MAX_BYTES:
            if line > 1:
                raise ToolError(f"{path} has over {MAX_BYTES:,} bytes, too many to count lines in. Use offset.")
            return page_of_bytes(file, size, encoding, offset)
        text = with_lf(data.removeprefix(encoding.bom).decode(encoding.codec, "replace"))
        if file.suffix == ".ipynb" and not raw:
            text = cells(text)
        if line > 1:
            end = next(islice(re.finditer("\n", text), line - 2, None), None)
            offset = end.end() if end else len(text)
        return page(text, offset) if text else f"({path} is empty)"

    return read_file


def page(text: str, offset: int) -> str:
    start = max(0, len(text) + offset) if offset < 0 else offset
    if start >= len(text):
        raise ToolError(f"That is past the end: the file has {len(text):,} characters in {count_lines(text):,} lines.")
    end = start + PAGE
    if end >= len(text):
        return text[start:]
    end = text.rfind("\n", end - PAGE // 2, end) + 1 or end
    place = f"line {count_lines(text[:end]):,} of {count_lines(text):,}"
    return f"{text[start:end]}\n[Cut at {place}. For more, read again with offset={end}.]"


def count_lines(text: str) -> int:
    return text.count("\n") + (not text.endswith("\n"))


def page_of_bytes(file: Path, size: int, encoding: Encoding, offset: int) -> str:
    start = max(len(encoding.bom), size + offset if offset < 0 else offset)
    start -= start % len("\n".encode(encoding.codec))
    if start >= size:
        raise ToolError(f"That is past the end: the file has {size:,} bytes.")
    with file.open("rb") as stream:
        stream.seek(start)
        data = stream.read(PAGE + 3)
    end = min(PAGE, len(data))
    while encoding.codec == "utf-8" and end < len(data) and data[end] & 0xC0 == 0x80:
        end += 1  # finish the character
    text = data[:end].decode(encoding.codec, "replace").replace("\r\n", "\n")
    more = f"\n[Cut at byte {start + end:,} of {size:,}. For more, read again with offset={start + end}.]"
    return text + more * (start + end < size)


def cells(text: str) -> str:
    """A notebook's code and prose, with a little of each output. One that cannot be parsed is shown as it is."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        shown = []
        for number, cell in enumerate(json.loads(text)["cells"], 1):
            shown.append(f"[cell {number}: {cell['cell_type']}]\n{''.join(cell['source'])}")
            for output in cell.get("outputs", []):
                data = output.get("data", {})
                said = "".join(output.get("text") or data.get("text/plain") or output.get("evalue") or "")
                kinds = ", ".join(data) or output.get("ename") or "text"
                shown.append(f"[output: {kinds}]\n{said[:500]}{' [cut]' * (len(said) > 500)}".rstrip())
        return "\n".join(shown) or "(a notebook with no cells)"
    return text
