"""What a lesson says and does differently when it runs in a browser tab, under JupyterLite."""

import sys
from pathlib import Path

from agentlab.settings import SetupError

LAST_LESSON = "09"  # the later ones start programs, or load a model
DRIVE = Path("/drive")  # where JupyterLite shows Python the files of its file browser

KEPT = (
    "Your work is kept in this browser's storage, and nowhere else. Save the notebook with Ctrl+S before you leave. "
    "A private window forgets it all, and so does clearing the site's data. To keep a file, right-click it in the "
    "file browser and choose Download."
)
NO_DRIVE = (
    "Python cannot reach the browser's storage here, so your stages would be lost. That happens on a plain http:// "
    "address other than localhost, in some private windows, and after a forced reload. Reload the page, or open it "
    "over https://."
)
NEEDS_INSTALL = (
    "This lesson can be read here, but to run it you need the installed workbook: it starts other programs, or loads "
    "a model. Get the project, and run `python3 start.py`."
)
NO_FORM = "In the browser, the stand-in and the recordings answer, and you need no key. A live model needs an install."
DOWNLOAD = "To take my_agent.py with you, right-click it in the file browser on the left, and choose Download."


def is_here() -> bool:
    return sys.platform == "emscripten"


def runs_there(stem: str) -> bool:
    return stem[:2] <= LAST_LESSON


def check_lesson(stem: str) -> None:
    if not is_here():
        return
    if not runs_there(stem):
        raise SetupError(NEEDS_INSTALL)
    if not Path.cwd().is_relative_to(DRIVE):
        raise SetupError(NO_DRIVE)
