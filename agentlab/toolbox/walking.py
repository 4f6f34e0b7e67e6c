"""One walk through the project, less what nobody wants to see. Listing and searching share it."""

import os
import re
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from agentlab.toolbox.workspace import Workspace

DEPENDENCIES = {"node_modules", "bower_components", "site-packages", ".venv", "venv", ".tox", ".nox"}
CACHES = {"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints", ".hg", ".svn"}
SKIPPED = DEPENDENCIES | CACHES
Ignores = list[tuple[str, Any]]  # (the folder that a .gitignore is in, its patterns), outermost first


def walk(
    workspace: Workspace,
    top: Path,
    seconds: float,
    per_folder: int | None = None,
    left_out: list[str] | None = None,
) -> Iterator[tuple[str, str]]:
    """Yield (name, note), shallowest first. A folder's name ends in a slash; a note says what was not entered.

    What was ignored or skipped is added to `left_out`. After `seconds`, it raises TimeoutError.
    """
    if left_out is None:
        left_out = []
    deadline = time.monotonic() + seconds
    queue = deque([(top, ignores_above(workspace, top))])
    while queue:
        check_time(deadline)
        folder, ignores = queue.popleft()
        prefix = prefix_of(workspace, folder)
        try:
            ignores = ignores + gitignore(workspace, folder)
            entries = folders_then_files(folder)
        except OSError:
            yield prefix, "could not be opened"
            continue

        count = 0
        for entry in entries:
            check_time(deadline)
            is_folder = entry.is_dir(follow_symlinks=False)
            name = prefix + entry.name
            if workspace.refusal(name, folder=is_folder):
                continue  # not even its name is given away
            if is_folder:
                name += "/"
            if ignored(name, ignores):
                left_out.append(name)
                continue

            count += 1
            if per_folder and count > per_folder and folder != top:
                yield prefix + "…", "cut: list this folder for more"
                break
            note = why_not_entered(entry)
            yield name, note
            if note == "skipped":
                left_out.append(name)
            if is_folder and not note:
                queue.append((Path(entry), ignores))


def check_time(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TimeoutError


def prefix_of(workspace: Workspace, folder: Path) -> str:
    """What the names inside a folder start with."""
    if folder == workspace.root:
        return ""
    return workspace.name(folder) + "/"


def folders_then_files(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as scan:
        return sorted(scan, key=lambda entry: (not entry.is_dir(follow_symlinks=False), entry.name))


def why_not_entered(entry: os.DirEntry[str]) -> str:
    if entry.is_symlink():
        return "link"
    if not entry.is_dir():
        return ""
    is_environment = os.path.exists(os.path.join(entry, "pyvenv.cfg"))  # whatever it is called
    if entry.name in SKIPPED or is_environment:
        return "skipped"
    if os.path.realpath(entry) != entry.path:
        return "link"  # a junction, on Windows
    return ""


def ignores_above(workspace: Workspace, top: Path) -> Ignores:
    """The rules that a folder inherits."""
    ignores: Ignores = []
    for folder in reversed(top.parents):
        if folder.is_relative_to(workspace.root):
            ignores += gitignore(workspace, folder)
    if ignored(workspace.name(top) + "/", ignores):
        return []  # it was asked for by name
    return ignores


def gitignore(workspace: Workspace, folder: Path) -> Ignores:
    """The rules of one folder's own .gitignore."""
    file = folder / ".gitignore"
    if file.is_symlink() or not file.is_file():
        return []
    patterns: list[Any] = []
    for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines():
        with suppress(ValueError, re.error):  # git passes over a bad pattern too
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    if not patterns:
        return []
    return [(prefix_of(workspace, folder), GitIgnoreSpec(patterns))]


def ignored(name: str, ignores: Ignores) -> bool:
    """The nearest .gitignore that has a rule for this name decides."""
    for prefix, spec in reversed(ignores):
        verdict = spec.check_file(name.removeprefix(prefix)).include
        if verdict is not None:
            return bool(verdict)
    return False
