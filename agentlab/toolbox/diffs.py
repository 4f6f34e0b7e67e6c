"""The diff that a person sees before approving an edit."""

import difflib
import re

from agentlab.toolbox.line_ends import with_lf
from agentlab.trace import common_prefix

CONTEXT = 3  # unchanged lines on each side of a change


def diff(name: str, before: str, after: str) -> str:
    """A unified diff. Lines far from the change are left out first, which keeps it quick on a large file."""
    old = lines_of(before)
    new = lines_of(after)
    head = max(0, common_prefix(old, new) - CONTEXT)
    old = old[head:]
    new = new[head:]
    # Twice the margin here, because among repeated lines the common end can reach back into the head's margin.
    tail = max(0, common_prefix(old[::-1], new[::-1]) - 2 * CONTEXT)
    old = old[: len(old) - tail]
    new = new[: len(new) - tail]

    shown = []
    for line in difflib.unified_diff(old, new, name, name, n=CONTEXT):
        if line.startswith("@@"):
            # Count the lines that were left out back in.
            line = re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + head), line)
        if not line.endswith("\n"):
            line += "\n\\ No newline at end of file\n"
        shown.append(line)
    return "".join(shown).removesuffix("\n")


def lines_of(text: str) -> list[str]:
    """Each line with its end. str.splitlines would also break at a form feed, and so miscount."""
    return re.findall(r"[^\n]*\n|[^\n]+", with_lf(text))
