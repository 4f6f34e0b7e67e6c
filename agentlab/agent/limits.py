"""When to stop a loop that would not stop by itself."""

import json
import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from agentlab import cost
from agentlab.events import Json


class Stop(Exception):
    """Ends a run. `reason` becomes `result.stop`."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason, self.detail = reason, detail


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
        self.chain: list[Budget] = [self, *(parent.chain if parent else [])]
        self.steps, self.tokens = 0, 0
        self.dollars: float | None = 0.0
        self.deadline = time.monotonic() + (math.inf if limits.seconds is None else limits.seconds)

    def spend(self, model: str, usage: Json, steps: int = 1) -> None:
        price = cost.dollars(model, usage)
        for budget in self.chain:
            budget.steps += steps
            budget.tokens += cost.total_tokens(usage)
            budget.dollars = None if price is None or budget.dollars is None else budget.dollars + price

    def check(self) -> None:
        """Called before each request, so a run can pass a limit by one request at most."""
        self.seconds_left()
        for budget in self.chain:
            for name in ("steps", "tokens", "dollars"):
                used, limit = getattr(budget, name), getattr(budget.limits, name)
                if None not in (used, limit) and used >= limit:
                    amount = cost.money(limit) if name == "dollars" else f"{limit:,} {name}"
                    raise Stop(name, f"Reached the limit of {amount}.")

    def seconds_left(self) -> float:
        first = min(self.chain, key=lambda budget: budget.deadline)
        if (left := first.deadline - time.monotonic()) <= 0:
            raise Stop("seconds", f"Reached the limit of {first.limits.seconds:g} seconds.")
        return left

    @contextmanager
    def paused(self) -> Iterator[None]:
        """The time that a person takes to decide is not the agent's."""
        start = time.monotonic()
        yield
        for budget in self.chain:
            budget.deadline += time.monotonic() - start


class Repeats:
    """Counts each failing call. Only a change that the run has not made before wipes the counts."""

    def __init__(self, limit: int | None) -> None:
        self.limit = limit
        self.failures: Counter[str] = Counter()
        self.changes: set[str] = set()

    def note(self, name: str, arguments: Json, failed: bool, changed: bool) -> None:
        call = json.dumps([name, arguments], sort_keys=True)
        if failed:
            self.failures[call] += 1
            if self.limit is not None and self.failures[call] >= self.limit:
                raise Stop("repeats", f"The same {name} call failed {self.failures[call]} times.")
        elif changed and call not in self.changes:
            self.changes.add(call)
            self.failures.clear()
