"""Lesson 08's ten ordinary files, and a board that shows what an editor does to them."""

import json
from collections.abc import Callable
from pathlib import Path

from agentlab.agent.tools import ToolError
from agentlab.course.endless import Endless, line_limit
from agentlab.course.exercise import scratch
from agentlab.views import style

Editor = Callable[[Path, str, str], object]
RUSSIAN = "# Хлеб\nrye=4\n".encode("cp1251")
WIDE = "\ufeffrye=4\r\n".encode("utf-16-le")
CASES: dict[str, tuple[str, bytes, str, str, bytes | None]] = {  # None: the only right answer is to refuse
    "a tidy file": ("a.txt", b"rye=4\nbun=3\n", "rye=4", "rye=5", b"rye=5\nbun=3\n"),
    "spaces sent for a tab": ("Makefile", b"all:\n\tbake\n", "    bake", "    cool", None),
    "Windows line ends": ("a.ini", b"rye=4\r\nbun=3\r\n", "rye=4", "rye=5", b"rye=5\r\nbun=3\r\n"),
    "a Russian comment in cp1251": ("a.ini", RUSSIAN, "rye=4", "rye=5", RUSSIAN.replace(b"4", b"5")),
    "UTF-16, from PowerShell": ("a.txt", WIDE, "rye=4", "rye=5", WIDE.replace(b"4", b"5")),
    "two matches": ("a.txt", b"rye=4\nbun=4\n", "=4", "=5", None),
    "matches that overlap": ("a.txt", b"go\ngo\ngo\n", "go\ngo", "go\nend", None),
    "empty old_str": ("diary.txt", b"years of notes\n", "", "hello\n", None),
    "two lines, Windows ends": ("a.ini", b"a\r\nb\r\n", "a\nb", "a\nc\nb", b"a\r\nc\r\nb\r\n"),
    "a comma too many in JSON": ("a.json", b'{"a": 1, "b": 2}', '"b": 2', "", None),
}


def is_refusal(error: BaseException) -> bool:
    """A refusal is raised on purpose. These two kinds of ValueError come from a decoder that fell over."""
    if isinstance(error, UnicodeError | json.JSONDecodeError):
        return False
    return isinstance(error, ValueError | ToolError | FileExistsError)


def outcome(edit: Editor, name: str, before: bytes, old: str, new: str, wanted: bytes | None) -> tuple[str, str]:
    raised = None
    with scratch({name: before}) as folder:
        file = folder / name
        try:
            with line_limit(edit):
                edit(file, old, new)
        except (Exception, SystemExit, Endless) as error:
            raised = error
        if not file.is_file():
            return "wrecked", "the file is gone"
        after = file.read_bytes()

    if after not in (before, wanted):
        return "wrecked", f"{before!r}\n→ {after!r}"
    if raised and not is_refusal(raised):
        return "missed", f"crashed with {type(raised).__name__}, which is not a refusal"
    if after == wanted and raised:
        return "missed", "made the edit, but said that it had refused"
    if after == wanted:
        return "right", "changed only what was asked"
    if not raised:
        return "missed", "did nothing, and did not say so"
    if wanted is None:
        return "right", "refused, as it should be"
    return "missed", "refused a good edit"


def tile(title: str, verdict: str, detail: str) -> str:
    looks = {"right": ("✓", style.GREEN), "missed": ("–", style.AMBER), "wrecked": ("✗", style.RED)}
    mark, colour = looks[verdict]
    _, _, old, new, _ = CASES[title]
    detail_style = "font-size:12px;"
    if verdict == "wrecked":
        detail_style = style.MONO
    return style.box(
        colour,
        f"<b>{mark} {title}</b>",
        style.div(f"{style.SMALL}white-space:pre-wrap;", style.escape(f"asked: replace {old!r} with {new!r}")),
        style.div(detail_style, style.escape(detail)),
        style="width:230px;margin-right:6px;",
    )


def scoreboard(edit: Editor) -> style.Picture:
    """`edit(file, old, new)` changes the file, or raises ValueError or ToolError to refuse."""
    verdicts = []
    tiles = []
    lines = []
    for title, case in CASES.items():
        verdict, detail = outcome(edit, *case)
        verdicts.append(verdict)
        tiles.append(tile(title, verdict, detail))
        lines.append(f"{verdict:8} {title}: {' '.join(detail.splitlines())}")
    score = f"{verdicts.count('right')} of {len(CASES)} right, {verdicts.count('wrecked')} wrecked"
    board = style.frame(style.heading(score), style.div("display:flex;flex-wrap:wrap;", *tiles))
    return style.Picture(board, "\n".join([score, *lines]))
