"""The workspace's lists, turned into mounts. Bubblewrap takes only so many, so a crowded folder is treated as one."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from agentlab.agent.tools import ToolError
from agentlab.toolbox.workspace import Workspace

COMFORTABLE = 1_000  # mounts; each one makes the next slower
MOST_ARGUMENTS = 8_000  # bubblewrap refuses more than 9,000 in all
SIGN = "hidden-by-the-sandbox"  # all that a listing shows of a folder that was too crowded


@dataclass
class Mount:
    path: str
    access: Literal["hidden", "read-only", "writable"]
    is_folder: bool = True
    inside: list["Mount"] = field(default_factory=list)  # only what differs from this folder
    stricter: bool = False  # than the lists ask for

    def flattened(self) -> list["Mount"]:
        found = [self]
        for mount in self.inside:
            found += mount.flattened()
        return found

    def size(self) -> int:
        return len(self.flattened())

    def arguments(self) -> list[str]:
        if self.access == "writable":
            return ["--bind", self.path, self.path, *self.inner_arguments()]
        if self.access == "read-only":
            return ["--ro-bind", self.path, self.path, *self.inner_arguments()]
        if not self.is_folder:
            return ["--ro-bind", os.devnull, self.path]
        if self.stricter:
            return ["--tmpfs", self.path, "--dir", f"{self.path}/{SIGN}", "--remount-ro", self.path]
        return ["--tmpfs", self.path, "--remount-ro", self.path]

    def inner_arguments(self) -> list[str]:
        arguments = []
        for mount in self.inside:
            arguments += mount.arguments()
        return arguments


def mounts(workspace: Workspace, folder: Path) -> tuple[bool, list[str]]:
    """Whether a folder may be written, and the mounts inside it that hide or protect what the lists require."""
    mount = plan(workspace, folder)
    return mount.access == "writable", mount.inner_arguments()


def plan(workspace: Workspace, folder: Path) -> Mount:
    """The mounts for a whole folder, few enough for bubblewrap to take."""
    top = survey(workspace, folder)
    thin_out(top, smallest=2)
    if len(top.arguments()) > MOST_ARGUMENTS:
        top = protected(top)
    if len(top.arguments()) > MOST_ARGUMENTS:
        raise ToolError(
            "Not run: the top of the workspace holds more files that may not be read than the sandbox can hide. "
            "Ask the user to move them into a folder."
        )
    return top


def survey(workspace: Workspace, folder: Path) -> Mount:
    prefix = ""
    if folder != workspace.root:
        prefix = workspace.name(folder) + "/"
    here = Mount(str(folder), "writable")
    if workspace.refusal(prefix + "any-new-file", writing=True):
        here.access = "read-only"
    with os.scandir(folder) as scan:
        entries = [entry for entry in scan if not entry.is_symlink()]  # a link is no more open than its target
    for entry in entries:
        if entry.is_dir():
            mount = folder_mount(workspace, prefix + entry.name, entry.path)
        else:
            mount = file_mount(workspace, prefix + entry.name, entry.path)
        # A mount cannot be renamed, so what it hides cannot be moved into view.
        if mount.access != here.access or mount.inside or mount.stricter:
            here.inside.append(mount)
    return here


def file_mount(workspace: Workspace, name: str, path: str) -> Mount:
    if not os.access(path, os.R_OK):
        return Mount(path, "hidden", is_folder=False)
    if not workspace.refusal(name, writing=True):
        return Mount(path, "writable", is_folder=False)
    if not workspace.refusal(name):
        return Mount(path, "read-only", is_folder=False)
    return Mount(path, "hidden", is_folder=False)


def folder_mount(workspace: Workspace, name: str, path: str) -> Mount:
    if workspace.refusal(name, folder=True) or not workspace.may_read_inside(name) or not os.access(path, os.R_OK):
        return Mount(path, "hidden")
    mount = survey(workspace, Path(path))
    thin_out(mount, smallest=COMFORTABLE // 10)
    if mount.size() > COMFORTABLE:
        return simplified(mount)
    return mount


def thin_out(folder: Mount, smallest: int) -> None:
    """Simplify the most crowded subfolders first. Those tend to be dependencies, and not the project's own code."""
    excess = sum(mount.size() for mount in folder.inside if mount.is_folder) - COMFORTABLE
    if excess <= 0:
        return
    folder.inside.sort(key=Mount.size, reverse=True)
    for index, mount in enumerate(folder.inside):
        if excess <= 0 or mount.size() < smallest:
            return
        folder.inside[index] = simplified(mount)
        excess -= mount.size() - folder.inside[index].size()


def simplified(folder: Mount) -> Mount:
    """Fewer mounts, by allowing less: read-only if that saves enough, and otherwise hidden."""
    read_only = protected(folder)
    if read_only.size() <= min(folder.size() // 2, COMFORTABLE):
        return read_only
    return Mount(folder.path, "hidden", stricter=True)


def protected(folder: Mount) -> Mount:
    hidden = [mount for mount in folder.flattened() if mount.access == "hidden"]
    return Mount(folder.path, "read-only", inside=hidden, stricter=True)
