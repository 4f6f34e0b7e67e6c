"""Where a learner stands on each exercise, worked out from the entries of their progress file."""

from dataclasses import dataclass

from agentlab.course.progress import Entry
from agentlab.course.stage_names import STAGES_OF

STUCK_AFTER = 3  # different wrong answers


@dataclass(frozen=True)
class Standing:
    lesson: str
    exercise: str
    kind: str  # "stage" or "extra"
    state: str  # "passed", "stuck", "trying", "seen" or "not tried"
    tries: int = 0
    time: str = ""
    complaint: str = ""


def standings(entries: list[Entry]) -> list[Standing]:
    """Every stage, and each other exercise that has been checked, in the order of the lessons."""
    groups: dict[tuple[str, str, str], list[Entry]] = {}
    lesson_of_stage = {}
    for lesson, names in STAGES_OF.items():
        for name in names:
            lesson_of_stage[name] = lesson
            groups[lesson, name, "stage"] = []
    for entry in entries:
        key = (entry.lesson, entry.exercise, "extra")
        if entry.stage:  # it is the same stage, whichever lesson checked it
            key = (lesson_of_stage.get(entry.exercise, entry.lesson), entry.exercise, "stage")
        groups.setdefault(key, []).append(entry)
    found = [standing(*key, group) for key, group in groups.items()]
    return sorted(found, key=lambda row: row.lesson)


def standing(lesson: str, exercise: str, kind: str, entries: list[Entry]) -> Standing:
    tried = set()
    last_wrong = None
    for entry in entries:
        if entry.verdict == "Right":  # nothing that comes later takes this back
            tried.add(entry.code)
            return Standing(lesson, exercise, kind, "passed", len(tried), entry.time)
        if entry.verdict == "Not yet":
            tried.add(entry.code)
            last_wrong = entry
    if last_wrong is None:
        return Standing(lesson, exercise, kind, "not tried")

    versions = {entry.code for entry in entries}
    state = "trying"
    if len(versions) == 1:
        state = "seen"  # for all we know, this is Run All over a starter with a bug to find
    elif len(tried) >= STUCK_AFTER:
        state = "stuck"
    return Standing(lesson, exercise, kind, state, len(tried), last_wrong.time, last_wrong.text)
