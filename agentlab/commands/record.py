"""`agentlab record` runs lessons with nobody watching and keeps the replies. `agentlab export` makes a page of any."""

import os
import shutil
import subprocess
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError

from agentlab import cost
from agentlab.commands.workbook import find, originals
from agentlab.events import Json, Trace
from agentlab.settings import env_file
from agentlab.views import inspector
from agentlab.views.style import visible
from agentlab.wire.connect import connect


def execute(path: Path, env: dict[str, str]) -> Any:
    """Run a notebook in a folder of its own, and return it with its outputs."""
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        options: Json = {
            "timeout": 3600,
            "store_widget_state": False,
            "record_timing": False,
            "coalesce_streams": True,
        }
        return NotebookClient(notebook, **options).execute(cwd=folder, env=env, stderr=subprocess.DEVNULL)


def main(args: Namespace) -> int:
    link = connect(args.source, args.model, max_dollars=args.dollars)
    print(visible(f"[{link.label}] {link.notice}".rstrip()), flush=True)
    if link.source != "live":
        raise ValueError("Recording needs a live source: --source ollama, --source claude, or a server's URL.")
    folder = args.dir or originals()
    notebooks = [find(folder, name) for name in args.lessons] or sorted(folder.glob("[0-9][0-9]_*.ipynb"))
    args.out.mkdir(parents=True, exist_ok=True)
    env = {
        **os.environ,
        "AGENTLAB_MODEL": link.model,
        "AGENTLAB_ENV_FILE": str(env_file().resolve()),
    }
    if args.source:
        env["AGENTLAB_SOURCE"] = args.source
    spent, failures = 0.0, 0
    for notebook in notebooks:
        with tempfile.TemporaryDirectory() as scratch:
            part = Path(scratch, "run.jsonl")
            # Each lesson is a process of its own, so it is handed what is left of the one cap.
            cap = {"AGENTLAB_MAX_DOLLARS": str(max(0, args.dollars - spent)), "AGENTLAB_RECORD": str(part)}
            try:
                execute(notebook, {**env, **cap})
                problem = ""
            except (CellExecutionError, CellTimeoutError) as error:
                problem = str(error).strip().split("\n")[-1]
            replies = live_replies(Trace.load(part).records if part.exists() else [])
            spent += sum(reply["dollars"] or 0 for reply in replies)
            problem = problem or next((reply["error"] for reply in replies if 400 <= reply["status"] < 429), "")
            problem = problem or next((reply["error"] for reply in replies[-1:]), "")
            if part.exists():  # a failed run never replaces a good recording, nor is it replayed
                shutil.copyfile(part, args.out / f"{notebook.stem}.{'failed' if problem else 'jsonl'}")
        failures += bool(problem)
        price = cost.money(None if any(reply["dollars"] is None for reply in replies) else spent)
        outcome = f"FAILED: {visible(problem)}" if problem else "saved"
        print(f"{notebook.stem:18} {len(replies):3} live requests, so far {price}: {outcome}", flush=True)
    print(f"To replay, set AGENTLAB_SOURCE to {args.out.resolve()}")
    return 1 if failures else 0


def live_replies(records: list[Json]) -> list[Json]:
    live = {record["n"] for record in records if record["kind"] == "request" and record["source"] == "live"}
    return [record for record in records if record["kind"] == "response" and record["n"] in live]


def export(args: Namespace) -> int:
    out = args.out or args.file.with_suffix(".html")
    if out.resolve() == args.file.resolve():
        raise ValueError(f"--out would overwrite {args.file} itself.")
    inspector.export(Trace.load(args.file).records, out)
    print(f"Wrote {out}")
    return 0
