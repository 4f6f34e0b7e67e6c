"""A case: a prompt, the tools that are right for it, and perhaps the values that the call must have."""

import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from agentlab.messages import Json

Arguments = Json | Callable[[Json], bool] | None
Case = tuple[str, Any] | tuple[str, Any, Arguments]
NO_TOOL = "none"  # in a list of several, such as "find_order|none"


@dataclass(frozen=True)
class Expectation:
    prompt: str
    tools: tuple[str | None, ...]  # any one of them is right, and None is no call
    arguments: Arguments = None

    def has_right_values(self, sent: Json) -> bool:
        if callable(self.arguments):
            return bool(self.arguments(sent))
        for name, value in (self.arguments or {}).items():
            if name not in sent or not same_value(sent[name], value):
                return False
        return True

    def wanted(self) -> str:
        """The arguments in words, for a report."""
        if callable(self.arguments):
            return "(checked by a function)"
        if self.arguments:
            return json.dumps(self.arguments, ensure_ascii=False)
        return ""


def same_value(first: Any, second: Any) -> bool:
    """As in JSON, where 5 is 5.0, but true is not 1."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same_value(first[name], second[name]) for name in first)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(same_value, first, second))
    return bool(first == second) and isinstance(first, bool) == isinstance(second, bool)


def read_cases(cases: Iterable[Case], names: Collection[str], may_repeat: bool = False) -> list[Expectation]:
    """`names` are the tools that some variant has. A prompt `may_repeat` if each case has tools of its own."""
    found = []
    by_prompt: dict[str, Expectation] = {}
    for row, case in enumerate(cases, 1):
        try:
            expectation = read_case(case, names)
            if by_prompt.setdefault(expectation.prompt, expectation) != expectation and not may_repeat:
                raise ValueError("repeats an earlier prompt with a different tool or different arguments")
        except ValueError as error:
            raise ValueError(f"The case in row {row} {error}.") from None
        found.append(expectation)
    return found


def read_case(case: Any, names: Collection[str]) -> Expectation:
    if not isinstance(case, tuple | list) or len(case) not in (2, 3):
        raise ValueError("must be (prompt, tool) or (prompt, tool, arguments)")
    prompt, right, arguments = [*case, None][:3]
    if not isinstance(prompt, str) or not prompt.strip():
        raise ValueError("has no prompt")
    tools = accepted_tools(right, names)
    for tool in tools:
        if tool is not None and tool not in names:
            raise ValueError(f"expects {tool!r}, but no variant has a tool of that name")
    if not (arguments is None or isinstance(arguments, dict) or callable(arguments)):
        raise ValueError("has arguments that are neither a dictionary nor a function")
    if arguments and tools == (None,):
        raise ValueError("has arguments, but expects no call")
    return Expectation(prompt, tools, arguments or None)


def accepted_tools(right: Any, names: Collection[str]) -> tuple[str | None, ...]:
    if isinstance(right, set | frozenset):
        right = sorted(right, key=str)
    if isinstance(right, list | tuple):
        return tuple(right) or (None,)
    if not isinstance(right, str) or right in names or "|" not in right:
        return (right,)
    tools: list[str | None] = []
    for part in right.split("|"):
        name = part.strip()
        if name == NO_TOOL and name not in names:
            tools.append(None)
        else:
            tools.append(name)
    return tuple(tools)
