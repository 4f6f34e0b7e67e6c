"""Line ends. The model always sees LF, and the file keeps whatever it had."""

import difflib


def line_end(text: str) -> str:
    """The pattern of a line end. A lone CR is one only in a file that has no LF at all."""
    if "\n" in text:
        return r"\r?\n"
    return r"\r"


def with_lf(text: str) -> str:
    """The text as the model sees it."""
    if "\n" in text:
        return text.replace("\r\n", "\n")
    return text.replace("\r", "\n")


def with_line_ends(old: list[str], new: list[str], ends: list[str]) -> str:
    """Join the new lines. Each ends as the old line that it keeps, replaces or follows did."""
    if len(set(ends)) == 1:
        return ends[0].join(new)
    chosen = []
    for _, old_start, old_stop, new_start, new_stop in difflib.SequenceMatcher(None, old, new).get_opcodes():
        for step in range(new_stop - new_start):
            partner = min(old_start + step, old_stop - 1)
            chosen.append(ends[max(0, partner)])
    chosen[-1] = ""  # the last line runs on into the rest of the file
    return "".join(line + end for line, end in zip(new, chosen, strict=True))
