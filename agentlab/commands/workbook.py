"""The learner's own copy of the lessons. Nothing here ever overwrites a file that they have changed."""

import hashlib
import json
import signal
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from agentlab.cli import LESSONS_DIR
from agentlab.toolbox.workspace import back_up, replace

MANIFEST = ".agentlab.json"
HEADER = {"format": "agentlab-copy", "version": 1}


def originals() -> Path:
    """The notebooks: in a checkout they are beside the package, and in a wheel inside it."""
    package = Path(__file__).parents[1]
    if (package / "notebooks").is_dir():
        return package / "notebooks"
    return package.parent / "notebooks"


def lessons_folder(named: Path | None) -> Path:
    """The learner's folder: the one that they named, the one that they are in, or else the usual one."""
    if named:
        return named.expanduser().resolve()
    if Path(MANIFEST).exists():
        return Path.cwd()
    return Path(LESSONS_DIR).resolve()


def find(folder: Path, name: str) -> Path:
    notebooks = sorted(folder.glob("[0-9][0-9]_*.ipynb"))
    for path in notebooks:
        if name.zfill(2) in (path.name, path.stem, *path.stem.split("_", 1)):
            return path
    raise ValueError(f"There is no lesson {name!r}. There are: {', '.join(path.stem for path in notebooks)}.")


def fresh(path: Path) -> bytes:
    if path.suffix != ".ipynb":
        return path.read_bytes()
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode("utf-8") + b"\n"


def fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def copy_lessons(folder: Path) -> list[str]:
    """Add what is missing and update what is untouched. Return the changed files of which there is a newer one."""
    try:
        copied = dict(json.loads((folder / MANIFEST).read_bytes())["files"])
    except (OSError, ValueError, LookupError, TypeError):
        copied = {}  # then every file counts as the learner's own
    behind = []
    for source in [*sorted(originals().glob("*.ipynb")), *originals().glob("pictures/*")]:
        name = source.relative_to(originals()).as_posix()
        copy = folder / name
        new = fresh(source)
        untouched = True
        theirs = None
        if copy.exists():
            theirs = fingerprint(copy.read_bytes())
            untouched = theirs == copied.get(name)
        if theirs == fingerprint(new):
            copied[name] = theirs
        elif untouched:
            replace(copy, new)
            copied[name] = fingerprint(new)
        elif copied.get(name) != fingerprint(new):
            behind.append(name)
    replace(folder / MANIFEST, json.dumps({**HEADER, "files": copied}, indent=1).encode())
    return behind


def open_lessons(args: Namespace) -> int:
    folder = (args.dir or Path(LESSONS_DIR)).expanduser().resolve()
    for name in copy_lessons(folder):
        print(f"Kept your {name}. For the newer one, with a backup of yours: agentlab reset {name}")
    print(f"Your lessons are in {folder}", flush=True)
    if args.no_open:
        return 0
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is JupyterLab's to answer
    # --allow-root only lifts Jupyter's refusal to start, as it would in a container.
    start = ["--allow-root", "--LabApp.default_url=/lab/tree/00_start.ipynb", f"--ServerApp.root_dir={folder}"]
    return subprocess.call([sys.executable, "-m", "jupyterlab", *start], cwd=folder)


def reset(args: Namespace) -> int:
    folder = lessons_folder(args.dir)
    if not folder.is_dir():
        raise ValueError(f"There is no folder {folder}. Name your folder of lessons with --dir.")
    source = find(originals(), args.lesson)
    theirs = folder / source.name
    if theirs.exists():
        print(f"Your copy is now {back_up(theirs)}")
    replace(theirs, fresh(source))
    copy_lessons(folder)
    print(f"{theirs} is as new. If it is open in JupyterLab, choose File > Reload Notebook from Disk.")
    return 0
