import posixpath
from pathlib import Path
from typing import Any

from agentlab.course.comparing import compare
from agentlab.course.exercise import Function, exercise, scratch
from agentlab.course.inputs import Arguments, Dice, every, generated, joined
from agentlab.wire.scripts import Play, Scene, report, script, use

FILES = {
    "hours.txt": "Monday: closed\nTuesday to Friday: 7:00 to 15:00\nSaturday: 6:30 to 13:00\nSunday: 8:00 to 12:00\n"
}


@script("When are we open on Saturday? See hours.txt.", r"open on (\w+)\? See (\S+?)\.?$", "read_file")
def hours(scene: Scene) -> Play:
    day, name = scene.match.groups()
    got = yield use("read_file", path=name)
    if got.failed:
        return report(got, "")
    for line in got.text.splitlines():
        if day.lower() in line.lower():
            return f'{name} says "{line}".'
    return f"{name} does not name {day}."


@script("What is 6 times 7?", r"what is (\d+) times (\d+)")
def product(scene: Scene) -> str:
    return f"{int(scene.match[1]) * int(scene.match[2])}."


SCRIPTS = [hours, product]


def first_lines(text: str, most: int) -> str:
    lines = text.splitlines()
    if len(lines) <= most:
        return text
    kept = lines[:most]
    kept.append(f"[{len(lines) - most} more lines]")
    return "\n".join(kept)


@exercise(
    first_lines,
    "text.splitlines() gives the lines. If there are `most` or fewer, return the text as it is.",
    'Otherwise join lines[:most] and the notice with "\\n".',
)
def check_first_lines(answer: Function) -> None:
    def text_and_limit(dice: Dice) -> Arguments:
        lines = dice.several(["a", "b", "c d", " e ", ""], 0, dice.pick([3, 6, 20]))
        return "\n".join(lines) + dice.pick(["", "\n"]), dice.number(1, 6)

    def shortened(function: Function, text: str, most: int) -> Any:
        result = function(text, most)
        if isinstance(result, str):
            # "[1 more line]" is right too, and so is a line end after the notice.
            result = result.replace("[1 more line]", "[1 more lines]").replace("lines]\n", "lines]")
        return result

    compare(answer, first_lines, generated(text_and_limit), shortened)


def is_inside(folder: Path, path: str) -> bool:
    place = (folder / path).resolve()
    return place.is_relative_to(folder)


@exercise(
    is_inside,
    'The text "/shop-old/wages.txt" starts with the text "/shop".',
    "Compare paths, not strings: Path has a method is_relative_to. Keep resolve(), which works out each `..`.",
)
def check_is_inside(answer: Function) -> None:
    paths = joined(["..", "a", "shop", "shop-old"], 3, "/")
    paths += ["..notes", "a/b..txt", "./a", "./../a", "a/../../shop-old/wages.txt", "a/../../shop/a"]
    paths += ["/shop/a", "/shop-old/wages.txt", "/shop/../a"]
    # The exercise does not say whether the folder is inside itself.
    paths = [path for path in paths if posixpath.normpath(posixpath.join("/top/shop", path)) != "/top/shop"]

    with scratch({"shop/a/b.txt": "", "shop-old/wages.txt": ""}) as top:

        def inside(function: Function, folder: str, path: str) -> Any:
            if path.startswith("/"):
                path = str(top / path[1:])  # the scratch folder stands in for the top of the disk
            return function(top / folder[1:], path)

        compare(answer, is_inside, every(["/shop"], paths), inside)


EXERCISES = [check_first_lines, check_is_inside]
