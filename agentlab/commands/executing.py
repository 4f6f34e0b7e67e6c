"""Running a notebook with nobody watching."""

import subprocess
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Any

import nbformat
from nbclient import NotebookClient

from agentlab.messages import Json

OPTIONS: Json = {"timeout": 3600, "store_widget_state": False, "record_timing": False, "coalesce_streams": True}


def execute(path: Path, env: dict[str, str]) -> Any:
    """Run a notebook in a folder of its own, and return it with its outputs."""
    notebook = nbformat.read(path, as_version=4)
    ready = Event()
    client = NotebookClient(notebook, on_notebook_start=lambda notebook: ready.set(), **OPTIONS)
    # In the main thread, nbclient would take Ctrl-C for itself, and report it as the death of the kernel.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, ThreadPoolExecutor(1) as thread:
        work = thread.submit(client.execute, cwd=folder, env=env, stderr=subprocess.DEVNULL)
        try:
            while not work.done():
                wait([work], timeout=0.2)  # on Windows, one long wait would not hear Ctrl-C
        finally:
            end_kernel(client, work, ready)
        return work.result()


def end_kernel(client: NotebookClient, work: Future[Any], ready: Event) -> None:
    """Return once nbclient has tidied up. It can do that quietly only for a kernel that has finished starting."""
    while not work.done():
        with suppress(KeyboardInterrupt):  # a second Ctrl-C must not leave the lesson running
            provisioner = getattr(client.km, "provisioner", None)
            process = getattr(provisioner, "process", None)
            if ready.is_set() and process is not None:
                process.kill()
            wait([work], timeout=0.1)
