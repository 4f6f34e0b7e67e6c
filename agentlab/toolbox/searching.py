"""search_files: the lines that hold a text, and a word about where it did not look."""

import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from agentlab.agent.tools import Tool, ToolError, tool
from agentlab.toolbox.encoding import detect
from agentlab.toolbox.reading import SAMPLE, as_shown
from agentlab.toolbox.walking import CACHES, check_time, prefix_of, walk
from agentlab.toolbox.workspace import MAX_BYTES, Workspace

MAX_MATCHES = 100
MAX_SECONDS = 10
MAX_NAMED = 5  # how many of the paths left out are named


def search_tool(workspace: Workspace) -> Tool:
    @tool(read_only=True)
    def search_files(text: str, path: str = ".") -> str:
        """Find the lines that contain a text, as file:line: text. Use it to learn where something is defined or
        used, before you read whole files.

        Args:
            text: Plain text, not a regular expression. Case is ignored unless it has capitals.
            path: The folder or file to search.
        """
        top = workspace.resolve(path)
        if not text:
            raise ToolError("Give some text to search for.")
        if not top.exists():
            raise ToolError(f"There is nothing called {path}.")
        return search(workspace, top, text)

    return search_files


def search(workspace: Workspace, top: Path, text: str) -> str:
    deadline = time.monotonic() + MAX_SECONDS
    left_out: list[str] = []
    entries: Iterable[tuple[str, str]] = [(workspace.name(top), "")]
    if top.is_dir():
        entries = walk(workspace, top, MAX_SECONDS, left_out=left_out)

    found: list[str] = []
    cut = False
    try:
        for name, note in entries:
            if not note:
                found += matches(workspace.root / name, name, text)
            if len(found) > MAX_MATCHES:
                cut = True
                break
    except TimeoutError:
        cut = True

    lines = found[:MAX_MATCHES] or [f"No line contains {text!r}."]
    if cut:
        lines.append("[Cut short. Search a smaller folder, or for a longer text.]")
    # Without this, "no line contains it" reads as "it is not in the project".
    missed = worth_naming(workspace, left_out, deadline)
    if missed:
        names = ", ".join(missed[:MAX_NAMED])
        if len(missed) > MAX_NAMED:
            names += " and more"
        lines.append(f"[Not searched, as ignored or as dependencies: {names}. To search one, give it as the path.]")
    return "\n".join(lines)


def matches(file: Path, name: str, text: str) -> list[str]:
    """One file's matching lines. It stops at one over the limit, which is enough to show that there are more."""
    try:
        if not file.is_file():
            return []
        if file.stat().st_size > MAX_BYTES:
            return [f"{name}: not searched, as it has over {MAX_BYTES:,} bytes"]
        data = file.read_bytes()
    except OSError:
        return []
    encoding = detect(data)
    if encoding is None:
        return []

    found = []
    for number, excerpt in lines_with(text, as_shown(file, data, encoding)):
        found.append(f"{name}:{number}: {excerpt}")
        if len(found) > MAX_MATCHES:
            break
    return found


def lines_with(text: str, whole: str) -> Iterator[tuple[int, str]]:
    """Yield (line number, excerpt). It jumps from match to match, so millions of other lines cost next to nothing."""
    if "\n" in text:
        return  # no one line can hold it
    searched = whole
    if text == text.lower():
        # The dotted İ alone grows to two characters in lower case, which would shift every offset after it.
        searched = whole.replace("İ", "i").lower()

    number = 1
    counted_to = 0
    at = searched.find(text)
    while at >= 0:
        number += whole.count("\n", counted_to, at)
        counted_to = at
        line_start = whole.rfind("\n", 0, at) + 1
        line_end = whole.find("\n", at)
        if line_end < 0:
            line_end = len(whole)
        excerpt = whole[max(line_start, at - 100) : min(line_end, at + 200)]
        yield number, excerpt.strip()
        at = searched.find(text, line_end)


def worth_naming(workspace: Workspace, left_out: list[str], deadline: float) -> list[str]:
    """The first few paths left out that a search could have found something in."""
    missed = []
    for name in left_out:
        if any(is_cache(part) for part in name.split("/")):
            continue
        try:
            if holds_text(workspace, workspace.root / name, deadline):
                missed.append(name)
        except TimeoutError:
            missed.append(name)  # no time to look, so it may
        if len(missed) > MAX_NAMED:
            break
    return missed


def holds_text(workspace: Workspace, path: Path, deadline: float) -> bool:
    """Whether a path is, or has inside it, a text file that the agent may read."""
    check_time(deadline)
    if path.is_symlink():
        return False  # a search follows no links, ignored or not
    if not path.is_dir():
        return is_text(path)
    for folder, subfolders, files in os.walk(path):
        check_time(deadline)
        prefix = prefix_of(workspace, Path(folder))
        for file in files:
            check_time(deadline)
            if not workspace.refusal(prefix + file) and is_text(Path(folder, file)):
                return True
        # os.walk enters only the folders that stay in this list.
        subfolders[:] = [name for name in subfolders if not is_cache(name) and workspace.may_read_inside(prefix + name)]
    return False


def is_cache(name: str) -> bool:
    """Nobody misses these, and they come and go as tools run, which would make the same search differ."""
    if name.startswith(".") and name.endswith("cache"):
        return True
    return name in CACHES or name == ".hypothesis"


def is_text(file: Path) -> bool:
    try:
        if file.is_symlink() or not file.is_file():
            return False
        with file.open("rb") as stream:
            sample = stream.read(SAMPLE)
    except OSError:
        return False
    return bool(sample) and detect(sample) is not None
