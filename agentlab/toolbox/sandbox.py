"""A boundary that the operating system keeps. A sandbox is a function: (workspace, argv) to the argv to run."""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from agentlab.toolbox.workspace import Workspace

Sandbox = Callable[[Workspace, list[str]], list[str]]
SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/passwd", "/etc/group", "/etc/localtime"),
)
REMEDY = "On Linux, install bubblewrap. On macOS or Windows, use a Linux container or WSL (docs/safety.md)."
APPARMOR = (
    "On Ubuntu 24.04 and later, AppArmor stops bubblewrap until it has a profile. Run `sudo apt install "
    "apparmor-profiles`, copy /usr/share/apparmor/extra-profiles/bwrap-userns-restrict into /etc/apparmor.d, and run "
    "`sudo systemctl reload apparmor`. Inside a container, it is the container that forbids it."
)


def bubblewrap(workspace: Workspace, argv: list[str]) -> list[str]:
    """Start from an empty world with no network. Add the system and Python read-only, and the workspace."""
    args = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
    args += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/scratch"]
    args += ["--setenv", "HOME", "/scratch", "--setenv", "TMPDIR", "/scratch"]
    for path in dict.fromkeys([*SYSTEM, *interpreters(workspace)]):
        if not Path.home().is_relative_to(path) or path in SYSTEM:
            args += ["--ro-bind-try", path, path]
    writable, inside = mounts(workspace, workspace.root)
    args += ["--bind" if writable else "--ro-bind", str(workspace.root), str(workspace.root), *inside]
    return [*args, "--remount-ro", "/proc", "--remount-ro", "/", "--chdir", str(workspace.root), "--", *argv]


def interpreters(workspace: Workspace) -> list[str]:
    """The folders of this Python and of the active environment. Nothing that a command can write decides these."""
    pythons = [Path(sys.executable), *(Path(env, "bin/python") for env in [os.environ.get("VIRTUAL_ENV")] if env)]
    found = [sys.prefix, sys.base_prefix]
    for python in pythons:
        found.append(str(python.parent.parent))
        while python.is_symlink() and python.exists() and not python.is_relative_to(workspace.root):
            python = Path(os.path.normpath(python.parent / python.readlink()))
            found.append(str(python.parent.parent))
    return [path for path in found if not Path(path).is_relative_to(workspace.root)]


def mounts(workspace: Workspace, folder: Path) -> tuple[bool, list[str]]:
    """Whether a folder may be written, and the mounts inside it that hide or protect what the lists require."""
    prefix = "" if folder == workspace.root else workspace.name(folder) + "/"
    writable = not workspace.refusal(prefix + "any-new-file", writing=True)
    args: list[str] = []
    with os.scandir(folder) as scan:
        entries = [entry for entry in scan if not entry.is_symlink()]  # a link is no more open than its target
    for entry in entries:
        name, path = prefix + entry.name, entry.path
        if workspace.refusal(name, folder=entry.is_dir()) or not os.access(path, os.R_OK):
            args += ["--tmpfs", path, "--remount-ro", path] if entry.is_dir() else ["--ro-bind", os.devnull, path]
            continue
        can_write, inside = mounts(workspace, Path(path)) if entry.is_dir() else (not workspace.refusal(name, True), [])
        if can_write != writable or inside:  # a mount cannot be renamed, so what it hides cannot be moved into view
            args += ["--bind" if can_write else "--ro-bind", path, path, *inside]
    return writable, args


def remedy(problem: str) -> str:
    """What to do about an answer from `why_not`."""
    if "RTM_NEWADDR" in problem or "setting up uid map" in problem:  # bwrap's words when AppArmor stops it
        return APPARMOR
    return REMEDY


@functools.cache
def why_not(sandbox: Sandbox | None = bubblewrap) -> str | None:
    """Try a sandbox out. None means that it starts here."""
    if sandbox is None:
        return "no sandbox was asked for"
    with tempfile.TemporaryDirectory() as folder:
        argv = sandbox(Workspace(folder), ["/bin/sh", "-c", "exit 0"])
        try:
            probe = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"{Path(argv[0]).name} {'is not installed' if isinstance(error, OSError) else 'did not answer'}"
    return (probe.stderr.decode(errors="replace").strip() or "it failed to start") if probe.returncode else None
