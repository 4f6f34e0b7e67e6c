"""A chat session on disk: its trace, with a `history` record whenever the agent's messages change."""

import datetime
import hashlib
import os
from pathlib import Path

from agentlab.agent.loop import Agent
from agentlab.events import HEADER, Json, Trace, appender, common_prefix, is_kept
from agentlab.settings import home


def folder_for(root: Path) -> Path:
    """Outside the workspace, where the agent cannot rewrite its own past."""
    return home() / "sessions" / f"{root.name}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:8]}"


def new_file(root: Path) -> Path:
    return folder_for(root) / f"{datetime.datetime.now(datetime.UTC):%Y%m%d-%H%M%S-%f}.jsonl"


def last_file(root: Path) -> Path:
    files = sorted(folder_for(root).glob("*.jsonl"), key=lambda file: (file.stat().st_mtime, file.name))
    if not files:
        raise ValueError(f"There is no saved session for {root}. Start one without --resume.")
    return files[-1]


def messages_in(trace: Trace) -> list[Json]:
    messages: list[Json] = []
    for record in trace.records:
        if record["kind"] == "history":
            messages[record["keep"] :] = record["add"]
    return messages


def keep_saving(path: Path, trace: Trace, agent: Agent) -> None:
    """An agent's history is valid at every instant, so the session is too, wherever a kill cuts it."""
    saved, append = list(agent.messages), None

    def listen(record: Json) -> None:
        nonlocal saved, append
        append = append or appender(path, HEADER)  # a chat in which nothing is said leaves no file
        if (now := list(agent.messages)) != saved:
            keep = common_prefix(saved, now)
            append(trace.scrub({"kind": "history", "keep": keep, "add": now[keep:]}))
            saved = now
        if is_kept(record):
            append(record)

    trace.listeners.insert(0, listen)
