"""`agentlab doctor`. Each check returns what it found, or raises what is wrong and how to mend it."""

import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import chdir
from importlib import metadata
from pathlib import Path

import anthropic
from jupyter_client.manager import run_kernel
from jupyter_core.paths import jupyter_path
from packaging.requirements import Requirement

from agentlab.commands.workbook import lessons_folder
from agentlab.experiments.embedding import model_files
from agentlab.settings import SetupError, env_file
from agentlab.toolbox import sandbox
from agentlab.views.style import visible
from agentlab.wire.connect import advice, connect

REINSTALL = "Delete .venv and run start.py again, or update your conda environment."
OPTIONAL = ("sandbox", "embedding")  # the core lessons need neither
NAMED_SOURCES = ("scripted", "ollama", "claude")
MODEL_MINUTES = 10  # a local model is read from disk on its first request


def versions() -> str:
    for line in metadata.requires("agentlab-workbook") or []:
        need = Requirement(line)
        if need.marker and not need.marker.evaluate({"extra": ""}):
            continue  # it belongs to an extra, or to another kind of computer
        try:
            found = metadata.version(need.name)
        except metadata.PackageNotFoundError:
            raise SetupError(f"{need.name}{need.specifier} is needed, but none is installed. {REINSTALL}") from None
        if not need.specifier.contains(found, prereleases=True):
            raise SetupError(f"{need.name}{need.specifier} is needed, but {found} is installed. {REINSTALL}")
    named = [f"{name} {metadata.version(name)}" for name in ("anthropic", "jupyterlab", "ipykernel")]
    return f"Python {sys.version.split()[0]}, {', '.join(named)}"


def kernel() -> str:
    remedy = f"Run: {sys.executable} -m ipykernel install --sys-prefix"
    try:
        with run_kernel(kernel_name="python3", stderr=subprocess.DEVNULL) as client:
            code = f"import sys; assert sys.prefix == {sys.prefix!r}; from agentlab import lesson"
            reply = client.execute_interactive(code, timeout=120, output_hook=lambda _: None)  # type: ignore[attr-defined]
    except Exception as error:
        raise SetupError(f"The python3 kernel did not start ({error}). {remedy}") from None
    outcome = reply["content"]
    if outcome.get("ename") == "AssertionError":
        raise SetupError(f"The python3 kernel belongs to another environment. {remedy}")
    if outcome["status"] != "ok":
        raise SetupError(f"The python3 kernel could not import agentlab ({outcome.get('evalue')}). {REINSTALL}")
    return "starts, and imports agentlab"


def widgets() -> str:
    folders = jupyter_path("labextensions")
    for extension in ("@jupyter-widgets/jupyterlab-manager", "anywidget"):
        if not any(Path(folder, extension).is_dir() for folder in folders):
            raise SetupError(f"JupyterLab's extension {extension} is missing. {REINSTALL}")
    return "installed; the button in lesson 00 tests your browser"


def source(args: Namespace) -> str:
    link = connect(args.source, args.model)
    if link.notice:
        return f"{link.label}. {link.notice}"
    return link.label


def model(args: Namespace) -> str:
    try:
        link = connect(args.source, args.model)
    except SetupError:
        raise SetupError("None can be asked until the source is mended.") from None
    if link.source != "live":
        return "no live model is chosen, so none was asked"
    print(f"Asking {visible(link.model)}. A local model can take minutes to load.", file=sys.stderr, flush=True)
    client = link.client.with_options(max_retries=0, timeout=MODEL_MINUTES * 60)
    try:
        reply = client.messages.create(model=link.model, max_tokens=16, messages=[{"role": "user", "content": "Hi"}])
    except anthropic.APITimeoutError:
        raise SetupError(
            f"{link.model} gave no answer in {MODEL_MINUTES} minutes. Check the address, or choose a smaller model."
        ) from None
    if not getattr(reply, "stop_reason", None):
        raise SetupError("Something answered, but not with the Messages API. Check the address.")
    return f"{link.model} answered a one-word request"


def settings(lessons: Path, terminal_file: Path) -> str:
    """Name the `.env` that was checked. `terminal_file` is the one that applies where doctor was typed."""
    file = env_file().absolute()
    if file.is_file():
        said = f"the lessons in {lessons} read {file}"
    else:
        said = f"the lessons in {lessons} have no .env file to read"
    if terminal_file.is_file() and terminal_file != file:
        said += f"; `agentlab chat`, typed here, would read {terminal_file}"
    return said


def commands() -> str:
    problem = sandbox.why_not()
    if problem:
        raise SetupError(f"{problem}, so lesson 13 cannot show a sandbox. {sandbox.remedy(problem)}")
    return "bubblewrap starts"


def embedding(download: bool) -> str:
    tokenizer, _ = model_files(download)
    return f"at {tokenizer.parent}"


def report(name: str, check: Callable[[], str]) -> bool:
    """Run one check and print its line. False means that something must be mended."""
    mark = "MEND"
    if name in OPTIONAL:
        mark = "note"
    try:
        said = check()
        mark = "ok"
    except anthropic.AnthropicError as error:
        said = advice(error)
    except (ValueError, OSError) as error:
        said = str(error)
    print(f"{mark:5} {name:10} {visible(said)}", flush=True)
    return mark != "MEND"


def main(args: Namespace) -> int:
    lessons = lessons_folder(getattr(args, "dir", None))
    terminal_file = env_file().absolute()
    if args.source and args.source not in NAMED_SOURCES and Path(args.source).exists():
        args.source = str(Path(args.source).resolve())  # a recording's path starts from where it was typed
    checks: dict[str, Callable[[], str]] = {
        "versions": versions,
        "kernel": kernel,
        "widgets": widgets,
        "source": lambda: source(args),
        "model": lambda: model(args),
        "settings": lambda: settings(lessons, terminal_file),
        "sandbox": commands,
        "embedding": lambda: embedding(args.download),
    }
    # A lesson looks for its .env from its own folder upwards, so the checks run there too.
    start = lessons
    while not start.is_dir() and start != start.parent:  # the lessons may not have been copied yet
        start = start.parent
    with chdir(start):
        passed = [report(name, check) for name, check in checks.items()]
    if all(passed):
        return 0
    return 1
