"""What a lesson needs besides its notebook: practice files, the stand-in's scripts, and exercises.

Ours are in `lessons/`. An instructor's are in `contents/` beside the notebooks, and are added to ours.
"""

import os
import pkgutil
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path, PureWindowsPath
from traceback import extract_tb
from types import ModuleType
from typing import Any

from agentlab.course import lessons
from agentlab.course.exercise import Exercise
from agentlab.course.stage_names import STAGES_OF
from agentlab.settings import SetupError
from agentlab.wire.scripts import Script

CONTENTS = "contents"
SET_VARIABLE = "AGENTLAB_FROM"


@dataclass(frozen=True)
class Content:
    stem: str  # the notebook's name, such as "03_read_file"
    files: dict[str, str | bytes]
    scripts: list[Script]
    exercises: list[Exercise]


def stems() -> dict[str, str]:
    """The stem of each lesson in the package, by its name."""
    found = {}
    for module in pkgutil.iter_modules(lessons.__path__):
        stem = module.name.removeprefix("l")
        found[stem.split("_", 1)[1]] = stem
    return found


def instructors_files() -> dict[str, Path]:
    """By stem. The copy beside the notebook comes first, since that is the one that fits it."""
    folders = [Path.cwd()]
    if os.environ.get(SET_VARIABLE):
        folders.append(Path(os.environ[SET_VARIABLE]).expanduser())
    found: dict[str, Path] = {}
    for folder in folders:
        for path in sorted(folder.glob(f"{CONTENTS}/[0-9][0-9]_*.py")):
            found.setdefault(path.stem, path)
    return found


def content_of(stem: str) -> Content:
    theirs = instructors_files().get(stem)
    if theirs and stem not in stems().values():
        return add_to(Content(stem, {}, [], []), theirs)
    module = import_module(f"{lessons.__name__}.l{stem}")
    ours = Content(stem, module.FILES, module.SCRIPTS, module.EXERCISES)
    if theirs:
        return add_to(ours, theirs)
    return ours


def find_content(name: str) -> Content:
    known = stems()
    for stem in instructors_files():
        known.setdefault(stem.split("_", 1)[1], stem)
    if name not in known:
        raise ValueError(f"There is no lesson called {name!r}. There are: {', '.join(known)}.")
    return content_of(known[name])


def add_to(content: Content, path: Path) -> Content:
    """The lesson, with what an instructor's file adds to it."""
    module = load(path)
    files = practice_files(module, path)
    scripts = list_of(module, "SCRIPTS", Script, path)
    exercises = list_of(module, "EXERCISES", Exercise, path)

    taken = {exercise.solution.__name__ for exercise in content.exercises}
    for names in STAGES_OF.values():
        taken.update(names)
    for exercise in exercises:
        name = exercise.solution.__name__
        if name in taken:
            raise SetupError(f"{path}: there is already an exercise called {name}. Give yours another name.")
        taken.add(name)
    all_files = {**content.files, **files}
    return Content(content.stem, all_files, [*content.scripts, *scripts], [*content.exercises, *exercises])


def load(path: Path) -> ModuleType:
    """Run the file afresh each time, so that its author sees an edit without restarting the kernel."""
    module = ModuleType(f"contents_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        code = compile(path.read_bytes(), str(path), "exec")
        exec(code, vars(module))
    except Exception as error:
        where = str(path)
        for frame in extract_tb(error.__traceback__):
            if frame.filename == str(path):
                where = f"{path}, line {frame.lineno}"
        raise SetupError(f"{where}: {type(error).__name__}: {error}") from error
    return module


def practice_files(module: ModuleType, path: Path) -> dict[str, str | bytes]:
    files = getattr(module, "FILES", {})
    if not isinstance(files, dict):
        raise SetupError(f"{path}: FILES must be a dict from each file's name to its text.")
    for name, text in files.items():
        if not isinstance(name, str) or not isinstance(text, str | bytes):
            raise SetupError(f"{path}: in FILES, {name!r} must be a name, with text or bytes as its value.")
        place = PureWindowsPath(name)  # it knows both kinds of slash, so a set is judged alike on every system
        if place.anchor or ".." in place.parts:
            raise SetupError(f"{path}: in FILES, {name!r} is outside the practice folder.")
    return files


def list_of(module: ModuleType, name: str, kind: type, path: Path) -> list[Any]:
    items = getattr(module, name, [])
    if not isinstance(items, list | tuple) or not all(isinstance(item, kind) for item in items):
        raise SetupError(f"{path}: {name} must be a list of functions marked with @{kind.__name__.lower()}(...).")
    return list(items)
