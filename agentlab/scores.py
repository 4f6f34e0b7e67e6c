"""The trials of a comparison, and what can be concluded from them. `Report` adds the pictures and the files."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean

from agentlab import stats
from agentlab.messages import Json

RIGHT = "right"
ILL_FITTING = "ill-fitting arguments"
WRONG_VALUES = "wrong arguments"
WRONG_TOOL = "wrong tool"
NO_CALL = "no call"
FAILED = "request failed"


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
    tool_right: bool | None = None  # None in a report of version 1, whose cases each had one right tool
    arguments: Json | None = None  # as they were sent
    expected_arguments: str = ""
    arguments_right: bool | None = None  # None unless the case has some, and they could be seen

    @property
    def right(self) -> bool:
        """Arguments that do not fit the schema are pointed out, but only a case's own values can make a miss."""
        return self.outcome in (RIGHT, ILL_FITTING)

    @property
    def outcome(self) -> str:
        tool_right = self.tool_right
        if tool_right is None:
            tool_right = self.picked == self.expected
        if self.error:
            return FAILED
        if not tool_right and self.picked is None:
            return NO_CALL
        if not tool_right:
            return WRONG_TOOL
        if self.arguments_right is False:
            return WRONG_VALUES
        if self.arguments_fit is False:
            return ILL_FITTING
        return RIGHT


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
        """How often each (expected, picked) pair came up. Where several tools are right, any of them is expected."""
        pairs: Counter[tuple[str | None, str | None]] = Counter()
        for trial in self.answered[variant]:
            if trial.tool_right:
                pairs[trial.picked, trial.picked] += 1
            else:
                pairs[trial.expected, trial.picked] += 1
        return pairs

    def outcomes(self, variant: str) -> Counter[str]:
        """How many trials were right, and in which way each of the others missed."""
        return Counter(trial.outcome for trial in self.answered[variant])

    def agreement(self, other: "Scores") -> tuple[int, int]:
        """Of the trials that two pickers both answered: on how many both were right or both wrong, and their number."""
        theirs = {(t.variant, t.prompt, t.repeat): t.right for t in other.trials if not t.error}
        alike = []
        for trial in self.trials:
            key = (trial.variant, trial.prompt, trial.repeat)
            if key in theirs and not trial.error:
                alike.append(trial.right == theirs[key])
        return sum(alike), len(alike)


def scores(trials: list[Trial]) -> dict[str, float]:
    """One score a prompt: the share of its repeats that were right."""
    outcomes = defaultdict(list)
    for trial in trials:
        outcomes[trial.prompt].append(trial.right)
    return {prompt: fmean(rights) for prompt, rights in outcomes.items()}
