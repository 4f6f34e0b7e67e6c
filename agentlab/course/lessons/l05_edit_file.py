import codecs
import re
from pathlib import Path

from agentlab.course.exercise import Function, Wrong, exercise, expect, scratch, table
from agentlab.wire.scripts import Play, Scene, report, script, use

FILES = {"note.txt": codecs.encode("The spare key is under the flour bin.\n", "rot13")}
FIZZBUZZ = """for n in range(1, 101):
    word = "Fizz" * (n % 3 == 0) + "Buzz" * (n % 5 == 0)
    print(word or n, end=" ")
"""
DECODER = """import codecs

with open("{name}", encoding="utf-8") as file:
    print(codecs.decode(file.read(), "rot13"))
"""


@script("Write fizzbuzz.py, which plays FizzBuzz up to 100 on one line.", r"write fizzbuzz\.py", "edit_file")
def create(scene: Scene) -> Play:
    return report((yield use("edit_file", path="fizzbuzz.py", old_str="", new_str=FIZZBUZZ)), "Done.")


@script("Make fizzbuzz.py stop at 15.", r"make fizzbuzz\.py stop at (\d+)", "read_file edit_file")
def change(scene: Scene) -> Play:
    source = yield use("read_file", path="fizzbuzz.py")
    if not (found := re.search(r"range\(1, \d+\)", source.text)):
        return report(source, "I find no range to change in this:")
    new = f"range(1, {int(scene.match[1]) + 1})"
    return report((yield use("edit_file", path="fizzbuzz.py", old_str=found[0], new_str=new)), "Done.")


@script("note.txt is in ROT13. Write decode.py, which prints it decoded.", r"(\S+) is in ROT13", "edit_file")
def decoder(scene: Scene) -> Play:
    source = DECODER.format(name=scene.match[1])
    return report((yield use("edit_file", path="decode.py", old_str="", new_str=source)), "Done.")


SCRIPTS = [create, change, decoder]


def replace_one(text: str, old: str, new: str) -> str:
    if text.count(old) != 1:
        raise ValueError(f"old_str occurs {text.count(old)} times, and must occur once.")
    return text.replace(old, new)


@exercise(replace_one, "text.count(old) says how many places match.", "None is as bad as two: raise unless it is 1.")
def check_replace_one(answer: Function) -> None:
    table(
        answer,
        ("rye 4, bun 3", "4", "5", "rye 5, bun 3"),
        ("rye 4, bun 4", "4", "5", ValueError),
        ("rye 4", "9", "5", ValueError),
    )


def create_file(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("x", encoding="utf-8") as new:
        new.write(text)


@exercise(
    create_file,
    "file.parent.mkdir(parents=True, exist_ok=True) makes every missing folder.",
    'Opening a file with mode "x" raises FileExistsError if it is there already.',
)
def check_create_file(answer: Function) -> None:
    with scratch({"diary.txt": "years of notes"}) as folder:
        try:
            answer(folder / "diary.txt", "oops")
        except FileExistsError:
            expect("a file that exists, for its text", (folder / "diary.txt").read_bytes(), b"years of notes")
        else:
            raise Wrong("Given a file that exists, expected FileExistsError but nothing was raised.")
        try:
            answer(folder / "a/b/new.txt", "hello")
        except FileNotFoundError:
            raise Wrong("Given a/b/new.txt, expected both folders to be made but got FileNotFoundError.") from None
        expect("a/b/new.txt, for its text", (folder / "a/b/new.txt").read_bytes(), b"hello")


EXERCISES = [check_replace_one, check_create_file]
