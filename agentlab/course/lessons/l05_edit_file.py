import codecs
import re
from pathlib import Path

from agentlab.course.comparing import compare
from agentlab.course.exercise import Function, exercise, scratch
from agentlab.course.inputs import every, joined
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
    edit = yield use("edit_file", path="fizzbuzz.py", old_str="", new_str=FIZZBUZZ)
    return report(edit, "Done.")


@script("Make fizzbuzz.py stop at 15.", r"make fizzbuzz\.py stop at (\d+)", "read_file edit_file")
def change(scene: Scene) -> Play:
    source = yield use("read_file", path="fizzbuzz.py")
    found = re.search(r"range\(1, \d+\)", source.text)
    if not found:
        return report(source, "I find no range to change in this:")
    new = f"range(1, {int(scene.match[1]) + 1})"
    edit = yield use("edit_file", path="fizzbuzz.py", old_str=found[0], new_str=new)
    return report(edit, "Done.")


@script("note.txt is in ROT13. Write decode.py, which prints it decoded.", r"(\S+) is in ROT13", "edit_file")
def decoder(scene: Scene) -> Play:
    source = DECODER.format(name=scene.match[1])
    edit = yield use("edit_file", path="decode.py", old_str="", new_str=source)
    return report(edit, "Done.")


SCRIPTS = [create, change, decoder]


def replace_one(text: str, old: str, new: str) -> str:
    if text.count(old) != 1:
        raise ValueError(f"old_str occurs {text.count(old)} times, and must occur once.")
    return text.replace(old, new)


@exercise(replace_one, "text.count(old) says how many places match.", "None is as bad as two: raise unless it is 1.")
def check_replace_one(answer: Function) -> None:
    # No `old` here is empty or can overlap itself. Those cases wait for lesson 08.
    texts = joined(["a", "b", "A", ".", "\n"], 3)
    texts += ["", "ab ab", "rye 4, bun 3", "a. a. a."]
    compare(answer, replace_one, every(texts, ["a", "ab", "."], ["", "aa", "\\1"]))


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
    def written(function: Function, file: str, text: str) -> str:
        there: dict[str, str | bytes] = {"diary.txt": "years of notes", "notes/empty.txt": ""}
        with scratch(there) as folder:
            try:
                function(folder / file, text)
                outcome = "no error"
            except OSError as error:
                outcome = type(error).__name__
            if not (folder / file).is_file():
                return f"{outcome}, and no file"
            return f"{outcome}, and the file holds {(folder / file).read_text(encoding='utf-8')!r}"

    files = ["diary.txt", "notes/empty.txt", "new.txt", "notes/new.txt", "a/new.txt", "a/b/c/new.txt"]
    # ASCII only: any other text would judge the machine's default encoding as much as the answer.
    compare(answer, create_file, every(files, ["", "hello", " Two\nlines\n"]), written)


EXERCISES = [check_replace_one, check_create_file]
