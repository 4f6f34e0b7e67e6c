"""The store of finished trials, so that none is paid for twice (docs/formats.md)."""

import hashlib
import json
import threading
from collections import Counter
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from agentlab.experiments.questions import Pick
from agentlab.jsonl import appender, read_lines

HEADER = {"format": "agentlab-trials", "version": 1}


class Store:
    def __init__(self, path: Path) -> None:
        self._append = appender(path, HEADER)
        self._lock = threading.Lock()
        self.picks: dict[str, Pick] = {}
        for record in read_lines(path, HEADER):
            known = {field.name: record[field.name] for field in fields(Pick) if field.name in record}
            self.picks[record["key"]] = Pick(**known)

    def add(self, key: str, pick: Pick) -> None:
        with self._lock:
            self._append({"key": key, **asdict(pick)})


def keys_for(descriptions: list[Any]) -> list[str]:
    """A key for each trial, from all that could change its answer. The same question asked twice is two trials."""
    seen: Counter[str] = Counter()
    keys = []
    for description in descriptions:
        text = json.dumps(description, sort_keys=True)
        digest = hashlib.sha256(text.encode("utf-8")).hexdigest()[:32]
        seen[digest] += 1
        keys.append(f"{digest}-{seen[digest]}")
    return keys
