"""An instructor's set: a folder of notebooks, with `contents/` and `pictures/` beside them (docs/teaching.md)."""

import json
from pathlib import Path

from agentlab.course.contents import CONTENTS, stems
from agentlab.toolbox.workspace import replace

KEPT = ".agentlab-set"  # in the learner's folder: the set as it was handed out, for when the stick has gone home
PATTERNS = ["*.ipynb", "pictures/**/*", f"{CONTENTS}/*.py"]  # and so never the instructor's .env or progress


def files_in(folder: Path) -> dict[str, Path]:
    """What is handed out from a folder, by the name that each file gets."""
    found = {}
    for pattern in PATTERNS:
        for path in sorted(folder.glob(pattern)):
            name = path.relative_to(folder)
            hidden = any(part.startswith(".") for part in name.parts)
            if path.is_file() and not hidden:
                found[name.as_posix()] = path
    return found


def keep_set(source: Path, folder: Path) -> None:
    """Make this the set that belongs to a learner's folder. A faulty one is refused before anything changes."""
    if not source.is_dir():
        raise ValueError(f"There is no folder at {source}.")
    if source == folder:
        raise ValueError(f"{source} is the set itself. Name another folder for the lessons with --dir.")
    files = files_in(source)
    if not files:
        raise ValueError(f"There are no notebooks in {source}, and nothing in {CONTENTS}/ there.")
    check_set(files)
    contents = {name: path.read_bytes() for name, path in files.items()}
    for name, data in contents.items():
        replace(folder / KEPT / name, data)
    for name, path in files_in(folder / KEPT).items():
        if name not in files:
            path.unlink()


def check_set(files: dict[str, Path]) -> None:
    known = stems()
    for name, path in files.items():
        if path.suffix == ".ipynb":
            check_notebook(path)
        elif name.startswith(f"{CONTENTS}/"):
            if not path.match("[0-9][0-9]_?*.py"):
                raise ValueError(f"Name {path} after its notebook, as in 20_stock.py.")
            lesson = path.stem.split("_", 1)[1]
            owner = known.setdefault(lesson, path.stem)
            if owner != path.stem:
                raise ValueError(f"{path}: {lesson!r} is lesson {owner}. Use that number, or another name.")


def check_notebook(path: Path) -> None:
    try:
        cells = json.loads(path.read_bytes())["cells"]
        whole = all("cell_type" in cell for cell in cells)
    except (ValueError, LookupError, TypeError):
        whole = False
    if not whole:
        raise ValueError(f"{path} is damaged, or is not a notebook.")
