"""What `compare` returns: the scores, which draw themselves and can be saved."""

import csv
import json
from dataclasses import asdict, astuple, fields
from pathlib import Path

from agentlab.scores import Scores, Trial, scores
from agentlab.views import comparison
from agentlab.views.style import Picture

__all__ = ["Report", "Trial", "inert", "scores"]

HEADER = {"format": "agentlab-report", "version": 2}
READABLE = (1, 2)  # version 2 added the arguments to a trial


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
            writer.writerow([*(field.name for field in fields(Trial)), "picker"])
            writer.writerows(map(inert, [*astuple(trial), self.picker]) for trial in self.trials)

    @classmethod
    def load(cls, path: str | Path) -> "Report":
        saved = json.loads(Path(path).read_bytes())
        if not isinstance(saved, dict) or saved.get("format") != HEADER["format"]:
            raise ValueError(f"{path} is not an {HEADER['format']} file.")
        if saved.get("version") not in READABLE:
            raise ValueError(f"{path} has format version {saved.get('version')}. Update agentlab to open it.")
        return cls([Trial(**trial) for trial in saved["trials"]], saved["picker"])


def inert(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    risky = isinstance(cell, str) and (cell.startswith(("\t", "\r")) or cell.lstrip().startswith(tuple("=+-@")))
    return f"'{cell}" if risky else cell
