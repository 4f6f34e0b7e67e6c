"""Who says yes (lesson 06). An approver takes a Call. Only True approves, and a string is the reason for refusing."""

from collections.abc import Callable
from dataclasses import dataclass, field

from agentlab.messages import Json


@dataclass(frozen=True)
class Call:
    """What an approver is shown: the model's ToolCall once its arguments have passed, and a preview."""

    id: str
    name: str
    input: Json
    preview: str = ""  # what it would do, such as a diff
    always_ask: bool = False  # no standing permission covers it


class NotApproved(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


Approver = Callable[[Call], bool | str | None]
MODES = ("ask", "allow-all", "read-only")
# Two more answers that `Approval` takes from a person:
ALWAYS = "<always this tool>"
ALL = "<all tools>"


def allow_all(call: Call) -> bool | str:
    if call.always_ask:
        return "This call needs a person's yes each time, and nobody was asked."
    return True


def read_only(call: Call) -> str:
    return "This agent may look, but not change anything."


@dataclass
class Approval:
    """An approver with a memory. It puts to `ask` whatever its mode and earlier answers do not settle."""

    ask: Approver
    mode: str = "ask"
    allowed: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise ValueError(f"The mode must be one of {', '.join(MODES)}, not {self.mode!r}.")

    def __call__(self, call: Call) -> bool | str | None:
        if self.mode == "read-only":
            return read_only(call)
        standing_permission = self.mode == "allow-all" or call.name in self.allowed
        if standing_permission and not call.always_ask:
            return True

        answer = self.ask(call)
        if answer is True:
            return True
        if answer == ALWAYS:
            self.allowed.add(call.name)
            return True
        if answer == ALL:
            self.mode = "allow-all"
            return True
        # A refusal ends every standing permission. Otherwise another tool could do, unasked, what was just refused.
        self.mode = "ask"
        self.allowed = set()
        return answer
