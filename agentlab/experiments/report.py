"""The trials of a comparison, and what can be concluded from them."""

import csv
import json
import math
from collections import Counter, defaultdict
from dataclasses import asdict, astuple, dataclass, fields
from pathlib import Path
from statistics import fmean

from agentlab.experiments import stats
from agentlab.views import comparison
from agentlab.views.style import Picture

HEADER = {"format": "agentlab-report", "version": 1}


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


class Report:
    def __init__(self, trials: list[Trial], picker: str) -> None:
        self.trials, self.picker = trials, picker
        self.variants = list(dict.fromkeys(trial.variant for trial in trials))
        of = {name: [trial for trial in trials if trial.variant == name] for name in self.variants}
        self.answered = {name: [trial for trial in of[name] if not trial.error] for name in of}
        self.scores = {name: scores(self.answered[name]) for name in of}
        self.accuracy = {name: fmean(self.scores[name].values() or [math.nan]) for name in of}
        self.interval = {name: stats.wilson(list(self.scores[name].values())) for name in of}
        self.tokens = {name: round(fmean(trial.tool_tokens for trial in of[name])) for name in of}
        self.failed = {name: len(of[name]) - len(self.answered[name]) for name in of}

    def changes(self, first: str, second: str) -> dict[str, float]:
        old, new = self.scores[first], self.scores[second]
        return {prompt: new[prompt] - old[prompt] for prompt in old if prompt in new}

    def difference(self, first: str, second: str) -> stats.Difference:
        """The second variant less the first, on the prompts that both answered."""
        return stats.paired(list(self.changes(first, second).values()))

    def flipped(self, first: str, second: str) -> dict[str, float]:
        return {prompt: change for prompt, change in self.changes(first, second).items() if change}

    def confusion(self, variant: str) -> Counter[tuple[str | None, str | None]]:
        """How often each (expected, picked) pair came up."""
        return Counter((trial.expected, trial.picked) for trial in self.answered[variant])

    def heat_map(self, variant: str) -> Picture:
        return comparison.heat_map(self, variant)

    def _repr_html_(self) -> str:
        return comparison.picture(self).html

    def __repr__(self) -> str:
        return repr(comparison.picture(self))

    def to_json(self, path: str | Path) -> None:
        saved = {**HEADER, "picker": self.picker, "trials": [asdict(trial) for trial in self.trials]}
        Path(path).write_text(json.dumps(saved, indent=1, ensure_ascii=False), "utf-8", "backslashreplace")

    def to_csv(self, path: str | Path) -> None:
        with open(path, "w", encoding="utf-8-sig", errors="replace", newline="") as file:  # Excel needs the BOM
            writer = csv.writer(file)
            writer.writerow([*(field.name for field in fields(Trial)), "picker"])
            writer.writerows(map(inert, [*astuple(trial), self.picker]) for trial in self.trials)

    @classmethod
    def load(cls, path: str | Path) -> "Report":
        saved = json.loads(Path(path).read_bytes())
        if not isinstance(saved, dict) or {name: saved.get(name) for name in HEADER} != HEADER:
            raise ValueError(f"{path} is not a version {HEADER['version']} {HEADER['format']} file.")
        return cls([Trial(**trial) for trial in saved["trials"]], saved["picker"])


def scores(trials: list[Trial]) -> dict[str, float]:
    """One score a prompt: the share of its repeats that were right."""
    outcomes = defaultdict(list)
    for trial in trials:
        outcomes[trial.prompt].append(trial.picked == trial.expected)
    return {prompt: fmean(rights) for prompt, rights in outcomes.items()}


def inert(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    risky = isinstance(cell, str) and (cell.startswith(("\t", "\r")) or cell.lstrip().startswith(tuple("=+-@")))
    return f"'{cell}" if risky else cell
