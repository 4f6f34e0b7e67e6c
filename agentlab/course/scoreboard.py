"""Lesson 08's ten ordinary files, and a board that shows what an editor does to them."""

from collections.abc import Callable
from pathlib import Path

from agentlab.course.exercise import scratch
from agentlab.views import style

Editor = Callable[[Path, str, str], object]
RUSSIAN, WIDE = "# Хлеб\nrye=4\n".encode("cp1251"), "\ufeffrye=4\r\n".encode("utf-16-le")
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


def outcome(edit: Editor, name: str, before: bytes, old: str, new: str, wanted: bytes | None) -> tuple[str, str]:
    with scratch({name: before}) as folder:
        try:
            edit(folder / name, old, new)
            refused = False
        except Exception:
            refused = True
        after = (folder / name).read_bytes()
    if after == before:
        if wanted is None and refused:
            return "right", "refused, as it should be"
        return "missed", "refused a good edit" if refused else "did nothing, and did not say so"
    return ("right", "changed only what was asked") if after == wanted else ("wrecked", f"{before!r}\n→ {after!r}")


def scoreboard(edit: Editor) -> style.Picture:
    """`edit(file, old, new)` changes the file, or raises to refuse."""
    results = {title: outcome(edit, *case) for title, case in CASES.items()}
    looks = {"right": ("✓", style.GREEN), "missed": ("–", style.AMBER), "wrecked": ("✗", style.RED)}
    tiles = [
        style.box(
            looks[verdict][1],
            f"<b>{looks[verdict][0]} {title}</b>",
            style.div(
                f"{style.SMALL}white-space:pre-wrap;",
                style.escape("asked: replace {!r} with {!r}".format(*CASES[title][2:4])),
            ),
            style.div(style.MONO if verdict == "wrecked" else "font-size:12px;", style.escape(detail)),
            style="width:230px;margin-right:6px;",
        )
        for title, (verdict, detail) in results.items()
    ]
    verdicts = [verdict for verdict, _ in results.values()]
    score = f"{verdicts.count('right')} of {len(CASES)} right, {verdicts.count('wrecked')} wrecked"
    lines = [f"{verdict:8} {title}: {' '.join(detail.splitlines())}" for title, (verdict, detail) in results.items()]
    board = style.frame(style.heading(score), style.div("display:flex;flex-wrap:wrap;", *tiles))
    return style.Picture(board, "\n".join([score, *lines]))
