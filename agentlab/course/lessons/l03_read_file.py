from pathlib import Path

from agentlab.course.exercise import Function, exercise, expect, scratch, table
from agentlab.wire.scripts import Play, Scene, report, script, use

FILES = {
    "hours.txt": "Monday: closed\nTuesday to Friday: 7:00 to 15:00\nSaturday: 6:30 to 13:00\nSunday: 8:00 to 12:00\n"
}


@script("When are we open on Saturday? See hours.txt.", r"open on (\w+)\? See (\S+?)\.?$", "read_file")
def hours(scene: Scene) -> Play:
    day, name = scene.match.groups()
    got = yield use("read_file", path=name)
    lines = [line for line in got.text.splitlines() if day.lower() in line.lower()]
    return report(got, "") if got.failed else f'{name} says "{lines[0]}".' if lines else f"{name} does not name {day}."


@script("What is 6 times 7?", r"what is (\d+) times (\d+)")
def product(scene: Scene) -> str:
    return f"{int(scene.match[1]) * int(scene.match[2])}."


SCRIPTS = [hours, product]


def first_lines(text: str, most: int) -> str:
    lines = text.splitlines()
    if len(lines) <= most:
        return text
    return "\n".join([*lines[:most], f"[{len(lines) - most} more lines]"])


@exercise(
    first_lines,
    "text.splitlines() gives the lines. If there are `most` or fewer, return the text as it is.",
    'Otherwise join lines[:most] and the notice with "\\n".',
)
def check_first_lines(answer: Function) -> None:
    table(answer, ("a\nb\nc\nd\ne\n", 2, "a\nb\n[3 more lines]"), ("a\nb\n", 2, "a\nb\n"), ("a", 5, "a"), ("", 3, ""))


def is_inside(folder: Path, path: str) -> bool:
    return (folder / path).resolve().is_relative_to(folder)


@exercise(
    is_inside,
    'The text "/shop-old/wages.txt" starts with the text "/shop".',
    "Compare paths, not strings: Path has a method is_relative_to. Keep resolve(), which works out each `..`.",
)
def check_is_inside(answer: Function) -> None:
    with scratch({"shop/a/b.txt": "", "shop-old/wages.txt": ""}) as top:
        cases = {"a/b.txt": True, "a/../c.txt": True, "../other.txt": False, "../shop-old/wages.txt": False}
        for path, expected in cases.items():
            expect(f"the folder shop and the path {path!r}", answer(top / "shop", path), expected)


EXERCISES = [check_first_lines, check_is_inside]
