"""A trace, printed as it grows."""

import sys
from collections import Counter

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from agentlab.agent.approval import ALL, ALWAYS, Call
from agentlab.agent.context import clip
from agentlab.events import Json
from agentlab.views.story import Step, Story
from agentlab.views.style import visible

DIFF = {"+": "green", "-": "red", "@": "cyan"}


def ask_typed(call: Call, standing: bool = True) -> bool | str:
    """Anything but a clear yes is a no, and so is silence."""
    standing = standing and not call.always_ask
    try:
        answer = input(f"Allow {call.name}? [y/N{', always, all' * standing}, or a reason] ").strip()
        if not sys.stdin.isatty() and "ipykernel" not in sys.modules:
            print(visible(answer))  # a pipe does not echo
    except EOFError:
        print()
        return "Nobody answered."
    known: dict[str, bool | str] = {"y": True, "yes": True, "": False, "n": False, "no": False}
    return {**known, **({"always": ALWAYS, "all": ALL} if standing else {})}.get(answer.lower(), answer)


class Terminal:
    """Listens to a trace. All text goes through `visible`, and none is read as markup."""

    def __init__(self, console: Console) -> None:
        self.console, self.story = console, Story()
        self._depths: Counter[int | None] = Counter({None: -1})
        self._mid_line = False
        self._waited = (0, 0)  # the request whose silence was last mentioned, and after how many seconds

    def mention_silence(self, record: Json) -> None:
        """After ten seconds, and then twice a minute."""
        now = (record["n"], record["seconds"])
        if record["seconds"] % 30 == 10 and now != self._waited:
            self._waited = now
            self.say(f"Waiting for the model: {record['seconds']} s. Ctrl-C stops.", "dim")

    def say(self, text: str, look: str = "", depth: int = 0) -> None:
        if self._mid_line:
            self.console.print()
        self._mid_line = False
        line = Text(visible(text), look)
        self.console.print(Padding.indent(line, 2 * depth) if depth else line, soft_wrap=not depth)

    def __call__(self, record: Json) -> None:
        self.story.add(record)
        kind = record["kind"]
        if kind == "started":
            self._depths[record["run"]] = self._depths[record["parent"]] + 1
        depth = self._depths[record["run"]] if "run" in record else 0
        if kind == "text" and not depth:
            self.console.print(Text(visible(record["text"])), end="", soft_wrap=True)
            self._mid_line = not record["text"].endswith("\n")
        elif kind == "silent":
            self.mention_silence(record)
        elif kind == "warning" and "run" in record:  # the transport gives the same one, for loops that have none
            self.say(record["text"], "yellow", depth)
        elif kind == "call":
            arguments = Step(record["name"], record["input"] if isinstance(record["input"], dict) else {}).arguments
            self.say(f"→ {record['name']}({clip(arguments, 2000)})", "bold magenta", depth)
        elif kind == "preview":
            for line in record["text"].split("\n") if record["text"] else []:
                self.say("  " * (depth + 1) + line, DIFF.get(line[:1], ""))
        elif kind == "result":
            first, *rest = record["text"].rstrip().split("\n")
            more = f" (+{len(rest)} lines)" if rest else ""
            self.say(
                f"{'✗' if record['is_error'] else '←'} {first[:300]}{more}",
                "red" if record["is_error"] else "dim",
                depth,
            )
        elif kind in ("waiting", "compacted") or (kind == "stopped" and record["stop"] not in ("done", "error")):
            self.say(self.story.cards[-1].text, "yellow", depth)
