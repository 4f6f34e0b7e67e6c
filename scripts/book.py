"""Build the lessons into a static site: pages to read, and JupyterLite to run them. Usage: start.py book [FOLDER]"""

import shutil
import sys
import tempfile
from pathlib import Path

import nbformat
from sphinx.cmd.build import build_main

from agentlab.commands.workbook import originals
from agentlab.course import browser
from scripts import lite, wasm

INDEX = """# agentlab

A coding agent is a model, a loop and enough tokens. In this workbook you write one in two hours, and watch a real
model drive it, message by message. Then you add what short guides leave out.

{start}

These pages show each lesson as it runs with no key: on recordings of a small real model, and on a scripted stand-in,
which is not a model. Each panel says which.

```{{toctree}}
:glob:
:maxdepth: 1

*_*
```
"""
NOTHING_TO_INSTALL = "Nothing to install, and no key. The first visit downloads about 40 MB."
INSTALL = "To install it, get the project's folder and run `python3 start.py` there."
SETTINGS = """project = html_title = "agentlab"
extensions = ["myst_nb"]
html_theme = "furo"
html_show_copyright = False
html_copy_source = False
html_static_path, html_css_files = ["static"], ["book.css"]
nb_execution_mode = "off"
"""
CSS = """.highlight pre { white-space: pre-wrap; } /* the page is narrower than the lessons' longest lines */
a.live { display: inline-block; margin-right: 8px; padding: 6px 14px; border-radius: 6px; font-weight: bold;
         text-decoration: none; color: white; background: #1c64d9; }
"""


def live_link(words: str, notebook: str) -> str:
    """Each lesson has a workspace of its own. Otherwise every lesson that was ever opened would start a Python."""
    return f'<a class="live" href="live/lab/index.html?workspace={notebook[:2]}&amp;path={notebook}">{words}</a>'


def write_page(lesson: Path, folder: Path, live: bool) -> None:
    notebook = nbformat.read(lesson, 4)
    note = browser.install_note(lesson.stem)
    if note:
        line = f"> {note} {INSTALL}"
        if live:
            line += f"\n\n{live_link('Open it in your browser, to read', lesson.name)}"
        notebook.cells.insert(1, nbformat.v4.new_markdown_cell(line))
    elif live:
        line = live_link("Run this lesson in your browser", lesson.name)
        notebook.cells.insert(1, nbformat.v4.new_markdown_cell(line))
    nbformat.write(notebook, folder / lesson.name)


def build_pages(site: Path, live: bool) -> int:
    start = f"To do the exercises, you need the workbook. {INSTALL}"
    if live:
        start = f"{live_link('Start lesson 00 in your browser', '00_start.ipynb')}\n\n{NOTHING_TO_INSTALL}"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for lesson in originals().glob("*.ipynb"):
            write_page(lesson, folder, live)
        shutil.copytree(originals() / "pictures", folder / "pictures")
        (folder / "index.md").write_text(INDEX.format(start=start), encoding="utf-8")
        (folder / "conf.py").write_text(SETTINGS, encoding="utf-8")
        (folder / "static").mkdir()
        (folder / "static/book.css").write_text(CSS, encoding="utf-8")
        status = build_main(["--quiet", "--fail-on-warning", "--builder", "html", scratch, str(folder / "_site")])
        if status == 0:
            shutil.copytree(folder / "_site", site, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".doctrees"))
    return status


def main(site: Path) -> int:
    print("Building the book. This takes a minute or two.", flush=True)
    live = True
    try:
        lite.build(site / "live")
    except wasm.Missing as missing:
        print(f"The book can be read, but not run: {missing}")
        live = False
    status = build_pages(site, live)
    if status == 0:
        print(f'To see it, run: python3 -m http.server --bind 127.0.0.1 --directory "{site}"')
    return status


if __name__ == "__main__":
    site = Path("site")
    if sys.argv[1:]:
        site = Path(sys.argv[1])
    sys.exit(main(site))
