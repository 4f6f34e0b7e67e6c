"""Each stage as an exercise: our version, its check, and its hints."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass

import anthropic

from agentlab.course.building import loop_checks, reference, tool_checks
from agentlab.course.building.bench import MOST_REQUESTS, Bench
from agentlab.course.exercise import Exercise, Function, complaint, scratch
from agentlab.course.verdict import Verdict
from agentlab.views import draw, style
from agentlab.views.story import Story

IMPORTS = (
    "from pathlib import Path\nfrom typing import Any\n\n"
    "from agentlab.given import Tool, as_message, calls_in, inside, text_of, user\n\n\n"
)


@dataclass(frozen=True)
class Stage(Exercise):
    check: Callable[[Function, Bench], None]  # type: ignore[assignment]

    @property
    def name(self) -> str:
        return self.solution.__name__

    def attempt(self, answer: Function) -> Verdict:
        with scratch({}) as folder:
            (folder / "shop").mkdir()
            bench = Bench(folder / "shop")
            title, text = self.run_check(answer, lambda answer: self.check(answer, bench), explain)
        if title == "Not yet":
            return Verdict(title, text, exchange(bench))
        return Verdict(title, text)

    def judge(self, answer: Function) -> tuple[str, str]:
        verdict = self.attempt(answer)
        return verdict.title, verdict.text

    def shown_solution(self) -> style.Picture:
        source = inspect.getsource(self.solution)
        for other in ("run_call", "read_file"):  # in a lesson, an earlier stage is reached through `my`
            if other != self.name:
                source = source.replace(f"{other}(", f"my.{other}(")
        source = IMPORTS + source
        return style.Picture(style.box(style.BLUE, style.div(style.MONO, style.escape(source))), source)


def explain(error: BaseException) -> str:
    if isinstance(error, anthropic.PaymentRequiredError):
        return f"It was still sending requests after {MOST_REQUESTS}, so we stopped it."
    if isinstance(error, anthropic.BadRequestError):
        return f"The API's rules refuse the last request. {error.api_message}"
    return complaint(error)


def exchange(bench: Bench) -> style.Picture | None:
    story = Story(bench.records)
    if not story.cards:
        return None
    return draw.picture(story)


ALL = [
    Stage(
        reference.say,
        loop_checks.check_say,
        (
            "It is the by-hand cells above, in order: append, create, append, return.",
            "Use messages.append(...), which changes the caller's list. `messages + [...]` makes a new one.",
        ),
    ),
    Stage(
        reference.run_call,
        loop_checks.check_run_call,
        (
            "A dictionary from each tool's name to its function finds the right one. Call it with **call.input.",
            "Put the look-up and the call inside one `try`, and catch Exception. The content must be a str either way.",
        ),
    ),
    Stage(
        reference.loop,
        loop_checks.check_loop,
        (
            "Start with `while True:`, and copy the request from step 1. Add system=system to it.",
            "Look at stop_reason before you append anything. Then append as_message(reply), whatever it holds.",
            "All the results of one reply go into one list, and that list into one user(...) message.",
        ),
    ),
    Stage(
        reference.read_file,
        tool_checks.check_read_file,
        (
            "inside(folder, path) gives you a Path, and raises by itself for one that leads out.",
            'A Path has is_file() and read_text(encoding="utf-8").',
        ),
    ),
    Stage(
        reference.list_files,
        tool_checks.check_list_files,
        (
            'inside(folder, path).rglob("*") finds folders as well as files. Keep those whose is_file() is true.',
            'Names are relative to `folder`, not to `path`. Join them with "\\n", unless there are none.',
        ),
    ),
    Stage(
        reference.edit_file,
        tool_checks.check_edit_file,
        (
            "There are two cases. Deal with an empty old_str first: raise if the file exists, or else write new_str.",
            "In the other case, read the text, and raise unless text.count(old_str) is 1. Write only after that.",
        ),
    ),
    Stage(
        reference.confirmed,
        tool_checks.check_confirmed,
        (
            "Define `def function(**arguments):` inside confirmed. It asks, and then raises or calls tool.function.",
            "Return Tool(tool.name, tool.description, tool.input_schema, function).",
        ),
    ),
    Stage(
        reference.limited_loop,
        loop_checks.check_limited_loop,
        (
            "Start from your loop: `print(my.source('loop'))` shows it. `for _ in range(steps):` counts requests.",
            "The last round must still add its results. `return None` goes after the `for`, not inside it.",
        ),
    ),
]
STAGES = {stage.name: stage for stage in ALL}
