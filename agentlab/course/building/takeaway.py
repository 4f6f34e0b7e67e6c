"""`my_agent.py`: the stages as one file, tried out before it is called ready."""

from contextlib import chdir
from typing import Any

from agentlab.course.building import program
from agentlab.course.building.bench import Bench
from agentlab.course.building.gathering import globals_in
from agentlab.course.building.mine import My, in_words, run_program
from agentlab.course.building.program import Part
from agentlab.course.building.stages import STAGES, exchange
from agentlab.course.exercise import complaint, fill, require, scratch
from agentlab.course.verdict import Verdict
from agentlab.wire.scripts import use

TOOLS = ["read_file", "list_files", "edit_file"]
EDIT = [use("edit_file", path="menu.txt", old_str="rye 4", new_str="rye 5")]


def write_up(my: My, guarded: bool) -> tuple[str, Verdict]:
    """The program's text, and what to tell the learner about it."""
    parts = my.parts(["run_call", "loop", *TOOLS])
    main = program.UNGUARDED_MAIN
    tried = "it listed, read and edited a file"
    if guarded:
        parts = my.parts(["run_call", *TOOLS, "confirmed", "limited_loop"])
        main = program.GUARDED_MAIN
        tried = "it edited a file after a yes, left it alone after a no, and gave up on an endless job"
    parts = with_what_they_use(my, parts)
    source = program.assemble(parts, main)

    yours = [part.name for part in parts if part.yours]
    ours = [part.name for part in parts if not part.yours]
    credit = f"Yours: {in_words(yours or ['none yet'])}. Ours: {in_words([*ours, 'the helpers', 'main'])}."
    with scratch({}) as folder, chdir(folder):
        bench = Bench(folder)
        try:
            try_out(source, bench, guarded)
        except (Exception, SystemExit) as error:
            text = f"my_agent.py was written, but it failed its trial. {complaint(error)}\n{credit}"
            return source, Verdict("Not yet", text, exchange(bench))
    length = len(source.splitlines())
    return source, Verdict("Ready", f"my_agent.py has {length} lines. On the stand-in, {tried}.\n{credit}")


def with_what_they_use(my: My, parts: list[Part]) -> list[Part]:
    """A learner may have built one stage on another that `main` does not need, such as limited_loop on loop."""
    parts = list(parts)
    for part in parts:
        for name in globals_in(part.source):
            if name in STAGES and name not in [known.name for known in parts]:
                parts.extend(my.parts([name]))
    return parts


def try_out(source: str, bench: Bench, guarded: bool) -> None:
    def menu_after(*typed: str) -> str:
        fill(bench.folder, {"menu.txt": "rye 4\n"})
        lines = iter([*typed, ""])
        names: dict[str, Any] = run_program(source)
        names["input"] = lambda _="": next(lines)
        names["print"] = lambda *_, **__: None
        names["main"](bench.client, bench.model)
        return (bench.folder / "menu.txt").read_text(encoding="utf-8")

    bench.scene([use("list_files", path=".")], [use("read_file", path="menu.txt")], EDIT)
    if not guarded:
        require(menu_after("Raise rye to 5.") == "rye 5\n", "It did not make the edit.")
        return
    require(menu_after("Raise rye to 5.", "y") == "rye 5\n", "It did not make the edit after a yes.")
    bench.scene(EDIT)
    require(menu_after("Raise rye to 5.", "n") == "rye 4\n", "It made the edit after a no.")
    bench.scene(*[[use("list_files", path=".")]] * 100)
    menu_after("Go on for ever.")  # with no limit of its own, it meets the bench's
