"""Python for a browser: the Pyodide runtime from npm, and the packages that the lessons import."""

import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from importlib import metadata
from pathlib import Path

from jupyterlite_pyodide_kernel.constants import PYODIDE_PYTHON_VERSION, PYODIDE_VERSION
from packaging.requirements import Requirement

import agentlab

RUNTIME = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip"]
PRECOMPILE = Path(__file__).parent / "browser/precompile.mjs"
STARTUP = Path(__file__).parent / "browser/kernel_startup.py"
STARTUP_THERE = f"/lib/python{PYODIDE_PYTHON_VERSION}/site-packages/{STARTUP.name}"
LOCK = "pyodide-lock.json"
KERNEL_WHEELS = Path(sys.prefix, "share/jupyter/labextensions/@jupyterlite/pyodide-kernel-extension/static/pypi")
FOR_THE_KERNEL = ["ipykernel", "piplite", "pyodide_kernel"]
FOR_THE_LESSONS = ["docstring-parser", "genai-prices", "jsonschema", "pathspec", "pydantic", "python-dotenv", "rich"]
# The SDK is the one that the lessons were tested on, and a widget must match its other half in the page.
AS_INSTALLED = ["anthropic", "anywidget", "ipywidgets"]
# Unpacking is slow in a browser, so most packages go in the standard library's zip, from which Python imports
# directly. These cannot: they hold compiled code, or open files of their own.
UNZIPPED = [
    "agentlab",
    "anyio",
    "anywidget",
    "IPython",
    "ipywidgets",
    "jiter",
    "jsonschema",
    "jsonschema_specifications",
    "pydantic_core",
    "rpds",
]
# Scripts for other front ends, and Jedi, whose 800 files serve only to complete names.
UNUSED = ["bin", "etc", "share", "widgetsnbextension", "jedi", "parso"]


class Missing(Exception):
    """Something that the build needs is not to be had. The message says what."""


def build(folder: Path) -> None:
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        info = fetch_runtime(folder, Path(scratch))
        packages = Path(scratch, "packages")
        install(packages, info)
        library = Path(scratch, "library")
        shutil.unpack_archive(folder / "python_stdlib.zip", library)
        for package in list(packages.iterdir()):
            if package.name.isidentifier() and package.name not in UNZIPPED:  # which leaves each NAME.dist-info
                shutil.move(package, library)
        argv = [find("node"), str(PRECOMPILE), str(folder), str(library), str(packages)]
        must("Compiling with Node.js", argv, packages)
        drop_compiled_sources(library)
        shutil.make_archive(str(folder / "python_stdlib"), "zip", library)
        archive = Path(shutil.make_archive(str(folder / "packages"), "zip", packages))
    write_lock(archive, info)


def drop_compiled_sources(folder: Path) -> None:
    """They would add megabytes to every learner's first visit. Our own package keeps its sources."""
    for compiled in folder.rglob("*.pyc"):
        compiled.with_suffix(".py").unlink()


def find(program: str) -> str:
    found = shutil.which(program)
    if not found:
        raise Missing(f"{program} is not installed. It comes with Node.js, from nodejs.org")
    return found


def must(what: str, argv: list[str], folder: Path) -> None:
    done = subprocess.run(argv, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode != 0:
        said = " ".join(done.stderr.split())
        raise Missing(f"{what} failed: {said[-300:]}")


def fetch_runtime(folder: Path, scratch: Path) -> dict[str, str]:
    """Returns what the runtime says of itself, such as its version of Python."""
    must("Fetching Pyodide from npm", [find("npm"), "pack", f"pyodide@{PYODIDE_VERSION}"], scratch)
    with tarfile.open(scratch / f"pyodide-{PYODIDE_VERSION}.tgz") as archive:
        for name in [*RUNTIME, LOCK]:
            member = archive.extractfile(f"package/{name}")
            assert member is not None
            (folder / name).write_bytes(member.read())
    info: dict[str, str] = json.loads((folder / LOCK).read_bytes())["info"]
    return info


def requirements() -> list[str]:
    wanted = ["micropip"]
    for name in FOR_THE_KERNEL:
        wanted += [str(wheel) for wheel in KERNEL_WHEELS.glob(f"{name}-*.whl")]
    for line in metadata.requires("agentlab-workbook") or []:
        if Requirement(line).name in FOR_THE_LESSONS:
            wanted.append(line)
    for name in AS_INSTALLED:
        wanted.append(f"{name}=={metadata.version(name)}")
    return wanted


def install(packages: Path, info: dict[str, str]) -> None:
    """uv can choose wheels for another platform, where pip would go by this computer's markers."""
    argv = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable, "--target", str(packages)]
    argv += ["--python-version", info["python"], "--python-platform", f"wasm32-pyemscripten_{info['abi_version']}"]
    argv += ["--only-binary", ":all:", "--quiet", *requirements()]
    must("Fetching the browser's wheels from PyPI", argv, packages.parent)
    for name in UNUSED:
        shutil.rmtree(packages / name, ignore_errors=True)
    for record in packages.glob("*.dist-info/RECORD"):  # lists of files, for uninstalling
        record.unlink()
    shutil.copy(STARTUP, packages)
    ours = Path(agentlab.__file__).parent
    shutil.copytree(ours, packages / "agentlab", ignore=shutil.ignore_patterns("__pycache__"))


def write_lock(archive: Path, info: dict[str, str]) -> None:
    """The kernel starts by loading micropip. Given the whole archive by that name, it finds all else installed."""
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    archive = archive.rename(archive.with_name(f"{digest[:8]}-{archive.name}"))  # so that no cache serves an old one
    entry = {
        "name": "micropip",
        "version": "0",
        "file_name": archive.name,
        "sha256": digest,
        "package_type": "package",
        "install_dir": "site",
        "imports": [],
        "depends": [],
    }
    lock = {"info": info, "packages": {"micropip": entry}}
    archive.with_name(LOCK).write_text(json.dumps(lock), encoding="utf-8")
