"""The learner's own copy of the lessons. Nothing here ever overwrites a file that they have changed."""

import hashlib
import json
import os
import signal
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from agentlab.cli import LESSONS_DIR
from agentlab.commands.sets import KEPT, files_in, keep_set
from agentlab.course.contents import CONTENTS, SET_VARIABLE
from agentlab.toolbox.workspace import back_up, replace
from agentlab.views.style import visible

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
    return pick(sorted(folder.glob("[0-9][0-9]_*.ipynb")), name)


def pick(notebooks: list[Path], name: str) -> Path:
    for path in notebooks:
        if name.zfill(2) in (path.name, path.stem, *path.stem.split("_", 1)):
            return path
    raise ValueError(f"There is no lesson {name!r}. There are: {', '.join(path.stem for path in notebooks)}.")


def sources(folder: Path) -> dict[str, Path]:
    """The original of each file that a learner gets. An instructor's takes the place of ours of the same name."""
    return {**files_in(originals()), **files_in(folder / KEPT)}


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
    for name, source in sources(folder).items():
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
    handed_out = getattr(args, "set", None) or os.environ.get(SET_VARIABLE)
    if handed_out:
        keep_set(Path(handed_out).expanduser().resolve(), folder)
    for name in copy_lessons(folder):
        print(visible(f"Kept your {name}. For the newer one, with a backup of yours: agentlab reset {name}"))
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
    files = sources(folder)
    name = args.lesson
    if name not in files:
        notebooks = [files[file] for file in sorted(files) if file.endswith(".ipynb")]
        name = pick(notebooks, name).name
    start_again(folder / name, files[name])
    contents = f"{CONTENTS}/{Path(name).stem}.py"
    if name.endswith(".ipynb") and contents in files and differs(folder / contents, files[contents]):
        start_again(folder / contents, files[contents])
    copy_lessons(folder)
    print(f"{folder / name} is as new. If it is open in JupyterLab, choose File > Reload Notebook from Disk.")
    return 0


def differs(theirs: Path, source: Path) -> bool:
    return theirs.exists() and theirs.read_bytes() != fresh(source)


def start_again(theirs: Path, source: Path) -> None:
    if theirs.exists():
        print(f"Your copy is now {back_up(theirs)}")
    replace(theirs, fresh(source))
