"""Replacing one piece of a text and nothing else, or saying exactly why that cannot be done."""

import difflib
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

from agentlab.agent.tools import ToolError

LOOKALIKES = str.maketrans("‘’“”–—−", "''\"\"---", "\u200b\u200c\u200d\u2060\ufeff\u00ad")


def line_end(text: str) -> str:
    """The pattern of a line end. A lone CR is one only in a file that has no LF at all."""
    return r"\r?\n" if "\n" in text else r"\r"


def with_lf(text: str) -> str:
    """The text as the model sees it."""
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")


def find_all(text: str, part: str) -> Iterator[int]:
    """Unlike str.count, this finds matches that overlap."""
    at = text.find(part)
    while at >= 0:
        yield at
        at = text.find(part, at + 1)


def replace_once(text: str, old: str, new: str) -> tuple[str, int]:
    """Return the changed text, and the number of the line on which the change starts."""
    view, old = with_lf(text), old.replace("\r\n", "\n")
    found = list(islice(find_all(view, old), 21))
    lines = [view.count("\n", 0, at) + 1 for at in found]
    if not found:
        raise ToolError(f"old_str was not found. {nearest(view, old)}")
    if len(found) > 1:
        count = f"{len(found)} times" if len(found) <= 20 else "over 20 times"
        where = ", ".join(map(str, dict.fromkeys(lines[:20])))
        raise ToolError(f"old_str occurs {count}, at line {where}. Include more of the text around the one you mean.")
    start = found[0]
    last = lines[0] - 1 + old.count("\n")
    ends = [match[0] for match in islice(re.finditer(line_end(text), text), last + 1)]
    # Each CRLF is one character in the view and two in the text.
    begin = start + ends[: lines[0] - 1].count("\r\n")
    finish = start + len(old) + ends[:last].count("\r\n")
    if ends:
        own = (ends + ends[-1:])[lines[0] - 1 : last + 1]
        new = with_line_ends(old.split("\n"), new.replace("\r\n", "\n").split("\n"), own)
    return text[:begin] + new + text[finish:], lines[0]


def with_line_ends(old: list[str], new: list[str], ends: list[str]) -> str:
    """Join the new lines. Each ends as the old line that it keeps, replaces or follows did."""
    if len(set(ends)) == 1:
        return ends[0].join(new)
    chosen = []
    for _, i1, i2, j1, j2 in difflib.SequenceMatcher(None, old, new).get_opcodes():
        chosen += [ends[max(0, min(i1 + j, i2 - 1))] for j in range(j2 - j1)]
    return "".join(line + end for line, end in zip(new, [*chosen[:-1], ""], strict=True))


def loosely(line: str) -> str:
    return "".join(unicodedata.normalize("NFKC", line).translate(LOOKALIKES).casefold().split())


def nearest(view: str, old: str) -> str:
    """Show the passage that was probably meant. It is only shown: editing it would be a guess."""
    lines, wanted = view.split("\n", 50_000)[:50_000], old.strip("\n").split("\n")
    offset, anchor = max(enumerate(map(loosely, wanted)), key=lambda pair: len(pair[1]))
    loose = [loosely(line[:2000]) for line in lines]
    hits = [i for i, line in enumerate(loose) if anchor and anchor in line]
    if not hits:
        close = difflib.get_close_matches(anchor[:200], {line[:200] for line in loose[:10_000]}, 1, 0.5)
        hits = [i for i, line in enumerate(loose) if close and line[:200] == close[0]]
    if not hits:
        return "Nothing in the file is like it. Read the file again."
    starts = [max(0, hit - offset) for hit in hits[:50]]
    start = max(starts, key=lambda s: sum(a == loosely(b) for a, b in zip(loose[s:], wanted, strict=False)))
    passage = lines[start : start + len(wanted)]
    advice = f"The nearest text is at line {start + 1}:\n" + "\n".join(passage)[:1500]
    for number, (theirs, yours) in enumerate(zip(passage, wanted, strict=False), start + 1):
        partial = (number == start + 1 and theirs.endswith(yours)) or (yours is wanted[-1] and theirs.startswith(yours))
        if not partial:
            return f"{advice}\nOn line {number}, {difference(theirs[:500], yours[:500])}."
    return f"{advice}\nThe lines or line ends around it differ from yours."


def difference(theirs: str, yours: str) -> str:
    edits = [op for op in difflib.SequenceMatcher(None, theirs, yours, False).get_opcodes() if op[0] != "equal"]
    edits = [op for op in edits if op[0] != "delete" or not theirs[op[1] : op[2]].strip(" \t").isprintable()] or edits
    said = [f"the file has {spell(theirs[a:b])} where you sent {spell(yours[c:d])}" for _, a, b, c, d in edits[:3]]
    return "; ".join(said) or "they differ further along"


def spell(text: str) -> str:
    """Name the characters that cannot be told apart by eye."""
    if not text:
        return "nothing"
    if set(text) in ({" "}, {"\t"}):
        return f"{len(text)} {'space' if text[0] == ' ' else 'tab'}{'s' * (len(text) > 1)}"
    odd = [f"U+{ord(c):04X} {unicodedata.name(c, '')}".strip() for c in dict.fromkeys(text) if not " " <= c <= "~"]
    return repr(text[:60]) + (f" ({', '.join(odd[:4])})" if odd else "")
