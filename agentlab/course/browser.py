"""What a lesson says and does differently when it runs in a browser tab, under JupyterLite."""

import base64
import sys
from pathlib import Path

from agentlab.course.exercise import notice
from agentlab.settings import SetupError
from agentlab.views import style

DRIVE = Path("/drive")  # where JupyterLite shows Python the files of its file browser
NEEDS_INSTALL = {
    "10_descriptions": "it loads an embedding model",
    "11_tool_zoo": "it starts an MCP server, and loads an embedding model",
    "12_feedback": "it starts pytest and ruff",
    "13_boundaries": "it starts commands, with and without a sandbox",
    "15_capstone": "it starts pytest, and works on a project of your own",
    "16_other_agents": "it watches other programs on your computer",
}

KEPT = (
    "Your notebooks and stages are saved as you go, in this browser's storage and nowhere else. A private window "
    "forgets them, and so does clearing the site's data. To keep a file, right-click its name and choose Download."
)
HALF_KEPT = (
    "Your notebooks are saved in this browser's storage, but Python cannot reach it from this page. So a stage that "
    "you pass serves only in its own lesson, and lesson 06 answers its own question. For the full edition, open the "
    "site over https:// or on localhost. If you did, reload the page."
)
NO_FORM = "The stand-in and the recordings answer here, and you need no key. A live model needs the installed workbook."
TO_RUN_IT = "A browser has no terminal. To run it, install the workbook, and put the file in agentlab-lessons."


def is_here() -> bool:
    return sys.platform == "emscripten"


def is_cut_off() -> bool:
    """Files and `input()` both go through a service worker, which a browser allows only on a secure page."""
    return is_here() and not Path.cwd().is_relative_to(DRIVE)


def install_note(stem: str) -> str:
    """Why a lesson does not run in a browser, or an empty string if it does."""
    if stem not in NEEDS_INSTALL:
        return ""
    return f"To run this lesson you need the installed workbook, since {NEEDS_INSTALL[stem]}."


def check_lesson(stem: str) -> None:
    if is_here() and install_note(stem):
        raise SetupError(install_note(stem))


def where_work_is_kept() -> style.Picture:
    if is_cut_off():
        return notice("In your browser", HALF_KEPT)
    return notice("In your browser", KEPT)


def download(name: str, text: str) -> style.Picture:
    """The link holds the file itself, so it needs no server."""
    address = "data:application/octet-stream;base64," + base64.b64encode(text.encode("utf-8")).decode("ascii")
    link = f'<a href="{address}" download="{name}"><b>Download {name}</b></a>'
    html = style.box(style.GREY, f"{link}. {TO_RUN_IT}", style="font-size:13px;")
    return style.Picture(html, f"In your browser. Download {name}. {TO_RUN_IT}")
