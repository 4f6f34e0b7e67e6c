"""A session on disk: where it is, who may write to it, and how an agent's messages are saved in its trace.

A `history` record says how the messages changed. A call's progress needs none while the calls go on: its `running`
and `result` records say the same, and do not repeat the results of every call before it.
"""

import datetime
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from agentlab.agent import history
from agentlab.agent.loop import Agent
from agentlab.agent.reply import ToolCall
from agentlab.agent.tools import Outcome
from agentlab.jsonl import appender, to_line
from agentlab.messages import Json
from agentlab.records import Listener, is_kept
from agentlab.settings import home
from agentlab.trace import HEADER, Trace, common_prefix


def folder_for(root: Path) -> Path:
    """Outside the workspace, where the agent cannot rewrite its own past."""
    digest = hashlib.sha256(os.fsencode(root)).hexdigest()
    return home() / "sessions" / f"{root.name}-{digest[:8]}"


def new_file(root: Path) -> Path:
    now = datetime.datetime.now(datetime.UTC)
    return folder_for(root) / f"{now:%Y%m%d-%H%M%S-%f}.jsonl"


def last_file(root: Path) -> Path:
    files = sorted(folder_for(root).glob("*.jsonl"), key=lambda file: (file.stat().st_mtime, file.name))
    for file in reversed(files):
        if has_messages(file):
            return file
    raise ValueError(f"There is no saved session for {root}. Start one without --resume.")


def has_messages(file: Path) -> bool:
    """A full disk or a wrong key can leave a session with nothing in it, which must not hide the one before."""
    if file.stat().st_size < len(to_line(HEADER)):
        return False
    return bool(messages_in(Trace.load(file)))


@contextmanager
def locked(file: Path) -> Iterator[None]:
    """Keep other chats out of a session. The system lets go of the lock when its process ends, even by a kill."""
    real = file.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{real}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ValueError(f"{file} is open in another chat or run. End that one, or start without --resume.") from None
    try:
        yield
    finally:
        lock.release()


def is_own(record: Json, *kinds: str) -> bool:
    """Is it of one of these kinds, and from the session's agent rather than from a sub-agent?"""
    return record["kind"] in kinds and record.get("parent") is None


def messages_in(trace: Trace) -> list[Json]:
    """The agent's messages, as they stood at the last record."""
    messages: list[Json] = []
    call = None
    reason = ""
    just_written = False  # a `history` record straight before a call's progress holds that progress already
    for record in trace.records:
        if record["kind"] == "history":
            messages[record["keep"] :] = record["add"]
        elif is_own(record, "call"):
            call = ToolCall(record["id"], record["name"], record["input"])
            reason = ""
        elif is_own(record, "decision"):
            reason = record["reason"]
        elif is_own(record, "running", "result") and call and messages and not just_written:
            add_progress(messages, call, record, reason)
        just_written = record["kind"] == "history"
    return messages


def add_progress(messages: list[Json], call: ToolCall, record: Json, reason: str) -> None:
    """Change the messages as the agent did when it made this record."""
    if record["kind"] == "running":
        history.mark_running(messages, call)
    elif record["is_error"]:
        text = record["text"].removeprefix("Error: ")  # `add_result` puts it back
        history.set_result(messages, call, Outcome(text, failed=True, reason=reason))
    else:
        history.set_result(messages, call, Outcome(record["text"]))


class Saver:
    """Listens to a trace. An agent's history is valid at every instant, so the file is too, wherever a kill cuts it."""

    def __init__(self, path: Path, trace: Trace, agent: Agent) -> None:
        self.path = path
        self.trace = trace
        self.agent = agent
        self.append: Listener | None = None
        self.saved = list(agent.messages)  # what `messages_in` would find in the file
        self.written = list(agent.messages)  # the same, but for the calls' progress since the last `history` record

    def __call__(self, record: Json) -> None:
        if not is_kept(record):
            return
        now = list(self.agent.messages)
        if not is_own(record, "running", "result"):
            run_is_over = is_own(record, "stopped")
            if now != self.saved or (run_is_over and now != self.written):
                self.write_history(now)
        self.write(record)
        self.saved = now

    def write_history(self, now: list[Json]) -> None:
        keep = min(common_prefix(self.written, now), common_prefix(self.saved, now))
        self.write(self.trace.scrub({"kind": "history", "keep": keep, "add": now[keep:]}))
        self.written = now
        self.saved = now

    def write(self, record: Json) -> None:
        if self.append is None:  # a chat in which nothing is said leaves no session
            self.append = appender(self.path, HEADER)
        self.append(record)


def keep_saving(path: Path, trace: Trace, agent: Agent) -> None:
    trace.listeners.insert(0, Saver(path, trace, agent))  # first, so that whatever is shown has been saved
