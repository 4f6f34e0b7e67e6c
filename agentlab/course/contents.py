"""What a lesson needs besides its notebook: practice files, the stand-in's scripts, and exercises."""

import pkgutil
from dataclasses import dataclass
from importlib import import_module

from agentlab.course import lessons
from agentlab.course.exercise import Exercise
from agentlab.wire.scripts import Script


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


def content_of(stem: str) -> Content:
    module = import_module(f"{lessons.__name__}.l{stem}")
    return Content(stem, module.FILES, module.SCRIPTS, module.EXERCISES)


def find_content(name: str) -> Content:
    known = stems()
    if name not in known:
        raise ValueError(f"There is no lesson called {name!r}. There are: {', '.join(known)}.")
    return content_of(known[name])
