"""Replacing one piece of a text and nothing else, or saying exactly why that cannot be done."""

import re
from collections.abc import Iterator
from itertools import islice

from agentlab.agent.tools import ToolError
from agentlab.toolbox.line_ends import line_end, with_lf, with_line_ends
from agentlab.toolbox.near_miss import LOOKALIKES, difference, loosely, nearest, spell

__all__ = [
    "LOOKALIKES",
    "difference",
    "find_all",
    "line_end",
    "loosely",
    "nearest",
    "replace_once",
    "spell",
    "with_lf",
    "with_line_ends",
]

MAX_PLACES = 20  # how many places a refusal names


def replace_once(text: str, old: str, new: str) -> tuple[str, int]:
    """Return the changed text, and the number of the line on which the change starts."""
    # Look in the text as the model saw it, but change the real one.
    view = with_lf(text)
    old = old.replace("\r\n", "\n")
    start = find_only(view, old)
    first_line = view.count("\n", 0, start)  # counting from 0
    last_line = first_line + old.count("\n")

    every_end = re.finditer(line_end(text), text)
    ends = [match[0] for match in islice(every_end, last_line + 1)]
    # Each CRLF is one character in the view and two in the text.
    begin = start + ends[:first_line].count("\r\n")
    finish = start + len(old) + ends[:last_line].count("\r\n")

    if ends:
        ends.append(ends[-1])  # a last line with no end of its own borrows the one above
        old_lines = old.split("\n")
        new_lines = new.replace("\r\n", "\n").split("\n")
        new = with_line_ends(old_lines, new_lines, ends[first_line : last_line + 1])
    return text[:begin] + new + text[finish:], first_line + 1


def find_only(view: str, old: str) -> int:
    """Where `old` starts. No match, or several, is an error that tells the model how to do better."""
    places = list(islice(find_all(view, old), MAX_PLACES + 1))
    if not places:
        raise ToolError(f"old_str was not found. {nearest(view, old)}")
    if len(places) == 1:
        return places[0]

    count = f"{len(places)} times"
    if len(places) > MAX_PLACES:
        count = f"over {MAX_PLACES} times"
    lines = {view.count("\n", 0, at) + 1 for at in places[:MAX_PLACES]}
    where = ", ".join(str(line) for line in sorted(lines))
    raise ToolError(f"old_str occurs {count}, at line {where}. Include more of the text around the one you mean.")


def find_all(text: str, part: str) -> Iterator[int]:
    """Unlike str.count, this finds matches that overlap."""
    at = text.find(part)
    while at >= 0:
        yield at
        at = text.find(part, at + 1)
