"""The one folder that the tools may touch: which paths are open, and how an edit is taken back."""

import os
import posixpath
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from agentlab.agent.tools import ToolError
from agentlab.toolbox.pathlists import AllowList, ClosedList, patterns
from agentlab.toolbox.saving import back_up, replace

__all__ = ["CLOSED", "MAX_BYTES", "Workspace", "back_up", "patterns", "replace"]

CLOSED = (".env", ".env.*", "!.env.example", ".git")
MAX_BYTES = 10_000_000  # larger files can be read a page at a time, but not edited or searched


@dataclass(frozen=True)
class Change:
    """What it takes to undo one edit."""

    path: Path
    before: bytes | None  # None: the edit created the file
    after: bytes


class Workspace:
    """`read` and `write` are allow-lists (None allows all), and `closed` overrides both. All are gitignore patterns."""

    def __init__(
        self,
        root: str | Path,
        *,
        read: Iterable[str] | None = None,
        write: Iterable[str] | None = None,
        closed: Iterable[str] = CLOSED,
    ) -> None:
        self.root = Path(root).expanduser().resolve()
        if not self.root.is_dir():
            raise NotADirectoryError(f"There is no folder at {root}.")
        self._read = allow_list(read)
        self._write = allow_list(write)
        self._closed = ClosedList(closed)
        self._undo: deque[Change] = deque(maxlen=50)

    def name(self, path: Path) -> str:
        """A path as the model sees it: relative to the root, with forward slashes on every system."""
        return path.relative_to(self.root).as_posix()

    def refusal(self, name: str, writing: bool = False, folder: bool = False) -> str | None:
        """Why a path, given relative to the root, may not be used."""
        folder = folder or name.endswith("/")
        name = plain(name)
        if name and self._closed.covers(name, folder):
            return "is closed to this agent"
        # A folder need not be on the list itself: it may lead to files that are.
        if self._read is not None and not folder and not self._read.covers(name, folder):
            return "is not on the list of files that this agent may read"
        if writing and self._write is not None and not self._write.covers(name, folder):
            return "is not on the list of files that this agent may change"
        return None

    def may_read_inside(self, name: str) -> bool:
        """False only if no path under this folder can be read. It goes by the lists alone, and walks nothing."""
        name = plain(name)
        if self._closed.covers(name, folder=True) or self._closed.rule_for_all_inside(name):
            return False
        return self._read is None or self._read.may_cover_inside(name)

    def resolve(self, path: str, writing: bool = False) -> Path:
        """Follow every link, then check where the path really leads as well as what it is called."""
        try:
            real = (self.root / path).resolve()
        except (OSError, ValueError, RuntimeError):
            raise ToolError(f"{path!r} is not a usable path.") from None
        if not real.is_relative_to(self.root):
            raise ToolError(f"{path} is outside the workspace.")
        if os.name == "nt" and is_windows_alias(real.relative_to(self.root)):
            raise ToolError(f"{path} is another name for some other file. Use its plain name.")

        as_called = Path(os.path.normpath(self.root / path))
        for form in (as_called, real):
            if not form.is_relative_to(self.root):
                continue  # a link from outside, which the lists say nothing about
            why = self.refusal(self.name(form), writing, real.is_dir())
            if why:
                raise ToolError(f"{path} {why}.")
        return real

    def write(self, path: Path, before: bytes | None, after: bytes) -> None:
        replace(path, after)
        self._undo.append(Change(path, before, after))

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    def undo(self) -> str:
        """Take back the last edit, unless the file has changed again since."""
        if not self._undo:
            return "There is no edit to undo."
        change = self._undo[-1]
        path = change.path
        name = self.name(path)
        now_a_link = path.resolve() != path
        if now_a_link or not path.is_file() or path.read_bytes() != change.after:
            outcome = f"{name} has changed since that edit, so it was left as it is."
        elif change.before is None:
            path.unlink()
            outcome = f"Removed the new file {name}."
        else:
            replace(path, change.before)
            outcome = f"Undid the last edit to {name}."
        self._undo.pop()  # only now, so that an undo that failed can be tried again
        return outcome


def allow_list(lines: Iterable[str] | None) -> AllowList | None:
    if lines is None:
        return None
    return AllowList(lines)


def plain(name: str) -> str:
    """The one spelling that the lists know: `./docs/` is `docs`, and the root is the empty string."""
    name = posixpath.normpath(name.replace(os.sep, "/")).lstrip("/")
    if name == ".":
        return ""
    return name


def is_windows_alias(path: Path) -> bool:
    """Windows opens `.env` when asked for `.env.`, `.env ` or `.env::$DATA`, which no pattern would catch."""
    return any(":" in part or part.endswith((".", " ")) for part in path.parts)
