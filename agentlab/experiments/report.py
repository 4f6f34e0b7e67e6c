"""What `compare` returns: the scores, which draw themselves and can be saved."""

import csv
import json
from dataclasses import asdict
from pathlib import Path
from types import NoneType
from typing import Any

from agentlab.scores import Scores, Trial, scores
from agentlab.views import comparison, outcomes
from agentlab.views.style import Picture

__all__ = ["Report", "Trial", "inert", "scores"]

HEADER = {"format": "agentlab-report", "version": 2}
READABLE = (1, 2)  # version 2 added the arguments to a trial
FIRST_FIELDS: dict[str, tuple[type, ...]] = {
    "variant": (str,),
    "prompt": (str,),
    "repeat": (int,),
    "expected": (str, NoneType),
    "picked": (str, NoneType),
    "arguments_fit": (bool, NoneType),
    "error": (str,),
    "tool_tokens": (int,),
}
LATER_FIELDS: dict[str, tuple[type, ...]] = {
    "tool_right": (bool, NoneType),
    "arguments": (dict, NoneType),
    "expected_arguments": (str,),
    "arguments_right": (bool, NoneType),
}
COLUMNS = [*FIRST_FIELDS, "picker", "outcome", *LATER_FIELDS]  # version 1's columns keep their places


class Report(Scores):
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
            writer.writerow(COLUMNS)
            for trial in self.trials:
                writer.writerow(csv_row(trial, self.picker))

    def to_html(self, path: str | Path) -> None:
        """One page with every trial, which needs no script and no network."""
        Path(path).write_text(comparison.page(self), encoding="utf-8")

    @classmethod
    def load(cls, path: str | Path) -> "Report":
        try:
            saved = json.loads(Path(path).read_bytes())
        except ValueError as error:
            raise ValueError(f"{path} is damaged, or is not an {HEADER['format']} file: {error}.") from None
        if not isinstance(saved, dict) or saved.get("format") != HEADER["format"]:
            raise ValueError(f"{path} is not an {HEADER['format']} file.")
        if saved.get("version") not in READABLE:
            raise ValueError(f"{path} has format version {saved.get('version')}. Update agentlab to open it.")
        if not isinstance(saved.get("trials"), list) or not isinstance(saved.get("picker"), str):
            raise ValueError(f"{path} is damaged: it needs a list of `trials` and the name of its `picker`.")
        trials = []
        for number, record in enumerate(saved["trials"], 1):
            trials.append(read_trial(record, f"{path} is damaged: trial {number}"))
        return cls(trials, saved["picker"])


def read_trial(record: Any, where: str) -> Trial:
    if not isinstance(record, dict):
        raise ValueError(f"{where} is not an object.")
    for name in FIRST_FIELDS:
        if name not in record:
            raise ValueError(f"{where} has no `{name}`.")
    kinds = FIRST_FIELDS | LATER_FIELDS
    for name, value in record.items():
        if not isinstance(value, kinds.get(name, ())):
            raise ValueError(f"{where} cannot have {repr(value)[:80]} as its `{name}`.")
    return Trial(**record)


def csv_row(trial: Trial, picker: str) -> list[object]:
    cells = {**asdict(trial), "picker": picker, "outcome": trial.outcome}
    if trial.arguments is not None:
        cells["arguments"] = json.dumps(trial.arguments, ensure_ascii=False)
    if outcomes.is_unscored(trial):
        cells["arguments_right"] = "not scored"
    return [inert(cells[name]) for name in COLUMNS]


def inert(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    risky = isinstance(cell, str) and (cell.startswith(("\t", "\r")) or cell.lstrip().startswith(tuple("=+-@")))
    return f"'{cell}" if risky else cell
