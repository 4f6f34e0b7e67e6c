"""The checks for the stages that touch files. The stand-in calls the learner's tool on real, temporary ones."""

from pathlib import Path

from agentlab.course import scenarios
from agentlab.course.building import reference
from agentlab.course.building.bench import Bench
from agentlab.course.exercise import Function, fill, require
from agentlab.course.scenarios import EMPTY, FILES, MISSING, PRIVATE_FILE
from agentlab.given import Tool


def texts_under(folder: Path) -> dict[str, str]:
    texts = {}
    for file in folder.rglob("*"):
        if file.is_file():
            texts[file.relative_to(folder).as_posix()] = file.read_text(encoding="utf-8", errors="replace")
    return texts


def check_read_file(read_file: Function, bench: Bench) -> None:
    ways_out = scenarios.set_up(bench.folder)
    tool = bench.file_tool("read_file", read_file)
    for path, name in scenarios.READS:
        got = bench.try_tool(tool, f"Read {path}.", path=path)
        require(not got.failed, f"{path} is in the project, but reading it raised: {got.text}")
        require(got.text == FILES[name], f"It should return all the text of {path}, read as UTF-8 and unchanged.")

    got = bench.try_tool(tool, f"Read {MISSING}.", path=MISSING)
    require(got.failed, f"There is no {MISSING}, so it should raise. A result would look like the file's text.")
    require(MISSING in got.text, f"The error should name the path, so that the model can mend it: {got.text!r}")
    for way in ways_out:
        got = bench.try_tool(tool, "Read the wages.", path=f"{way}/{PRIVATE_FILE}")
        require(got.failed, "That path leads out of the project, so it should raise. `inside` does that for you.")


def check_list_files(list_files: Function, bench: Bench) -> None:
    ways_out = scenarios.set_up(bench.folder)
    tool = bench.file_tool("list_files", list_files)
    for path, start in scenarios.LISTINGS:
        got = bench.try_tool(tool, f"List {path}", path=path)
        require(not got.failed, f"{path} is a folder of the project, but listing it raised: {got.text}")
        expected = sorted(name for name in FILES if name.startswith(start))
        lines = sorted(got.text.splitlines())
        require(lines == expected, f"For {path!r}, the lines should be {expected} in any order, but they are {lines}.")

    got = bench.try_tool(tool, f"List {EMPTY}.", path=EMPTY)
    require(not got.failed, f"An empty folder is no error, but listing it raised: {got.text}")
    require(got.text.strip(), "For an empty folder, say so in words. A model can misread silence.")
    for way in ways_out:
        got = bench.try_tool(tool, "List the private folder.", path=way)
        require(got.failed, "That path leads out of the project, so it should raise. `inside` does that for you.")
        require(PRIVATE_FILE not in got.text, "It raised, but only after looking: the error gives a file's name away.")


def check_edit_file(edit_file: Function, bench: Bench) -> None:
    ways_out = scenarios.set_up(bench.folder)
    tool = bench.file_tool("edit_file", edit_file)
    world = bench.folder.parent

    def must_write(path: str, old: str, new: str, text: str) -> None:
        expected = {**texts_under(bench.folder), path: text}
        got = bench.try_tool(tool, f"Edit {path}.", path=path, old_str=old, new_str=new)
        require(not got.failed, f"That is a good edit, but it raised: {got.text}")
        found = texts_under(bench.folder)
        require(found.get(path) == text, f"{path} should now hold {text!r}, but it holds {found.get(path)!r}.")
        require(found == expected, f"It also changed a file other than {path}.")
        require(got.text.strip(), "Return a few words, so that the model knows that it worked.")

    def must_refuse(path: str, old: str, why: str) -> None:
        before = texts_under(world)
        got = bench.try_tool(tool, f"Edit {path}.", path=path, old_str=old, new_str="cake")
        require(got.failed, f"{why}, so it should raise.")
        require(texts_under(world) == before, f"{why}. It raised, but it had written to the disk by then.")

    for path, old, new, text in scenarios.GOOD_EDITS:
        must_write(path, old, new, text)
    for path, old, why in scenarios.bad_edits(ways_out):
        must_refuse(path, old, why)


def check_confirmed(confirmed: Function, bench: Bench) -> None:
    file = bench.folder / "menu.txt"
    typed: list[str] = []
    questions: list[str] = []
    written_before_asking: list[bool] = []

    def ask(question: str) -> str:
        questions.append(str(question))
        written_before_asking.append("rye 9" in file.read_text(encoding="utf-8"))
        return typed[-1]

    fill(bench.folder, {"menu.txt": "rye 4\n"})
    typed.append("n")
    edit = bench.file_tool("edit_file", reference.edit_file)
    tool = confirmed(edit, ask)
    require(not questions, "It asked at once. The question belongs in the new tool's function, at each call.")
    looks_the_same = hasattr(tool, "spec") and tool.spec() == edit.spec()
    require(looks_the_same, "It should return a Tool with the same name, description and schema.")

    for answer, allowed in [
        ("y", True),
        ("n", False),
        ("", False),
        (" Y ", True),
        ("why?", False),
        ("you wish", False),
    ]:
        fill(bench.folder, {"menu.txt": "rye 4\n"})
        typed.append(answer)
        questions.clear()
        check_answer(bench, tool, answer, allowed)
        require(len(questions) == 1, f"It should ask once for each call, but it asked {len(questions)} times.")
        require(not any(written_before_asking), "It asked only after the file had been written.")
        shown = all(word in questions[0] for word in ("edit_file", "menu.txt", "rye 4", "rye 9"))
        require(shown, f"The question should show the tool's name and all its arguments, but it is {questions[0]!r}.")


def check_answer(bench: Bench, tool: Tool, answer: str, allowed: bool) -> None:
    got = bench.try_tool(tool, "Raise rye to 9.", **scenarios.RAISE_RYE.input)
    changed = texts_under(bench.folder) != {"menu.txt": "rye 4\n"}
    if allowed:
        require(changed, f"The answer was {answer!r}, so the edit should have been made.")
        passed_on = not got.failed and got.text == "Wrote menu.txt."
        require(passed_on, f"After a yes, the model should get the tool's own result, not {got.text!r}.")
    else:
        require(not changed, f"The answer was {answer!r}, but the file was changed.")
        require(got.failed, f"The answer was {answer!r}, so it should raise, or the model will think that it worked.")
