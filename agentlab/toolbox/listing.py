"""list_files and search_files: one walk through the project, less what nobody wants to see."""

import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from agentlab.agent.tools import Tool, ToolError, tool
from agentlab.toolbox.encoding import detect
from agentlab.toolbox.matching import with_lf
from agentlab.toolbox.workspace import MAX_BYTES, Workspace

SKIPPED = {
    *("node_modules", "bower_components", "site-packages", ".venv", "venv", ".tox", ".nox", ".hg", ".svn"),
    *("__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints"),
}
MAX_ENTRIES, PER_FOLDER, MAX_MATCHES = 500, 100, 100
Ignores = list[tuple[str, Any]]  # (the folder that a .gitignore is in, its patterns), outermost first


def gitignore(workspace: Workspace, folder: Path) -> Ignores:
    file = folder / ".gitignore"
    patterns: list[Any] = []
    if not file.is_symlink() and file.is_file():
        for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines():
            with suppress(ValueError):  # git passes over a bad pattern too
                patterns += GitIgnoreSpec.from_lines([line]).patterns
    return (
        [("" if folder == workspace.root else workspace.name(folder) + "/", GitIgnoreSpec(patterns))]
        if patterns
        else []
    )


def ignored(name: str, ignores: Ignores) -> bool:
    verdicts = (spec.check_file(name.removeprefix(prefix)).include for prefix, spec in reversed(ignores))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def walk(workspace: Workspace, top: Path, seconds: float, per_folder: int | None = None) -> Iterator[tuple[str, str]]:
    """Yield (name, note), shallowest first. A folder's name ends in a slash; a note says what was not entered."""
    above = [folder for folder in reversed(top.parents) if folder.is_relative_to(workspace.root)]
    ignores = [found for folder in above for found in gitignore(workspace, folder)]
    if ignored(workspace.name(top) + "/", ignores):
        ignores = []  # it was asked for by name
    queue, deadline = deque([(top, ignores)]), time.monotonic() + seconds
    while queue:
        folder, ignores = queue.popleft()
        prefix, count = "" if folder == workspace.root else workspace.name(folder) + "/", 0
        try:
            ignores = ignores + gitignore(workspace, folder)
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: (not entry.is_dir(follow_symlinks=False), entry.name))
        except OSError:
            yield prefix, "could not be opened"
            continue
        for entry in entries:
            if time.monotonic() > deadline:
                raise TimeoutError
            is_folder = entry.is_dir(follow_symlinks=False)
            name = prefix + entry.name + "/" * is_folder
            if workspace.refusal(prefix + entry.name, folder=is_folder) or ignored(name, ignores):
                continue
            if (count := count + 1) > (per_folder or count) and folder != top:
                yield prefix + "…", "cut: list this folder for more"
                break
            if is_folder and (entry.name in SKIPPED or os.path.exists(os.path.join(entry, "pyvenv.cfg"))):
                yield name, "skipped"
            elif entry.is_symlink() or (is_folder and os.path.realpath(entry) != entry.path):  # or a junction
                yield name, "link"
            else:
                yield name, ""
                queue += [(Path(entry), ignores)] if is_folder else []


def list_tool(workspace: Workspace) -> Tool:
    @tool(read_only=True)
    def list_files(path: str = ".") -> str:
        """List the files under a folder of the workspace. Use it to find out what exists. Ignored files and
        dependency folders are left out.

        Args:
            path: The folder, relative to the workspace.
        """
        folder = workspace.resolve(path)
        if not folder.is_dir():
            raise ToolError(f"{path} is a file, not a folder." if folder.exists() else f"There is no folder {path}.")
        found: list[str] = []
        with suppress(TimeoutError):
            for name, note in walk(workspace, folder, 0.7, PER_FOLDER):
                if len(found) == MAX_ENTRIES:
                    break
                found.append(f"{name} ({note})" if note else name)
            else:
                return "\n".join(sorted(found)) or "(nothing here)"
        return "\n".join([*sorted(found), f"[Cut after {len(found)} entries. List a folder further down for more.]"])

    return list_files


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
        if not text or not top.exists():
            raise ToolError(f"There is nothing called {path}." if text else "Give some text to search for.")
        found: list[str] = []
        cut = ""
        try:
            for name, note in walk(workspace, top, 10) if top.is_dir() else [(workspace.name(top), "")]:
                found += [] if note else matches(workspace.root / name, name, text)
                if len(found) > MAX_MATCHES:
                    raise TimeoutError
        except TimeoutError:
            cut = "\n[Cut short. Search a smaller folder, or for a longer text.]"
        return ("\n".join(found[:MAX_MATCHES]) or f"No line contains {text!r}.") + cut

    return search_files


def matches(file: Path, name: str, text: str) -> list[str]:
    found: list[str] = []
    with suppress(OSError):
        if file.is_file() and file.stat().st_size > MAX_BYTES:
            return [f"{name}: not searched, as it has over {MAX_BYTES:,} bytes"]
        if file.is_file() and (encoding := detect(data := file.read_bytes())):
            whole = with_lf(data.removeprefix(encoding.bom).decode(encoding.codec, "replace"))
            for number, line in enumerate(whole.split("\n"), 1):
                if (at := (line.lower() if text == text.lower() else line).find(text)) >= 0:
                    found.append(f"{name}:{number}: {line[max(0, at - 100) : at + 200].strip()}")
    return found
