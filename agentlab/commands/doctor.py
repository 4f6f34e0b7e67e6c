"""`agentlab doctor`. Each check returns what it found, or raises what is wrong and how to mend it."""

import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

import anthropic
from jupyter_client.manager import run_kernel
from jupyter_core.paths import jupyter_path
from packaging.requirements import Requirement

from agentlab.experiments.embedding import model_files
from agentlab.settings import SetupError
from agentlab.toolbox import sandbox
from agentlab.views.style import visible
from agentlab.wire.connect import advice, connect

REINSTALL = "Delete .venv and run start.py again, or update your conda environment."


def versions() -> str:
    for need in map(Requirement, metadata.requires("agentlab-workbook") or []):
        if need.marker is None:
            found = next((dist.version for dist in metadata.distributions(name=need.name)), None)
            if found is None or not need.specifier.contains(found, prereleases=True):
                raise SetupError(f"{need} is needed, but {found or 'none'} is installed. {REINSTALL}")
    named = (f"{name} {metadata.version(name)}" for name in ("anthropic", "jupyterlab", "ipykernel"))
    return f"Python {sys.version.split()[0]}, {', '.join(named)}"


def kernel() -> str:
    remedy = f"Run: {sys.executable} -m ipykernel install --sys-prefix"
    try:
        with run_kernel(kernel_name="python3", stderr=subprocess.DEVNULL) as client:
            code = f"import agentlab, sys; assert sys.prefix == {sys.prefix!r}"
            reply = client.execute_interactive(code, timeout=120, output_hook=lambda _: None)  # type: ignore[attr-defined]
    except Exception as error:
        raise SetupError(f"The python3 kernel did not start ({error}). {remedy}") from None
    if reply["content"]["status"] != "ok":
        raise SetupError(f"The python3 kernel belongs to another environment. {remedy}")
    return "starts, and imports agentlab"


def widgets() -> str:
    if not any(Path(path, "@jupyter-widgets/jupyterlab-manager").is_dir() for path in jupyter_path("labextensions")):
        raise SetupError(f"JupyterLab's widget extension is missing. {REINSTALL}")
    return "installed; the button in lesson 00 tests your browser"


def model(args: Namespace) -> str:
    link = connect(args.source, args.model)
    if link.source != "live":
        return "no live model is chosen, so none was asked"
    client = link.client.with_options(max_retries=0, timeout=60)
    reply = client.messages.create(model=link.model, max_tokens=16, messages=[{"role": "user", "content": "Hi"}])
    if not getattr(reply, "stop_reason", None):
        raise SetupError("Something answered, but not with the Messages API. Check the address.")
    return f"{link.model} answered a one-word request"


def commands() -> str:
    if problem := sandbox.why_not():
        raise SetupError(f"{problem}, so lesson 13 cannot show a sandbox. {sandbox.REMEDY}")
    return "bubblewrap starts"


def main(args: Namespace) -> int:
    checks: dict[str, Callable[[], str]] = {
        "versions": versions,
        "kernel": kernel,
        "widgets": widgets,
        "source": lambda: connect(args.source, args.model).label,
        "model": lambda: model(args),
        "sandbox": commands,
        "embedding": lambda: f"at {model_files(args.download)[0].parent}",
    }
    broken = False
    for name, check in checks.items():
        try:
            mark, said = "ok", check()
        except (ValueError, OSError, anthropic.AnthropicError) as error:
            optional = name in ("sandbox", "embedding")  # the core lessons need neither
            mark, broken = "note" if optional else "MEND", broken or not optional
            said = advice(error) if isinstance(error, anthropic.AnthropicError) else str(error)
        print(f"{mark:5} {name:10} {visible(said)}", flush=True)
    return int(broken)
