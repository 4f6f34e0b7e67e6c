"""Who says yes. An approver takes a Call; only True approves, and a string is the reason for refusing."""

from collections.abc import Callable
from dataclasses import dataclass, field

from agentlab.events import Json


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    input: Json
    preview: str = ""
    always_ask: bool = False


Approver = Callable[[Call], bool | str | None]
ALWAYS, ALL = "<always this tool>", "<all tools>"  # two more answers that `Approval` takes from a person
MODES = ("ask", "allow-all", "read-only")


def allow_all(call: Call) -> bool | str:
    return "This call needs a person's yes each time, and nobody was asked." if call.always_ask else True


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
        if not call.always_ask and (self.mode == "allow-all" or call.name in self.allowed):
            return True
        answer = self.ask(call)
        if answer == ALWAYS:
            self.allowed.add(call.name)
        elif answer == ALL:
            self.mode = "allow-all"
        elif answer is not True:
            # Or a tool that is already allowed could do, unasked, what has just been refused.
            self.mode, self.allowed = "ask", set()
            return answer
        return True
