"""Forty back-office tools in ten families, and 176 prompts.

A model wrote the tools and the prompts, and the prompts are model-labelled. Each tool's four prompts were dealt at
random, two to the practice set and two to the test set. Sixteen more need no tool.
"""

import csv
from collections.abc import Collection
from pathlib import Path

from agentlab.given import strings
from agentlab.messages import Json


def rows(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


FAMILY = {row["name"]: row["family"] for row in rows("tools.csv")}


def tools(wording: str, families: Collection[str] = ()) -> list[Json]:
    """`wording` is "vague", "plain" or "sharp"."""
    if wording not in ("vague", "plain", "sharp"):
        raise ValueError(f'The wording must be "vague", "plain" or "sharp", not {wording!r}.')
    return [
        {
            "name": row["name"],
            "description": row.get(wording, f"Handles {row['family']}."),
            "input_schema": strings(**{row["argument"]: f"The {row['argument']}."}),
        }
        for row in rows("tools.csv")
        if not families or row["family"] in families
    ]


def cases(which: str, families: Collection[str] = ()) -> list[tuple[str, str | None]]:
    """`which` is "practice" or "test". With `families`, only the prompts for their tools."""
    if which not in ("practice", "test"):
        raise ValueError(f'The set must be "practice" or "test", not {which!r}.')
    return [
        (row["prompt"], row["tool"] if row["tool"] in FAMILY else None)
        for row in rows("cases.csv")
        if row["set"] == which and (not families or FAMILY.get(row["tool"]) in families)
    ]
