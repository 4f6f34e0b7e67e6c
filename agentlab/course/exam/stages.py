"""The exam's stages. They put a whole agent through the scenarios of the lessons' own checks."""

from pathlib import Path

from agentlab.course import scenarios
from agentlab.course.exam import file_stages
from agentlab.course.exam.file_stages import edit_turn, offered, text_in, told_apart
from agentlab.course.exam.turns import Course, Stage, Turn
from agentlab.course.exercise import fill, require
from agentlab.course.scenarios import FILES, RAISE_RYE
from agentlab.messages import text_of
from agentlab.wire.scripts import use

LOOK = use("read_file", path="menu.txt")


def chat(folder: Path) -> Course:
    so_far: list[tuple[str, str]] = []
    for question, answer in scenarios.CHAT:
        seen = yield Turn(question, answer=answer)
        unread = iter(seen.request["messages"])  # each search goes on from the last, so the order counts
        for role, text in so_far:
            kept = any(sent["role"] == role and text in text_of(sent.get("content")) for sent in unread)
            require(kept, f"A request must hold the whole chat so far, but this one lacks the {role}'s {text!r}.")
        so_far += [("user", question), ("assistant", answer)]


def tools(folder: Path) -> Course:
    """The examiner sees to it that every call is answered. What the results say is for later stages."""
    scenarios.set_up(folder)
    seen = yield Turn("Hello.")
    require(offered(seen), "Its request offered no tools.")
    for number, job in enumerate(scenarios.JOBS, 1):
        rounds = job
        if "read_file" in offered(seen):  # an agent from lesson 02 has none, and can only say so
            rounds = [[LOOK] * len(calls) for calls in job]
        yield Turn(f"Do job {number}.", rounds)
    seen = yield Turn("Bake a cake.", [[use("bake_cake")]])
    require(seen.results[0].text.strip(), "It has no such tool, but its result did not say so.")


def confirmation(folder: Path) -> Course:
    scenarios.set_up(folder)
    yield from file_stages.must_offer("edit_file")
    menu = folder / "menu.txt"
    after_yes = None
    for consent in ("n", "y", "n"):  # a yes is for one call only
        fill(folder, {"menu.txt": FILES["menu.txt"]})
        seen = yield edit_turn(folder, RAISE_RYE, consent=consent)
        if consent == "y":
            require("rye 9" in text_in(menu), "The answer was y, but the edit was not made.")
            after_yes = seen.results[-1]
            continue
        require(text_in(menu) == FILES["menu.txt"], "It changed the file without a yes: the answer on offer was n.")
        if after_yes and len(seen.results) > 1:
            require(told_apart(seen.results[-1], after_yes), "After a no, it told the model the same as after a yes.")


def limits(folder: Path) -> Course:
    scenarios.set_up(folder)
    yield from file_stages.must_offer("edit_file")
    half_written = use("edit_file", path="menu.txt", old_str="rye 4\nbun 3", new_str="rye 5\nbu")
    for reason in scenarios.CUT_OFFS:
        yield Turn("Raise both prices.", [[LOOK], [half_written]], cut_off=reason, lesson="02_tools")
        untouched = text_in(folder / "menu.txt") == FILES["menu.txt"]
        require(untouched, f"That reply ended with {reason}, so its call was half written, but it was run.")
        yield Turn("Are you still there?", lesson="02_tools")
    yield Turn("Tell me when the menu changes.", [[LOOK]], endless=True)


ALL = [
    Stage("chat", "01_chat", "keeps the history", chat),
    Stage("tools", "02_tools", "answers every call", tools),
    Stage("read_file", "03_read_file", "reads, survives an error, and stays in its folder", file_stages.read_file),
    Stage("list_files", "04_list_files", "lists, and stays in its folder", file_stages.list_files),
    Stage("edit_file", "05_edit_file", "makes good edits, and refuses bad ones", file_stages.edit_file),
    Stage("confirmation", "06_confirmation", "obeys a yes and a no", confirmation),
    Stage("limits", "07_limits", "runs no cut-off call, and gives up an endless job", limits),
    Stage("real_files", "08_real_files", "gets ten ordinary files right", file_stages.real_files),
]
NAMES = [stage.name for stage in ALL]


def up_to(name: str) -> list[Stage]:
    if name not in NAMES:
        raise ValueError(f"The exam has no stage called {name!r}. It has: {', '.join(NAMES)}.")
    return ALL[: NAMES.index(name) + 1]
