"""When old_str is not in the file: find what was probably meant, and say how it differs."""

import difflib
import unicodedata

# Curly quotes and long dashes become plain ones, and characters with no width go.
LOOKALIKES = str.maketrans("‘’“”–—−", "''\"\"---", "\u200b\u200c\u200d\u2060\ufeff\u00ad")
MAX_LINES = 50_000  # this and the slices below keep a miss in a huge file quick


def loosely(line: str) -> str:
    """A line without the things that are easy to copy wrongly: case, spaces and look-alike characters."""
    plain = unicodedata.normalize("NFKC", line).translate(LOOKALIKES)
    return "".join(plain.casefold().split())


def nearest(view: str, old: str) -> str:
    """Show the passage that was probably meant. It is only shown: editing it would be a guess."""
    lines = view.split("\n", MAX_LINES)[:MAX_LINES]
    wanted = old.strip("\n").split("\n")
    start = likeliest_start(lines, wanted)
    if start is None:
        return "Nothing in the file is like it. Read the file again."

    passage = lines[start : start + len(wanted)]
    advice = f"The nearest text is at line {start + 1}:\n" + "\n".join(passage)[:1500]
    for index, (theirs, yours) in enumerate(zip(passage, wanted, strict=False)):
        # old_str may begin and end in the middle of a line.
        if index == 0 and theirs.endswith(yours):
            continue
        if index == len(wanted) - 1 and theirs.startswith(yours):
            continue
        if theirs != yours:
            return f"{advice}\nOn line {start + index + 1}, {difference(theirs[:500], yours[:500])}."
    return f"{advice}\nThe lines or line ends around it differ from yours."


def likeliest_start(lines: list[str], wanted: list[str]) -> int | None:
    """The index of the line at which the file is most like the wanted lines."""
    loose_lines = [loosely(line[:2000]) for line in lines]
    loose_wanted = [loosely(line) for line in wanted]
    anchor = max(loose_wanted, key=len)  # the longest line is the least likely to match by chance
    lines_above = loose_wanted.index(anchor)
    starts = [max(0, hit - lines_above) for hit in lines_like(anchor, loose_lines)[:50]]

    def agreement(start: int) -> int:
        pairs = zip(loose_lines[start:], loose_wanted, strict=False)
        return sum(theirs == yours for theirs, yours in pairs)

    return max(starts, key=agreement, default=None)


def lines_like(anchor: str, lines: list[str]) -> list[int]:
    """The lines that hold the anchor or, failing that, come closest to it."""
    hits = [index for index, line in enumerate(lines) if anchor and anchor in line]
    if hits:
        return hits
    candidates = {line[:200] for line in lines[:10_000]}
    close = difflib.get_close_matches(anchor[:200], candidates, n=1, cutoff=0.5)
    return [index for index, line in enumerate(lines) if line[:200] in close]


def difference(theirs: str, yours: str) -> str:
    """The first few ways in which two lines differ, in words."""
    every = []
    telling = []
    matcher = difflib.SequenceMatcher(None, theirs, yours, autojunk=False)
    for kind, their_start, their_stop, your_start, your_stop in matcher.get_opcodes():
        if kind == "equal":
            continue
        in_file = theirs[their_start:their_stop]
        sent = yours[your_start:your_stop]
        sentence = f"the file has {spell(in_file)} where you sent {spell(sent)}"
        every.append(sentence)
        # Visible text that was merely left out is probably just the rest of the line.
        if sent or not in_file.strip(" \t").isprintable():
            telling.append(sentence)
    chosen = telling or every
    return "; ".join(chosen[:3]) or "they differ further along"


def spell(text: str) -> str:
    """Name the characters that cannot be told apart by eye."""
    if not text:
        return "nothing"
    for blank, word in ((" ", "space"), ("\t", "tab")):
        if text == blank:
            return f"1 {word}"
        if set(text) == {blank}:
            return f"{len(text)} {word}s"
    names = []
    for character in dict.fromkeys(text):
        if not " " <= character <= "~":
            names.append(f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip())
    if names:
        return f"{text[:60]!r} ({', '.join(names[:4])})"
    return repr(text[:60])
