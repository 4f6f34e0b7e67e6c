"""A boundary that the operating system keeps. A sandbox is a function: (workspace, argv) to the argv to run."""

import functools
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from agentlab import processes
from agentlab.toolbox.mounting import Mount, plan
from agentlab.toolbox.mounting import mounts as mounts
from agentlab.toolbox.pythons import interpreters as interpreters
from agentlab.toolbox.shells import BASH, SH, Shell, installed, own_shell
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
JOBS_ENDED = "[A background job was still running, and was ended with the command. Start it and use it in one command.]"
NO_VENV = (
    "[The project's .venv cannot be used in the sandbox, so its packages are missing and `python` may be another "
    "Python. Either the workspace's lists hide it, or it is a link out of the workspace, or .venv/bin/python does not "
    "lead to an installed Python. The user can allow it, activate it by its real path, or make it again.]"
)
# This runs inside, around the command. Only from there can it be seen what works, and what is left running.
SUPERVISOR = f"""
needed=$1 no_venv=$2 stricter=$3 jobs_ended=$4
shift 4
printf '127.0.0.1 localhost\\n::1 localhost\\n' > /scratch/.hosts
for file in $needed; do
    [ -f "$file" ] || {{ printf '%s\\n' "$no_venv" >&2; break; }}
done
trap : TERM INT HUP  # a command's `kill 0` is not meant for this script
("$@")
status=$?
if [ $status != 0 ] && [ -n "$stricter" ]; then printf '\\n%s\\n' "$stricter" >&2; fi
others() {{ kill -0 -1 2> /dev/null; }}
if others && /bin/sleep {processes.GRACE} && others; then printf '\\n%s\\n' "$jobs_ended" >&2; fi
exit $status
"""


def bubblewrap(workspace: Workspace, argv: list[str]) -> list[str]:
    """Start from an empty world with no network. Add the system and Python read-only, and the workspace."""
    program = installed("bwrap", workspace.root) or "/not-installed/bwrap"  # a bare name might find the agent's own
    args = [str(program), "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    args += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/scratch"]
    args += ["--setenv", "HOME", "/scratch", "--setenv", "TMPDIR", "/scratch"]
    # Tests often start a server on localhost. The computer's own list of hosts stays private.
    args += ["--hostname", "localhost", "--symlink", "/scratch/.hosts", "/etc/hosts"]
    for path in SYSTEM:
        args += ["--ro-bind-try", path, path]
    args += python_arguments(workspace)
    project = plan(workspace, workspace.root)
    args += project.arguments()
    args += ["--remount-ro", "/proc", "--remount-ro", "/", "--chdir", str(workspace.root)]
    settings = [venv_files(workspace), NO_VENV, stricter_note(workspace, project), JOBS_ENDED]
    return [*args, "--", "/bin/sh", "-c", SUPERVISOR, "sandbox", *settings, *argv]


def python_arguments(workspace: Workspace) -> list[str]:
    args = []
    shown = [*SYSTEM, "/proc", "/dev", "/scratch"]
    for path in sorted(interpreters(workspace)):  # a folder comes before what is in it
        if any(Path(path).is_relative_to(folder) for folder in shown):
            continue
        if os.path.islink(path):
            args += ["--symlink", os.readlink(path), path]  # a mount would show whatever it leads to
        else:
            args += ["--ro-bind-try", path, path]
            shown.append(path)
    return args


def venv_files(workspace: Workspace) -> str:
    """The files that must be there inside, if the project has a virtual environment."""
    names = [".venv/bin/python", ".venv/pyvenv.cfg"]
    return " ".join(name for name in names if os.path.lexists(workspace.root / name))


def stricter_note(workspace: Workspace, project: Mount) -> str:
    """What the model is told when a command fails, in case this is why."""
    folders = []
    for mount in project.flattened():
        if mount.stricter:
            folders.append(f"{workspace.name(Path(mount.path))}/ is {mount.access}")
    if not folders:
        return ""
    listed = ", ".join(folders[:10])
    if len(folders) > 10:
        listed += f", and {len(folders) - 10} more folders are hidden or read-only"
    return f"[There are too many files for the sandbox to sort one by one, so for commands {listed}.]"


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
    if not processes.can_start():
        return "there is no sandbox here"
    return try_shell(sandbox, SH)


def shell_inside(sandbox: Sandbox, workspace: Workspace) -> Shell:
    """A sandbox need not hold this computer's bash, or any."""
    for shell in dict.fromkeys([own_shell(workspace.root), BASH]):
        if shell.name == "bash" and try_shell(sandbox, shell) is None:
            return shell
    return SH


def try_shell(sandbox: Sandbox, shell: Shell) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        return processes.probe(sandbox(Workspace(folder), shell.argv("exit 0")))
