"""The file in which a learner's passing stages are kept, beside their lessons (docs/formats.md)."""

import json
from pathlib import Path

from agentlab.jsonl import write_whole
from agentlab.toolbox.workspace import back_up

NAME = "my_stages.json"
HEADER = {"format": "agentlab-stages", "version": 1}


class Damaged(ValueError):
    pass


def load(folder: Path) -> dict[str, str]:
    """Each stage's source, by its name. Raises ValueError or OSError if the file cannot be used."""
    file = folder / NAME
    if not file.exists():
        return {}
    try:
        saved = json.loads(file.read_bytes())
        version = saved["version"]
        if saved["format"] == HEADER["format"] and version == HEADER["version"]:
            return {name: "\n".join(lines) for name, lines in saved["stages"].items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Damaged(f"{NAME} is damaged") from None
    raise ValueError(f"{NAME} is not a version {HEADER['version']} {HEADER['format']} file. Update agentlab")


def keep(folder: Path, name: str, source: str) -> str:
    """Add one stage to what is in the file now, since another lesson may be open. Returns a remark, or nothing."""
    remark = ""
    try:
        stages = load(folder)
    except Damaged:
        stages = {}
        remark = f"The damaged {NAME} is now backups/{back_up(folder / NAME).name}."
    stages[name] = source
    as_lines = {stage: code.split("\n") for stage, code in stages.items()}  # which a person can read
    text = json.dumps({**HEADER, "stages": as_lines}, indent=1, ensure_ascii=False)
    write_whole(folder / NAME, text.encode("utf-8"))
    return remark
