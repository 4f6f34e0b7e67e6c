"""A trace, printed as it grows."""

import sys
from typing import TYPE_CHECKING, assert_never, cast

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from agentlab.agent.approval import ALL, ALWAYS, Call
from agentlab.agent.context import clip
from agentlab.messages import Json
from agentlab.records import Called, Record, Result, Silent
from agentlab.views.story import Step, Story
from agentlab.views.style import visible

DIFF = {"+": "green", "-": "red", "@": "cyan"}
KERNELS = ("ipykernel", "pyodide_kernel")


def ask_typed(call: Call, standing: bool = True) -> bool | str:
    """Anything but a clear yes is a no, and so is silence."""
    choices = "y/N"
    meanings: dict[str, bool | str] = {"y": True, "yes": True, "": False, "n": False, "no": False}
    if standing and not call.always_ask:
        choices += ", always, all"
        meanings["always"] = ALWAYS
        meanings["all"] = ALL
    try:
        answer = input(f"Allow {call.name}? [{choices}, or a reason] ").strip()
    except EOFError:
        print()
        return "Nobody answered."
    in_notebook = any(kernel in sys.modules for kernel in KERNELS)
    if not sys.stdin.isatty() and not in_notebook:
        print(visible(answer))  # a pipe does not echo
    return meanings.get(answer.lower(), answer)


class Terminal:
    """Listens to a trace. All text goes through `visible`, and none is read as markup."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self.story = Story()
        self._depths: dict[int | None, int] = {}  # of each sub-agent's run
        self._mid_line = False
        self._last_silence: Silent | None = None  # the last that was mentioned

    def __call__(self, record: Json) -> None:
        self.story.add(record)
        if record["kind"] == "started" and record["parent"] is not None:
            self._depths[record["run"]] = self._depths.get(record["parent"], 0) + 1
        depth = self._depths.get(record.get("run"), 0)
        self.show(cast(Record, record), depth)

    def show(self, record: Record, depth: int) -> None:
        match record["kind"]:
            case "text":
                if depth == 0:  # a sub-agent's answer comes as the result of its call
                    self.stream(record["text"])
            case "silent":
                self.mention_silence(record)
            case "warning":
                if "run" in record:  # the transport gives the same one, for loops that have none
                    self.say(record["text"], "yellow", depth)
            case "call":
                self.show_call(record, depth)
            case "preview":
                self.show_diff(record["text"], depth)
            case "result":
                self.show_result(record, depth)
            case "waiting" | "compacted":
                self.show_last_card(depth)
            case "stopped":
                if record["stop"] not in ("done", "error"):
                    self.show_last_card(depth)
            case "request" | "response" | "started" | "running" | "summarising" | "summarised" | "history":
                pass  # these are for the summary and the inspector
            case "exited":
                pass  # only `agentlab watch` writes one, and it leaves the terminal to its program
            case "decision" | "undone":
                pass  # the user has just typed it
            case _:
                if TYPE_CHECKING:  # mypy names any kind that is missing above. At run time, a newer one is ignored
                    assert_never(record)

    def say(self, text: str, look: str = "", depth: int = 0) -> None:
        if self._mid_line:
            self.console.print()
        self._mid_line = False
        line = Text(visible(text), look)
        if depth:
            self.console.print(Padding.indent(line, 2 * depth), soft_wrap=False)
        else:
            self.console.print(line, soft_wrap=True)

    def stream(self, fragment: str) -> None:
        self.console.print(Text(visible(fragment)), end="", soft_wrap=True)
        self._mid_line = not fragment.endswith("\n")

    def mention_silence(self, record: Silent) -> None:
        """After ten seconds, and then twice a minute."""
        if record["seconds"] % 30 == 10 and record != self._last_silence:
            self._last_silence = record
            self.say(f"Waiting for the model: {record['seconds']} s. Ctrl-C stops.", "dim")

    def show_call(self, record: Called, depth: int) -> None:
        step = Step(record["name"], {})
        if isinstance(record["input"], dict):
            step.input = record["input"]
        self.say(f"→ {record['name']}({clip(step.arguments, 2000)})", "bold magenta", depth)

    def show_diff(self, diff: str, depth: int) -> None:
        if not diff:
            return
        indent = "  " * (depth + 1)
        for line in diff.split("\n"):
            self.say(indent + line, DIFF.get(line[:1], ""))

    def show_result(self, record: Result, depth: int) -> None:
        lines = record["text"].rstrip().split("\n")
        text = lines[0][:300]
        if len(lines) > 1:
            text += f" (+{len(lines) - 1} lines)"
        if record["is_error"]:
            self.say(f"✗ {text}", "red", depth)
        else:
            self.say(f"← {text}", "dim", depth)

    def show_last_card(self, depth: int) -> None:
        """The story has just put the record into words."""
        self.say(self.story.cards[-1].text, "yellow", depth)
