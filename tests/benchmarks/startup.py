"""How long `agentlab --help` takes, beside the released version and a Python that does nothing."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.helpers import ROOT, command
from tests.test_released import RELEASE, has_release, unpack_release

ROUNDS = 15


def seconds(argv, folder):
    env = {**os.environ, "PYTHONPATH": str(folder)}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.perf_counter()
    subprocess.run(argv, cwd=folder, env=env, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main():
    with tempfile.TemporaryDirectory() as release:
        programs = {
            "python -c pass": ([sys.executable, "-c", "pass"], ROOT),
            "agentlab --help": (command("--help"), ROOT),
        }
        if has_release():
            unpack_release(Path(release))
            programs[f"the same at {RELEASE}"] = (command("--help"), release)
        times = {name: [] for name in programs}
        for program in programs.values():
            seconds(*program)  # the first run compiles
        for _ in range(ROUNDS):  # in turn, so that a busy moment falls on all alike
            for name, program in programs.items():
                times[name].append(seconds(*program))
    medians = {name: statistics.median(taken) for name, taken in times.items()}
    for name, median in medians.items():
        print(f"{name:22} {median * 1000:5.0f} ms (median of {ROUNDS}, worst {max(times[name]) * 1000:.0f})")
    if has_release():
        share = medians["agentlab --help"] / medians[f"the same at {RELEASE}"]
        print(f"That is {share:.0%} of the release's time. The aim is at most 25%.")
    else:
        print(f"There is no {RELEASE} in this clone's history to compare with.")
