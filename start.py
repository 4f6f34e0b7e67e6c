"""Set agentlab up in .venv, then open lesson 00. It needs nothing but Python 3.11 or newer.

python3 start.py             open the workbook
python3 start.py test        run the tests (any further arguments go to pytest)
python3 start.py lint        run ruff and mypy
python3 start.py notebooks   run and save every lesson, or those named
python3 start.py bench       run the benchmarks
python3 start.py book        build the lessons into a static site
python3 start.py ...         anything else goes to the agentlab command: doctor, chat, --help
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(BIN / ("python.exe" if os.name == "nt" else "python"))
STAMP = VENV / "agentlab-installed"  # written last, so that an install that was cut short has none
PROBE = "import importlib.util as u; assert all(map(u.find_spec, 'agentlab anthropic jupyterlab ipywidgets'.split()))"
TASKS = {  # name: (the extra that it needs, what it runs)
    "test": ("test,book,hub", [["pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"]]),
    "lint": ("book,lint", [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]]),
    "notebooks": ("", [["scripts.notebooks"]]),
    "bench": ("test", [["tests.benchmarks"]]),
    "book": ("book", [["scripts.book"]]),
}


def works(*command: str) -> bool:
    try:
        return subprocess.run(command, capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def must(*command: str) -> None:
    if subprocess.call(command, cwd=ROOT):
        hint = "On Debian or Ubuntu, install python3-venv" if "venv" in command else "Check the network"
        sys.exit(f"Set-up failed at the step above. {hint}, then run this again: it carries on by itself.")


def set_up(extras: str) -> None:
    recipe = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    done = STAMP.read_text(encoding="utf-8").split() if STAMP.is_file() else []
    wanted = set(filter(None, extras.split(",")))
    sound = bool(done) and works(PYTHON, "-I", "-c", PROBE)
    if sound and done[0] == recipe and wanted <= set(done):
        return
    uv = shutil.which("uv")
    if not sound or not (uv or works(PYTHON, "-m", "pip", "--version")):
        print("Making .venv. This takes a minute or two, once.", flush=True)
        base = getattr(sys, "_base_executable", sys.executable)  # this script may be running from the broken .venv
        shutil.rmtree(VENV, ignore_errors=True)
        must(*([uv, "venv", "--quiet", "--python", base] if uv else [base, "-m", "venv"]), str(VENV))
    STAMP.unlink(missing_ok=True)
    wanted |= set(done[1:])
    install = (
        [uv, "pip", "install", "--compile-bytecode", "--python", PYTHON] if uv else [PYTHON, "-m", "pip", "install"]
    )
    print("Installing agentlab and what it needs.", flush=True)
    must(*install, "--quiet", "--editable", f".[{','.join(sorted(wanted))}]" if wanted else ".")
    STAMP.write_text(" ".join([recipe, *sorted(wanted)]), encoding="utf-8")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file is what an older Python would be given
        sys.exit(f"agentlab needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    task = TASKS.get(arguments[0]) if arguments else None
    extras, commands = task or ("", [["agentlab", *(arguments or ["--dir", str(ROOT / "agentlab-lessons")])]])
    set_up(extras)
    env = {**os.environ, "VIRTUAL_ENV": str(VENV), "PATH": f"{BIN}{os.pathsep}{os.environ.get('PATH', '')}"}
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the program that we start
    for command in commands:
        argv = [PYTHON, "-m", *command, *(arguments[1:] if task else [])]
        if status := subprocess.call(argv, cwd=ROOT if task else None, env=env):
            return status
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
