"""The edition that runs in a browser: JupyterLite, with the lessons as its files."""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat

from agentlab.commands.workbook import fresh, originals
from agentlab.course import browser
from scripts import wasm

KERNEL = "@jupyterlite/pyodide-kernel-extension:kernel"
PYODIDE = {
    "packages": ["micropip"],  # so that the archive is fetched while Python starts
    "env": {"PYTHONSTARTUP": wasm.STARTUP_THERE},
}
SITE = {
    "appName": "agentlab",
    "exposeAppInBrowser": True,  # for the tests
    "litePluginSettings": {KERNEL: {"disablePyPIFallback": True, "loadPyodideOptions": PYODIDE}},
}
SETTINGS = {
    "@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": 5},  # seconds. People close a tab without saving
}


def build(site: Path) -> None:
    """Raises wasm.Missing before anything in `site` has changed."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        wasm.build(folder / "static/pyodide")
        copy_lessons(folder / "files")
        write_json(folder / "jupyter-lite.json", {"jupyter-lite-schema-version": 0, "jupyter-config-data": SITE})
        write_json(folder / "overrides.json", SETTINGS)
        argv = [sys.executable, "-m", "jupyterlite_core", "build", "--output-dir", "_site", "--apps", "lab"]
        wasm.must("Building JupyterLite", [*argv, "--no-sourcemaps", "--no-unused-shared-packages"], folder)
        shutil.copytree(folder / "_site", site, dirs_exist_ok=True)


def write_json(file: Path, value: dict[str, Any]) -> None:
    file.write_text(json.dumps(value), encoding="utf-8")


def copy_lessons(folder: Path) -> None:
    """Those that run come without their outputs, as on a desk. The others keep them, to be read."""
    shutil.copytree(originals() / "pictures", folder / "pictures")
    for path in originals().glob("*.ipynb"):
        note = browser.install_note(path.stem)
        if note:
            notebook = nbformat.read(path, 4)
            notebook.cells.insert(1, nbformat.v4.new_markdown_cell(f"> {note}"))
        else:
            notebook = nbformat.reads(fresh(path).decode("utf-8"), 4)
        notebook.metadata.kernelspec.name = "python"  # or JupyterLite asks which kernel to use
        nbformat.write(notebook, folder / path.name)
