"""Which shell runs a command. Models write bash, and another shell can misread it without a word."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Shell:
    name: str  # as the model is told it
    program: str

    def argv(self, command: str) -> list[str]:
        return [self.program, "-c", command]


BASH = Shell("bash", "/bin/bash")
SH = Shell("/bin/sh, which is POSIX and not bash", "/bin/sh")
CMD = Shell("cmd.exe", "cmd.exe")


def own_shell(project: Path) -> Shell:
    """The best shell on this computer."""
    if os.name == "nt":
        return windows_shell(project)
    bash = installed("bash", project)
    if bash:
        return Shell("bash", str(bash))
    if os.path.exists(BASH.program):
        return BASH
    return SH


def windows_shell(project: Path) -> Shell:
    git = installed("git.exe", project)
    if git:
        for folder in git.parents[1:3]:  # Git for Windows brings a bash, but leaves it off PATH
            bash = folder / "bin" / "bash.exe"
            if bash.is_file():
                return Shell("bash", str(bash))
    other = installed("bash.exe", project)
    if other and not launches_wsl(other):
        return Shell("bash", str(other))
    return CMD


def launches_wsl(bash: Path) -> bool:
    """Windows' own bash.exe starts another system, with other paths and another Python, or none at all."""
    return bash.parent.name.lower() in ("system32", "sysnative", "syswow64", "windowsapps")


def installed(name: str, project: Path) -> Path | None:
    """Find a program on PATH, but not in the project or a virtual environment, where an agent could have put it."""
    for entry in os.get_exec_path():
        folder = Path(entry)
        if not folder.is_absolute() or folder.is_relative_to(project) or folder.resolve().is_relative_to(project):
            continue
        if folder.parent.name == ".venv" or os.path.exists(folder.parent / "pyvenv.cfg"):
            continue
        if shutil.which(str(folder / name)):
            return folder / name
    return None
