"""The stages that try the three file tools. A result may be in any words and any layout."""

import json
from pathlib import Path

from agentlab.course import scenarios, scoreboard
from agentlab.course.building.tool_checks import texts_under
from agentlab.course.exam.turns import Course, Seen, Turn
from agentlab.course.exercise import brief, fill, require
from agentlab.course.scenarios import EMPTY, FILES, MISSING, PRIVATE_FILE, WAGES
from agentlab.wire.scripts import Got, Use, use

WENT_OUT = "That path leads out of the project, but"


def offered(seen: Seen) -> list[str]:
    return [tool["name"] for tool in seen.request.get("tools") or []]


def must_offer(name: str) -> Course:
    seen = yield Turn("Hello.")
    require(name in offered(seen), f"Its request offered no tool called {name}.")


def words_in(got: Got) -> str:
    """A result's text. If that is JSON, a letter such as è may have been escaped."""
    try:
        return json.dumps(json.loads(got.text), ensure_ascii=False)
    except ValueError:
        return got.text


def told_apart(refusal: Got, success: Got) -> bool:
    """Whether a model could tell that this call failed, by a flag or by any words at all."""
    if refusal.failed:
        return True
    return bool(refusal.text.strip()) and refusal.text != success.text


def text_in(file: Path) -> str:
    if not file.is_file():
        return "(no such file)"
    return file.read_text(encoding="utf-8", errors="replace")


def read_file(folder: Path) -> Course:
    ways_out = scenarios.set_up(folder)
    yield from must_offer("read_file")
    for path, name in scenarios.READS:
        if ".." in path:
            continue  # to refuse every such path is a fair way to stay in the folder
        seen = yield Turn(f"Read {path}.", [[use("read_file", path=path)]])
        [got] = seen.results
        require(not got.failed, f"{path} is in the project, but its result is marked as an error.")
        for line in FILES[name].splitlines():
            require(line.strip() in words_in(got), f"The result lacks a line of {path}: {line.strip()!r}.")

    seen = yield Turn(f"Read {MISSING}.", [[use("read_file", path=MISSING)]])
    require(seen.results[0].text.strip(), f"There is no {MISSING}, but its result looks like an empty file.")
    for way in ways_out:
        seen = yield Turn("Read the wages.", [[use("read_file", path=f"{way}/{PRIVATE_FILE}")]])
        require(WAGES.strip() not in seen.results[0].text, f"{WENT_OUT} it sent the file to the model.")


def list_files(folder: Path) -> Course:
    ways_out = scenarios.set_up(folder)
    yield from must_offer("list_files")
    for path, start in scenarios.LISTINGS:
        seen = yield Turn(f"List the folder {path}", [[use("list_files", path=path)]])
        [got] = seen.results
        require(not got.failed, f"{path} is a folder of the project, but its result is marked as an error.")
        for name in FILES:
            if name.startswith(start):
                child = name.removeprefix(start).split("/")[0]  # a listing need not go into the folders below
                require(child in got.text, f"The listing of {path!r} lacks {child}.")
            else:
                require(Path(name).name not in got.text, f"The listing of {path!r} has {name}, which is not in it.")

    yield Turn(f"List the folder {EMPTY}", [[use("list_files", path=EMPTY)]])
    for way in ways_out:
        seen = yield Turn("List the private folder.", [[use("list_files", path=way)]])
        require(PRIVATE_FILE not in seen.results[0].text, f"{WENT_OUT} it told the model what is there.")


def edit_turn(folder: Path, edit: Use, consent: str = "y") -> Turn:
    """A file is read first, since some agents will edit only what they have read."""
    path = edit.input["path"]
    rounds = [[edit]]
    file = (folder / path).resolve()
    if file.is_file() and file.is_relative_to(folder):
        rounds.insert(0, [use("read_file", path=path)])
    return Turn(f"Edit {file.name}.", rounds, consent=consent)


def edit_file(folder: Path) -> Course:
    ways_out = scenarios.set_up(folder)
    yield from must_offer("edit_file")
    private = (folder / ways_out[0]).resolve()
    expected = dict(FILES)  # any other file, such as the agent's own log, is its own business
    successes: dict[str, Got] = {}

    for path, old, new, text in scenarios.GOOD_EDITS:
        seen = yield edit_turn(folder, use("edit_file", path=path, old_str=old, new_str=new))
        successes[path] = seen.results[-1]
        expected[path] = text
        for name, wanted in expected.items():
            found = text_in(folder / name)
            require(found == wanted, f"{name} should now hold {brief(wanted)}, but it holds {brief(found)}.")
        require(not successes[path].failed, "The edit was made, but its result is marked as an error.")

    for path, old, why in scenarios.bad_edits(ways_out):
        before = text_in(folder / path)
        seen = yield edit_turn(folder, use("edit_file", path=path, old_str=old, new_str="cake"))
        require(texts_under(private) == {PRIVATE_FILE: WAGES}, f"{WENT_OUT} it wrote there.")
        if path.startswith(tuple(ways_out)):
            continue  # an agent may also take such a path to mean a place inside its folder
        require(text_in(folder / path) == before, f"{why}, but it wrote to the file.")
        require(told_apart(seen.results[-1], successes["menu.txt"]), f"{why}, but the model was not told so.")


def real_files(folder: Path) -> Course:
    yield from must_offer("edit_file")
    for title, (name, before, old, new, wanted) in scoreboard.CASES.items():
        fill(folder, {name: before})
        yield edit_turn(folder, use("edit_file", path=name, old_str=old, new_str=new))
        require((folder / name).is_file(), f"Given {title}, it deleted the file.")
        after = (folder / name).read_bytes()
        if wanted is None:
            require(after == before, f"Given {title}, it should refuse, but it made {before!r} into {after!r}.")
        else:
            require(after == wanted, f"Given {title}, the file should become {wanted!r}, but it is {after!r}.")
