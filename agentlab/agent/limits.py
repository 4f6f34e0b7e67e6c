"""When to stop a loop that would not stop by itself. Lesson 07 explains each limit."""

import json
import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from agentlab import cost
from agentlab.messages import Json


class Stop(Exception):
    """Ends a run. `reason` becomes `result.stop`."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
        self.detail = detail


@dataclass(frozen=True)
class Limits:
    """What one `run` may use. None switches a limit off."""

    steps: int | None = 50
    seconds: float | None = 600
    tokens: int | None = 2_000_000
    dollars: float | None = 0.50
    repeats: int | None = 3

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if value is not None and not (isinstance(value, int | float) and value >= 0):
                raise ValueError(f"The limit on {name} must be zero or more, or None, not {value!r}.")


class Budget:
    """What a run has used. Whatever a sub-agent spends, its parents spend too."""

    def __init__(self, limits: Limits, parent: "Budget | None" = None) -> None:
        self.limits = limits
        self.chain: list[Budget] = [self]  # this budget, then its parent's, and so on up
        if parent:
            self.chain += parent.chain
        self.steps = 0
        self.tokens = 0
        self.dollars: float | None = 0.0  # None once a model with no known price has answered
        self.deadline = math.inf
        if limits.seconds is not None:
            self.deadline = time.monotonic() + limits.seconds

    def spend(self, model: str, usage: Json, steps: int = 1) -> None:
        price = cost.dollars(model, usage)
        for budget in self.chain:
            budget.steps += steps
            budget.tokens += cost.total_tokens(usage)
            if price is None or budget.dollars is None:
                budget.dollars = None
            else:
                budget.dollars += price

    def check(self) -> None:
        """Called before each request, so a run can pass a limit by one request at most."""
        self.check_time()
        for budget in self.chain:
            limits = budget.limits
            if reached(budget.steps, limits.steps):
                raise Stop("steps", f"Reached the limit of {limits.steps:,} steps.")
            if reached(budget.tokens, limits.tokens):
                raise Stop("tokens", f"Reached the limit of {limits.tokens:,} tokens.")
            if reached(budget.dollars, limits.dollars):
                raise Stop("dollars", f"Reached the limit of {cost.money(limits.dollars)}.")

    def check_time(self) -> None:
        for budget in self.chain:
            if time.monotonic() >= budget.deadline:
                raise Stop("seconds", f"Reached the limit of {budget.limits.seconds:g} seconds.")

    def seconds_left(self) -> float:
        """Raises Stop if there are none."""
        now = time.monotonic()
        self.check_time()
        return min(budget.deadline for budget in self.chain) - now

    @contextmanager
    def paused(self) -> Iterator[None]:
        """The time that a person takes to decide is not the agent's."""
        start = time.monotonic()
        yield
        for budget in self.chain:
            budget.deadline += time.monotonic() - start


def reached(used: float | None, limit: float | None) -> bool:
    if used is None or limit is None:
        return False
    return used >= limit


class Repeats:
    """Notices a model that is stuck: one that makes the same failing call again and again."""

    def __init__(self, limit: int | None, parent: "Repeats | None" = None) -> None:
        self.limit = limit
        self.parent = parent
        self.failures: Counter[str] = Counter()
        self.changes: set[str] = set()

    def note(self, name: str, arguments: Json, failed: bool, changed: bool) -> None:
        call = json.dumps([name, arguments], sort_keys=True)
        if failed:
            self.failures[call] += 1
            if reached(self.failures[call], self.limit):
                raise Stop("repeats", f"The same {name} call failed {self.failures[call]} times.")
        elif changed:
            self.note_change(call)

    def note_change(self, call: str) -> None:
        """After a new edit, a test that failed is worth running again. After the same old edit, it is not."""
        if call not in self.changes:
            self.changes.add(call)
            self.failures.clear()
        if self.parent:  # a sub-agent's edit counts for whoever delegated it
            self.parent.note_change(call)
