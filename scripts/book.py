"""Build the saved lessons into a static site with Sphinx. Usage: start.py book [FOLDER]"""

import shutil
import sys
import tempfile
from pathlib import Path

from sphinx.cmd.build import build_main

from agentlab.commands.workbook import originals

INDEX = """# agentlab

Rebuild a coding agent, and see every request that it sends. These pages are the lessons as they run with no key:
on recordings of a small real model, and on a scripted stand-in, which is not a model. Each panel says which.
To run them yourself and do the exercises, open the workbook in JupyterLab.

```{toctree}
:glob:
:maxdepth: 1

*_*
```
"""
SETTINGS = """project = html_title = "agentlab"
extensions = ["myst_nb"]
html_theme = "furo"
html_show_copyright = False
html_static_path, html_css_files = ["static"], ["book.css"]
nb_execution_mode = "off"
"""
CSS = ".highlight pre { white-space: pre-wrap; }"  # the page is narrower than the lessons' longest lines


def main(site: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        for notebook in originals().glob("*.ipynb"):
            shutil.copy(notebook, folder)
        shutil.copytree(originals() / "pictures", Path(folder, "pictures"))
        Path(folder, "index.md").write_text(INDEX, encoding="utf-8")
        Path(folder, "conf.py").write_text(SETTINGS, encoding="utf-8")
        Path(folder, "static").mkdir()
        Path(folder, "static/book.css").write_text(CSS, encoding="utf-8")
        status = build_main(["--quiet", "--fail-on-warning", "--builder", "html", folder, f"{folder}/_site"])
        if not status:
            shutil.copytree(f"{folder}/_site", site, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".doctrees"))
            print(f"Open {site / 'index.html'}")
    return status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else "site")))
