"""Memory with thirty learners' servers and kernels, all running one lesson at the same moment. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from pathlib import Path

import nbformat
import psutil
from nbclient import NotebookClient

from tests.browser import free_port, serving
from tests.test_lessons import NOTEBOOKS

LEARNERS = 30


def megabytes(word):
    """PSS, which splits shared pages among their users, over those of our children whose command has `word`."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += child.memory_full_info().pss if word in " ".join(child.cmdline()) else 0
    return total / 1e6


def kernels(path, root):
    notebook = nbformat.read(path, 4)
    # No kernel ends until all have finished, as in a class.
    gate = f"import os, time\nopen('done', 'w').close()\nwhile not os.path.exists({str(root / 'go')!r}): time.sleep(1)"
    notebook.cells.append(nbformat.v4.new_code_cell(gate))

    def learner(number):
        (root / str(number)).mkdir(parents=True)
        client = NotebookClient(nbformat.from_dict(notebook), timeout=900, startup_timeout=600)
        client.execute(cwd=str(root / str(number)), stderr=subprocess.DEVNULL)

    start, peak = time.perf_counter(), 0
    with ThreadPoolExecutor(LEARNERS) as pool:
        jobs = [pool.submit(learner, number) for number in range(LEARNERS)]
        while len(list(root.glob("*/done"))) < LEARNERS and not wait(jobs, 2, "FIRST_EXCEPTION").done:
            peak = max(peak, megabytes("ipykernel"))
        seconds, peak = time.perf_counter() - start, max(peak, megabytes("ipykernel"))
        (root / "go").touch()
    for job in jobs:
        job.result()
    print(
        f"{path.stem:16} {LEARNERS} kernels: {peak:,.0f} MB, {peak / LEARNERS:.0f} MB each, all done in {seconds:.0f} s"
    )


def main():
    if sys.platform != "linux":
        return print("Skipped: PSS is Linux's.")
    if psutil.virtual_memory().available < 12e9:
        return print("Skipped: it needs 12 GB of free memory.")
    with tempfile.TemporaryDirectory() as folder:
        for number in (6, 10):
            kernels(NOTEBOOKS[number], Path(folder, f"lesson{number}"))
        with ExitStack() as servers:
            env = {**os.environ, "JUPYTER_CONFIG_DIR": folder, "JUPYTER_DATA_DIR": folder}
            for _ in range(LEARNERS):
                argv = [
                    sys.executable,
                    "-m",
                    "jupyterlab",
                    "--allow-root",
                    "--no-browser",
                    f"--port={(port := free_port())}",
                ]
                url, log = f"http://127.0.0.1:{port}/api", Path(folder, "log")
                servers.enter_context(serving([*argv, "--ip=127.0.0.1"], url, log, env=env, cwd=folder))
            print(f"{LEARNERS} idle JupyterLab servers: {megabytes('jupyterlab') / LEARNERS:.0f} MB each")
