"""`agentlab record` runs lessons with nobody watching and keeps the replies. `agentlab export` makes a page of any."""

import os
import tempfile
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from agentlab import cost
from agentlab.commands.executing import execute
from agentlab.commands.workbook import find, originals
from agentlab.course.contents import SET_VARIABLE
from agentlab.jsonl import write_whole
from agentlab.messages import Json
from agentlab.settings import env_file
from agentlab.trace import Trace
from agentlab.views import inspector
from agentlab.views.style import visible
from agentlab.wire.connect import connect

__all__ = ["execute", "export", "live_replies", "main"]  # programs import `execute` from here


@dataclass(frozen=True)
class Take:
    """What came of running one lesson."""

    trace: bytes
    replies: list[Json]  # the live ones
    problem: str


def main(args: Namespace) -> int:
    notebooks = chosen_notebooks(args.dir or originals(), args.lessons)
    link = connect(args.source, args.model, max_dollars=args.dollars)
    print(visible(f"[{link.label}] {link.notice}".rstrip()), flush=True)
    if link.source != "live":
        raise ValueError("Recording needs a live source: --source ollama, --source claude, or a server's URL.")
    args.out.mkdir(parents=True, exist_ok=True)
    env = {**os.environ, "AGENTLAB_MODEL": link.model, "AGENTLAB_ENV_FILE": str(env_file().resolve())}
    env.pop(SET_VARIABLE, None)
    if args.dir:  # each notebook runs in an empty folder, so it must be told where an instructor's contents are
        env[SET_VARIABLE] = str(args.dir.resolve())
    if args.source:
        env["AGENTLAB_SOURCE"] = args.source

    spent = 0.0
    takes = []
    for notebook in notebooks:
        # Each lesson is a process of its own, so it is handed what is left of the one cap.
        env["AGENTLAB_MAX_DOLLARS"] = str(max(0, args.dollars - spent))
        take = run_lesson(notebook, env)
        takes.append(take)
        outcome = save(take, args.out, notebook.stem)
        prices = [reply["dollars"] for reply in take.replies]
        spent += sum(price or 0 for price in prices)
        so_far = cost.money(spent)
        if None in prices:
            so_far = cost.money(None)
        print(f"{notebook.stem:18} {len(take.replies):3} live requests, so far {so_far}: {outcome}", flush=True)

    if not any(take.replies and not take.problem for take in takes):
        print("No recording was saved.")
        return 1
    print(f"To replay, set AGENTLAB_SOURCE to {args.out.resolve()}")
    if any(take.problem for take in takes):
        return 1
    return 0


def chosen_notebooks(folder: Path, names: list[str]) -> list[Path]:
    if not folder.is_dir():
        raise ValueError(f"There is no folder at {folder}.")
    notebooks = sorted(folder.glob("[0-9][0-9]_*.ipynb"))
    if not notebooks:
        raise ValueError(f"There are no lessons in {folder}. Their names are like 01_chat.ipynb.")
    if names:
        return [find(folder, name) for name in names]
    return notebooks


def run_lesson(notebook: Path, env: dict[str, str]) -> Take:
    problem = ""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "run.jsonl")
        try:
            execute(notebook, {**env, "AGENTLAB_RECORD": str(file)})
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            problem = str(error).strip().split("\n")[-1]
        if not file.exists():
            return Take(b"", [], problem)
        replies = live_replies(Trace.load(file).records)
        return Take(file.read_bytes(), replies, problem or lasting_error(replies))


def live_replies(records: list[Json]) -> list[Json]:
    live = {record["n"] for record in records if record["kind"] == "request" and record["source"] == "live"}
    return [record for record in records if record["kind"] == "response" and record["n"] in live]


def lasting_error(replies: list[Json]) -> str:
    """An error that no retry mended: a request that was refused outright, or a last one that failed."""
    for reply in replies:
        if 400 <= reply["status"] < 429:
            return str(reply["error"])
    if replies:
        return str(replies[-1]["error"])
    return ""


def save(take: Take, folder: Path, name: str) -> str:
    """Only a good take replaces a recording. Return what to tell the user."""
    if take.problem:
        if take.trace:
            write_whole(folder / f"{name}.failed", take.trace)  # to look into, but never to be replayed
        return f"FAILED: {visible(take.problem)}"
    if not take.replies:
        return "nothing to save"
    write_whole(folder / f"{name}.jsonl", take.trace)
    return "saved"


def export(args: Namespace) -> int:
    out = args.out or args.file.with_suffix(".html")
    if out.resolve() == args.file.resolve():
        raise ValueError(f"--out would overwrite {args.file} itself.")
    inspector.export(Trace.load(args.file).records, out)
    print(f"Wrote {out}")
    return 0
