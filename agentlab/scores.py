"""The trials of a comparison, and what can be concluded from them. `Report` adds the pictures and the files."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean

from agentlab import stats


@dataclass(frozen=True)
class Trial:
    variant: str
    prompt: str
    repeat: int
    expected: str | None
    picked: str | None
    arguments_fit: bool | None
    error: str
    tool_tokens: int  # estimated


class Scores:
    """Each dictionary here has an entry for each variant."""

    def __init__(self, trials: list[Trial], picker: str) -> None:
        self.trials = trials
        self.picker = picker
        self.variants = list(dict.fromkeys(trial.variant for trial in trials))
        self.answered: dict[str, list[Trial]] = {}
        self.failed: dict[str, int] = {}
        self.scores: dict[str, dict[str, float]] = {}
        self.accuracy: dict[str, float] = {}
        self.interval: dict[str, tuple[float, float]] = {}
        self.tokens: dict[str, int] = {}
        for name in self.variants:
            self._score(name, [trial for trial in trials if trial.variant == name])

    def _score(self, name: str, trials: list[Trial]) -> None:
        self.answered[name] = [trial for trial in trials if not trial.error]
        self.failed[name] = len(trials) - len(self.answered[name])
        self.scores[name] = scores(self.answered[name])
        shares = list(self.scores[name].values())
        self.accuracy[name] = fmean(shares or [math.nan])
        self.interval[name] = stats.wilson(shares)
        self.tokens[name] = round(fmean(trial.tool_tokens for trial in trials))

    def changes(self, first: str, second: str) -> dict[str, float]:
        old = self.scores[first]
        new = self.scores[second]
        return {prompt: new[prompt] - old[prompt] for prompt in old if prompt in new}

    def difference(self, first: str, second: str) -> stats.Difference:
        """The second variant less the first, on the prompts that both answered."""
        return stats.paired(list(self.changes(first, second).values()))

    def flipped(self, first: str, second: str) -> dict[str, float]:
        return {prompt: change for prompt, change in self.changes(first, second).items() if change}

    def confusion(self, variant: str) -> Counter[tuple[str | None, str | None]]:
        """How often each (expected, picked) pair came up."""
        return Counter((trial.expected, trial.picked) for trial in self.answered[variant])


def scores(trials: list[Trial]) -> dict[str, float]:
    """One score a prompt: the share of its repeats that were right."""
    outcomes = defaultdict(list)
    for trial in trials:
        outcomes[trial.prompt].append(trial.picked == trial.expected)
    return {prompt: fmean(rights) for prompt, rights in outcomes.items()}
