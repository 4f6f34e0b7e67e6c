"""The file tools on a 1 GB log and on 100,000 files."""

import tempfile
import time
import tracemalloc
from contextlib import suppress
from pathlib import Path

import psutil

from agentlab import ToolError, Workspace, file_tools, search_tool


def main():
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        with open(root / "big.log", "wb") as log:
            for _ in range(1000):
                log.write(b"the oven holds 220 degrees, fan is on..\n" * 25_000)
        (root / "edge.log").write_bytes(b"the oven holds 220 degrees, fan is on..\n" * 249_000 + b"last\n")
        for n in range(100_000):
            for file in (root / f"tree/{n // 1000}/{n // 20 % 50}/{n}.py", root / f"flat/{n}.py"):
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch()
        read, listing, edit = file_tools(Workspace(root))
        search = search_tool(Workspace(root))
        jobs = {
            "read the start of 1 GB": lambda: read("big.log"),
            "read the end of 1 GB": lambda: read("big.log", -5000),
            "refuse to edit 1 GB": lambda: edit("big.log", "a", "b"),
            "list a tree of 100,000": lambda: listing("tree"),
            "list one folder of 100,000": lambda: listing("flat"),
            "search 10 MB of hits": lambda: search("oven", "edge.log"),
            "search 10 MB for its end": lambda: search("last", "edge.log"),
            "preview an edit of 10 MB": lambda: edit.preview("edge.log", "last", "end"),
            "explain a miss in 10 MB": lambda: edit("edge.log", "lost", "end"),
        }
        for name, job in jobs.items():
            start = time.perf_counter()
            with suppress(ToolError):
                job()
            seconds = time.perf_counter() - start
            held = psutil.Process().memory_info().rss
            tracemalloc.start()
            with suppress(ToolError):
                job()
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(f"{name:28} {seconds * 1000:7.1f} ms, peak {peak / 1e6:5.1f} MB, process {held / 1e6:.0f} MB")
