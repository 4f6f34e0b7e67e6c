"""The one folder that the tools may touch: which paths are open, and how a file is replaced and put back."""

import itertools
import os
import shutil
import stat
import uuid
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pathspec import PathSpec

from agentlab.agent.tools import ToolError

CLOSED = (".env", ".env.*", "!.env.example", ".git")
MAX_BYTES = 10_000_000  # larger files can be read a page at a time, but not edited or searched


def patterns(lines: Iterable[str]) -> PathSpec:  # type: ignore[type-arg]
    return PathSpec.from_lines("gitignore", [lines] if isinstance(lines, str) else lines)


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
        self._read = None if read is None else patterns(read)
        self._write = None if write is None else patterns(write)
        # Lower case, because .ENV is .env on macOS and Windows.
        self._closed = patterns(line.lower() for line in ([closed] if isinstance(closed, str) else closed))
        self._undo: deque[tuple[Path, bytes | None, bytes]] = deque(maxlen=50)

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def refusal(self, name: str, writing: bool = False, folder: bool = False) -> str | None:
        """Why a path, given relative to the root, may not be used."""
        name += "/" * folder
        if self._closed.match_file(name.lower()):
            return "is closed to this agent"
        if self._read is not None and not folder and not self._read.match_file(name):
            return "is not on the list of files that this agent may read"
        if writing and self._write is not None and not self._write.match_file(name):
            return "is not on the list of files that this agent may change"
        return None

    def resolve(self, path: str, writing: bool = False) -> Path:
        """Follow every link, then check where the path really leads as well as what it is called."""
        try:
            real = (self.root / path).resolve()
        except (OSError, ValueError, RuntimeError):
            raise ToolError(f"{path!r} is not a usable path.") from None
        if not real.is_relative_to(self.root):
            raise ToolError(f"{path} is outside the workspace.")
        if os.name == "nt" and any(":" in part or part[-1] in ". " for part in real.relative_to(self.root).parts):
            raise ToolError(f"{path} is another name for some other file. Use its plain name.")
        for form in (Path(os.path.normpath(self.root / path)), real):
            inside = form.is_relative_to(self.root)
            if inside and (why := self.refusal(self.name(form), writing, real.is_dir())):
                raise ToolError(f"{path} {why}.")
        return real

    def write(self, path: Path, before: bytes | None, after: bytes) -> None:
        replace(path, after)
        self._undo.append((path, before, after))

    def undo(self) -> str:
        """Take back the last edit, unless the file has changed again since."""
        if not self._undo:
            return "There is no edit to undo."
        path, before, after = self._undo[-1]
        if path.resolve() != path or not path.is_file() or path.read_bytes() != after:
            self._undo.pop()
            return f"{self.name(path)} has changed since that edit, so it was left as it is."
        if before is None:
            path.unlink()
        else:
            replace(path, before)
        self._undo.pop()
        return f"{'Removed the new file' if before is None else 'Undid the last edit to'} {self.name(path)}."


def back_up(file: Path) -> Path:
    """Copy a file into backups/ beside it, under a name that is not taken."""
    names = (file.parent / "backups" / f"{file.stem}-{n}{file.suffix}" for n in itertools.count(1))
    replace(backup := next(name for name in names if not name.exists()), file.read_bytes())
    return backup


def replace(path: Path, data: bytes) -> None:
    """Write a new file beside the old one, then swap them in one step. A crash leaves one or the other, whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".agentlab-{uuid.uuid4().hex[:12]}.tmp")
    old = path.stat() if path.exists() else None
    mode = stat.S_IMODE(old.st_mode) if old else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if old:
            with suppress(AttributeError, PermissionError):  # Windows has no chown, and only root may give files away
                os.chown(temporary, old.st_uid, old.st_gid)
            shutil.copystat(path, temporary)
            os.utime(temporary)  # but not the old time, or `make` would miss the change
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
