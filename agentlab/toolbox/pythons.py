"""Which parts of this computer's Pythons a sandbox shows.

The agent can write the project's .venv, and so point its links anywhere. A link therefore never earns a folder. It
earns only an interpreter that lies outside the workspace, with that interpreter's libraries.
"""

import os
import re
import sys
from pathlib import Path

from agentlab.toolbox.workspace import Workspace

PARTS = ("bin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg")  # of an environment
INTERPRETER = re.compile(r"(python|pypy)[\d.]*[dt]?")
MOST_LINKS = 40  # as many as Linux follows


def interpreters(workspace: Workspace) -> list[str]:
    """The files, folders and links to show, all outside the workspace. No path has a link before its last part."""
    environments = [Path(sys.prefix), Path(sys.base_prefix)]
    if os.environ.get("VIRTUAL_ENV"):
        environments.append(Path(os.environ["VIRTUAL_ENV"]).absolute())
    found = interpreter(Path(sys.executable), workspace.root)
    for folder in [*environments, workspace.root / ".venv"]:
        real = real_path(folder)
        links = links_on_the_way(folder)
        if not real.is_relative_to(workspace.root):
            if any(link.is_relative_to(workspace.root) for link in links):
                continue  # the agent may have chosen where this leads
            found += links
            if not holds_other_things(real):
                found += [real / part for part in PARTS]
        for python in pythons_of(folder):
            found += interpreter(python, workspace.root)
    outside = [path for path in found if os.path.lexists(path) and not path.is_relative_to(workspace.root)]
    return [str(path) for path in dict.fromkeys(outside)]


def pythons_of(environment: Path) -> list[Path]:
    """Its own Python, and the one that it was made from: a copied interpreter has no link to follow."""
    pythons = [environment / "bin/python"]
    settings = environment / "pyvenv.cfg"
    if os.path.isfile(settings) and os.access(settings, os.R_OK):
        with settings.open(encoding="utf-8", errors="replace") as file:
            home = re.search(r"^home *= *(/[^\0\n]*)$", file.read(10_000), re.MULTILINE)
        if home:
            pythons.append(Path(home[1].strip(), "python3"))
    return pythons


def interpreter(python: Path, project: Path) -> list[Path]:
    """The links that lead to an interpreter, the program and its libraries. Nothing, if it is anything else."""
    if not os.path.isfile(python) or not os.access(python, os.X_OK):
        return []
    real = real_path(python)
    if real.is_relative_to(project) or real.parent.name != "bin" or not INTERPRETER.fullmatch(real.name):
        return []
    return [*links_on_the_way(python), real, *libraries(real.parent.parent)]


def libraries(prefix: Path) -> list[Path]:
    found: list[Path] = []
    for lib in [prefix / "lib", prefix / "lib64"]:
        standard = [landmark.parent for landmark in lib.glob("py*/os.py")]  # how Python itself knows its library
        if not standard:
            continue
        if lib.is_symlink():
            found.append(lib)
        elif (prefix / "conda-meta").is_dir() and not holds_other_things(prefix):
            found.append(lib)  # conda's Python needs many of the libraries beside it
        else:
            found += standard
            found += [file for file in lib.glob("lib*.so*") if file.is_file()]
    return found


def holds_other_things(prefix: Path) -> bool:
    """A Python can be installed straight into the home folder or ~/.local, among a person's own files."""
    return real_path(Path.home() / ".local").is_relative_to(prefix) or real_path(Path.home()).is_relative_to(prefix)


def links_on_the_way(path: Path) -> list[Path]:
    """Every link that the system follows to reach a path."""
    links: list[Path] = []
    reached = Path("/")
    ahead = list(path.parts)
    while ahead and len(links) < MOST_LINKS:
        step = Path(os.path.normpath(reached / ahead.pop(0)))
        if os.path.islink(step):
            links.append(step)
            ahead = [*step.readlink().parts, *ahead]
        else:
            reached = step
    return links


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike Path.resolve, this never raises for a circle of links
