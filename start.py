"""Set agentlab up in .venv, then open lesson 00. It needs nothing but Python 3.11 or newer.

python3 start.py             open the workbook
python3 start.py test        run the tests (any further arguments go to pytest)
python3 start.py lint        run ruff, mypy and import-linter
python3 start.py notebooks   run and save every lesson, or those named
python3 start.py recordings  record the real model again, under Ollama
python3 start.py zoo         run the zoo's experiments on it again
python3 start.py bench       run the benchmarks
python3 start.py book        build the lessons into a static site
python3 start.py ...         anything else goes to the agentlab command: doctor, chat, --help
"""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
LESSONS = ROOT / "agentlab-lessons"
VENV = ROOT / ".venv"
if os.name == "nt":
    BIN = VENV / "Scripts"
    PYTHON = str(BIN / "python.exe")
else:
    BIN = VENV / "bin"
    PYTHON = str(BIN / "python")
STAMP = VENV / "agentlab-installed"  # written last, so that an install that was cut short has none
PROBE = "import importlib.util as u; assert all(map(u.find_spec, 'agentlab anthropic jupyterlab ipywidgets'.split()))"
TASKS = {  # name: (the extras that it needs, what it runs)
    "test": ("test,book,hub", [["pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"]]),
    "lint": ("book,lint", [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["scripts.layers"]]),
    "notebooks": ("", [["scripts.notebooks"]]),
    "recordings": ("", [["scripts.recordings"]]),
    "zoo": ("", [["scripts.zoo"]]),
    "bench": ("test,book", [["tests.benchmarks"]]),
    "book": ("book", [["scripts.book"]]),
}
# What venv, pip or uv prints, and what it means. The first match wins: with no network, pip goes on to say that it
# found no version, so the network must come before the missing package.
CAUSES = {
    r"ensurepip is not|No module named '?(venv|ensurepip)": (
        "This Python cannot make environments. On Debian or Ubuntu, install python3-venv."
    ),
    r"No space left|not enough space|Disk quota": "The disk is full. Free about 1 GB.",
    r"CERTIFICATE_VERIFY_FAILED|invalid peer certificate": (
        "The package index's certificate is not trusted. Behind a company's proxy, set SSL_CERT_FILE and PIP_CERT "
        "to its certificate file."
    ),
    r"connection broken|ConnectionError|ProxyError|timed out|error sending request|Failed to fetch": (
        "The package index could not be reached. Check the network, and any proxy."
    ),
    r"Permission denied|Access is denied|Read-only file system|used by another process": (
        "A file could not be written. Close any running JupyterLab, and keep agentlab in a folder of your own."
    ),
    r"Long Path": "A path is too long for Windows. Move agentlab to a folder with a short path.",
    r"No matching distribution|No solution found|ResolutionImpossible|have a source distribution or wheel": (
        "The package named above has no release that suits this Python and this computer. "
        "Delete .venv and use another Python: 3.13 has the most packages."
    ),
    r"Failed to build|Failed building|subprocess-exited-with-error": (
        "The package named above had to be built on this computer, and the build failed. "
        "Delete .venv and use another Python: 3.13 has the most packages ready built."
    ),
}


def works(*command: str) -> bool:
    try:
        return subprocess.run(command, cwd=ROOT, capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def cause(output: str) -> str:
    words = " ".join(output.split())  # installers wrap their lines
    for pattern, meaning in CAUSES.items():
        if re.search(pattern, words):
            return meaning
    return "The installer's own words are above."


def must(*command: str) -> None:
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    output = done.stdout.decode("utf-8", errors="replace")
    print(output, end="", file=sys.stderr)
    if done.returncode != 0:
        version = sys.version.split()[0]
        sys.exit(f"\nSet-up failed on Python {version}. {cause(output)}\nRun this again, and it carries on by itself.")


def make_venv() -> None:
    print("Making .venv. This takes a minute or two, once.", flush=True)
    base = getattr(sys, "_base_executable", sys.executable)  # this script may be running from the broken .venv
    shutil.rmtree(VENV, ignore_errors=True)
    uv = shutil.which("uv")
    if uv:
        must(uv, "venv", "--quiet", "--python", base, str(VENV))
    else:
        must(base, "-m", "venv", str(VENV))


def install(extras: list[str]) -> None:
    """An older release that is ready built beats a newer one that needs a compiler, as several do on Intel Macs."""
    print("Installing agentlab and what it needs.", flush=True)
    project = "."
    if extras:
        project = f".[{','.join(extras)}]"
    uv = shutil.which("uv")
    if uv:
        command = [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", PYTHON, "--editable", project]
        if not works(*command, "--only-binary=:all:"):  # uv has no --prefer-binary
            must(*command)
    else:
        must(PYTHON, "-m", "pip", "install", "--quiet", "--prefer-binary", "--editable", project)


def set_up(extras: str) -> None:
    recipe = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    wanted = set(extras.replace(",", " ").split())
    done = []  # the recipe of the last install, then its extras
    if STAMP.is_file():
        done = STAMP.read_text(encoding="utf-8").split()
    sound = bool(done) and works(PYTHON, "-I", "-c", PROBE)
    if sound and done[0] == recipe and wanted.issubset(done):
        return
    has_installer = shutil.which("uv") or works(PYTHON, "-m", "pip", "--version")
    if not sound or not has_installer:
        make_venv()
    STAMP.unlink(missing_ok=True)
    wanted.update(done[1:])
    install(sorted(wanted))
    STAMP.write_text(" ".join([recipe, *sorted(wanted)]), encoding="utf-8")


def run_module(arguments: list[str], folder: Path) -> int:
    """Run `python -m ...` as if .venv were activated."""
    path = f"{BIN}{os.pathsep}{os.environ.get('PATH', '')}"
    env = {**os.environ, "VIRTUAL_ENV": str(VENV), "PATH": path}
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the program that we start
    return subprocess.call([PYTHON, "-m", *arguments], cwd=folder, env=env)


def run_task(name: str, arguments: list[str]) -> int:
    extras, commands = TASKS[name]
    set_up(extras)
    for command in commands:
        status = run_module([*command, *arguments], ROOT)
        if status != 0:
            return status
    return 0


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file is what an older Python would be given
        sys.exit(f"agentlab needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    if arguments and arguments[0] in TASKS:
        return run_task(arguments[0], arguments[1:])
    set_up("")
    if not arguments or arguments[0] == "doctor":
        arguments = ["--dir", str(LESSONS), *arguments]  # the same lessons, wherever this is run from
    return run_module(["agentlab", *arguments], Path.cwd())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
