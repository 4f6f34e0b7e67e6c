"""Putting new bytes in a file's place, so that a crash or a full disk loses nothing."""

import errno
import os
import shutil
import sys
import uuid
from contextlib import suppress
from pathlib import Path


def replace(path: Path, data: bytes) -> None:
    """Write a new file beside the old one, then swap them in one step. A crash leaves one or the other, whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".agentlab-{uuid.uuid4().hex[:12]}.tmp")
    existed = path.exists()
    mode = 0o666  # what any new file gets, less the user's umask
    if existed:
        mode = 0o600  # private, until it has the old file's group and permissions
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())  # on the disk before the swap, not merely on its way there
        if existed:
            copy_ownership(path, temporary)
            shutil.copystat(path, temporary)
            os.utime(temporary)  # but not the old time, or `make` would miss the change
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def copy_ownership(old: Path, new: Path) -> None:
    """Keep the group or fail: under another group, colleagues would be locked out and strangers let in."""
    if sys.platform == "win32":
        return
    wanted = old.stat()
    # Two calls, because any member may set the group, but only root may give a file away. -1 means "as it is".
    with suppress(OSError):
        os.chown(new, -1, wanted.st_gid)
    with suppress(OSError):
        os.chown(new, wanted.st_uid, -1)
    if new.stat().st_gid != wanted.st_gid:
        reason = f"it belongs to group {wanted.st_gid}, which this user cannot give to the new version"
        raise PermissionError(errno.EPERM, reason, str(old))


def back_up(file: Path) -> Path:
    """Copy a file into backups/ beside it, under a name that is not taken."""
    number = 1
    while True:
        backup = file.parent / "backups" / f"{file.stem}-{number}{file.suffix}"
        if not backup.exists():
            replace(backup, file.read_bytes())
            return backup
        number += 1
