"""The look of every picture.

An untrusted notebook loses <style>, SVG and CSS variables, so pictures are nested <div>s with inline styles. Text
takes the page's own colour and backgrounds are translucent, which suits a light theme and a dark one alike.
"""

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

Colour = tuple[int, int, int]
BLUE = (59, 130, 246)
AMBER = (240, 150, 20)
TEAL = (20, 170, 150)
VIOLET = (150, 105, 240)
GREY = (128, 136, 150)
RED = (235, 75, 75)
GREEN = (45, 170, 85)
MONO = "font-family:Menlo,Consolas,monospace;font-size:12px;white-space:pre-wrap;overflow-wrap:anywhere;"
PROSE = "white-space:pre-wrap;overflow-wrap:anywhere;"
SMALL = "font-size:11px;opacity:0.75;"
ROW = "display:flex;align-items:center;"
UNSEEN = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Spell out the characters that could move a cursor, recolour a terminal or reverse a line."""
    return UNSEEN.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def escape(text: str) -> str:
    # Jupyter typesets whatever stands between two dollar signs, but not across the edge of an element.
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(visible(text)))


@cache
def tint(colour: Colour, alpha: float = 1) -> str:
    return f"rgba({colour[0]},{colour[1]},{colour[2]},{alpha:.2g})"


def div(style: str, *inner: str) -> str:
    return f'<div style="{style}">{"".join(inner)}</div>'


def chip(text: str, colour: Colour) -> str:
    style = f"background-color:{tint(colour, 0.22)};border-radius:9px;padding:1px 8px;font-size:11px;"
    return f'<span style="{style}">{escape(text)}</span>'


def box(colour: Colour, *inner: str, style: str = "") -> str:
    edge = f"border-left:3px solid {tint(colour)};background-color:{tint(colour, 0.08)};"
    return div(f"{edge}border-radius:6px;padding:6px 10px;margin-bottom:6px;line-height:1.45;{style}", *inner)


def frame(*inner: str) -> str:
    edge = f"border:1px solid {tint(GREY, 0.35)};border-radius:10px;"
    return div(f"{edge}padding:10px 14px;font-size:13px;line-height:1.45;max-width:1100px;", *inner)


def heading(text: str) -> str:
    return div(f"{SMALL}font-weight:bold;margin:8px 0 5px 0;", escape(text.upper()))


def details(summary: str, inner: str) -> str:
    return f'<details><summary style="{SMALL}cursor:pointer;">{escape(summary)}</summary>{inner}</details>'


def stack(parts: Iterable[tuple[float, Colour]], height: int = 16) -> str:
    """One horizontal bar. Each part is a share of the full width."""
    cells = []
    for share, colour in parts:
        if share > 0:
            cells.append(div(f"width:{share:.1%};background-color:{tint(colour)};"))
    return div(f"display:flex;height:{height}px;", *cells)


def bar_row(label: str, bar: str, value: str, left: int = 24, right: int = 54) -> str:
    return div(
        f"{ROW}margin:5px 0;font-size:12px;",
        div(f"width:{left}px;overflow-wrap:anywhere;", escape(label)),
        div("flex:1;", bar),
        div(f"width:{right}px;text-align:right;", escape(value)),
    )


@dataclass(frozen=True, repr=False)
class Picture:
    """An output that has a plain-text twin, for terminals, diffs and screen readers."""

    html: str
    text: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return visible(self.text)


def bar_chart(title: str, rows: Sequence[tuple[str, float, str]], widths: tuple[int, int] = (150, 110)) -> Picture:
    """Rows are (label, value, the value in words)."""
    top = max((value for _, value, _ in rows), default=0) or 1
    bars = [heading(title)]
    lines = [title]
    for label, value, said in rows:
        bars.append(bar_row(label, stack([(value / top, AMBER)]), said, *widths))
        blocks = "█" * round(24 * value / top)
        lines.append(f"{label:28} {blocks:24} {said}")
    return Picture("".join(bars), "\n".join(lines))


def table_row(cells: Sequence[str], look: str) -> str:
    drawn = [div("flex:1;padding:2px 8px 2px 0;", escape(cell)) for cell in cells]
    return div(f"display:flex;{look}", *drawn)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Picture:
    drawn = [table_row(header, "font-weight:bold;")]
    for row in rows:
        drawn.append(table_row(row, f"border-top:1px solid {tint(GREY, 0.25)};"))
    widths = []
    for column in zip(header, *rows, strict=True):
        widths.append(max(len(cell) for cell in column))
    lines = []
    for row in [header, *rows]:
        padded = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join(padded).rstrip())
    return Picture(div("font-size:12px;", *drawn), "\n".join(lines))


def columns(*pictures: Picture, first: int = 1) -> str:
    """The first picture is `first` times as wide as each of the others."""
    cells = []
    width = first
    for picture in pictures:
        cells.append(div(f"flex:{width};min-width:280px;margin-right:14px;", picture.html))
        width = 1
    return div("display:flex;flex-wrap:wrap;", *cells)


def side_by_side(*pictures: Picture, caption: str = "") -> Picture:
    page = frame(columns(*pictures), div(f"{SMALL}margin-top:6px;", escape(caption)))
    texts = [picture.text for picture in pictures]
    return Picture(page, "\n\n".join([*texts, caption]).rstrip())
