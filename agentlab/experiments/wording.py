"""The words in a set of tools, apart from the tools, and the file in which the workbench keeps changes to them."""

import copy
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentlab.jsonl import write_whole
from agentlab.messages import Json

HEADER = {"format": "agentlab-workbench", "version": 1}
OWN = ""  # the place of a tool's own description. An argument's place is its name, or "outer.inner"


def described_parts(tool: Json) -> Iterator[tuple[str, Json]]:
    """Each part of a tool that can have a description, with its place."""
    yield OWN, tool
    yield from arguments_in(tool["input_schema"], "")


def arguments_in(schema: Any, prefix: str) -> Iterator[tuple[str, Json]]:
    if not isinstance(schema, dict):
        return
    yield from arguments_in(schema.get("items"), prefix)
    for name, part in (schema.get("properties") or {}).items():
        if isinstance(part, dict):
            yield prefix + name, part
            yield from arguments_in(part, f"{prefix}{name}.")


def wording_of(tool: Json) -> dict[str, str]:
    return {place: str(part.get("description") or "") for place, part in described_parts(tool)}


def reworded(tool: Json, wording: dict[str, str]) -> Json:
    changed = copy.deepcopy(tool)
    for place, part in described_parts(changed):
        words = wording.get(place)
        if words is not None and words != part.get("description", ""):
            part["description"] = words
    return changed


def load_changes(file: Path) -> Json:
    """By tool: whether it is `on`, and the `wording` that was changed. Raises ValueError if the file is no use."""
    if not file.exists():
        return {}
    try:
        saved = json.loads(file.read_bytes())
        known = saved["format"] == HEADER["format"] and saved["version"] == HEADER["version"]
        changes = {}
        for name, change in saved["changes"].items():
            wording = {place: str(words) for place, words in change["wording"].items()}
            changes[name] = {"on": bool(change["on"]), "wording": wording}
    except (ValueError, LookupError, TypeError, AttributeError):
        known = False
    if not known:
        raise ValueError(f"{file} is not a version {HEADER['version']} {HEADER['format']} file.")
    return changes


def save_changes(file: Path, changes: Json, tools: list[Json]) -> None:
    """`tools` is the outcome, in the shape that `agentlab compare` takes."""
    text = json.dumps({**HEADER, "tools": tools, "changes": changes}, indent=1, ensure_ascii=False)
    write_whole(file, text.encode("utf-8", "replace"))
