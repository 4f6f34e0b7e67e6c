import json

from agentlab.course.exercise import Function, exercise, table
from agentlab.wire.scripts import Script

FILES = {"Makefile": "all:\n\tbake --hot\n", "prices.txt": "rye 4\nbun 3\n"}
SCRIPTS: list[Script] = []


def find_once(text: str, old: str) -> int:
    at = text.find(old)
    if not old or at < 0 or text.find(old, at + 1) >= 0:
        raise ValueError("old_str must occur exactly once.")
    return at


@exercise(
    find_once,
    'There are three things to refuse: no match, a second match, and an empty `old`. Try "aaa".count("aa").',
    "str.count misses matches that overlap. Look for a second with text.find(old, at + 1).",
)
def check_find_once(answer: Function) -> None:
    refused = [("a=4 b=4", "=4"), ("go go go", "go go"), ("notes", ""), ("notes", "x")]
    table(answer, ("a=4 b=3", "b=3", 4), ("a=4", "a", 0), *[(*pair, ValueError) for pair in refused])


def with_line_ends(part: str, text: str) -> str:
    part = part.replace("\r\n", "\n")
    return part.replace("\n", "\r\n") if "\r\n" in text else part


@exercise(
    with_line_ends,
    'If "\\r\\n" is in the file\'s text, each "\\n" in the part must become "\\r\\n".',
    'The part may have "\\r\\n" in it already. Turn those into "\\n" first.',
)
def check_with_line_ends(answer: Function) -> None:
    table(answer, ("a\nb", "x\r\n", "a\r\nb"), ("a\nb", "x\n", "a\nb"), ("a\r\nb", "x\r\n", "a\r\nb"))


def breaks_json(before: str, after: str) -> bool:
    def parses(text: str) -> bool:
        try:
            json.loads(text)
        except ValueError:
            return False
        return True

    return parses(before) and not parses(after)


@exercise(
    breaks_json,
    "json.loads raises ValueError for text that is not JSON. Wrap that in a small function.",
    "A file that was broken already must stay editable, or nobody could mend it.",
)
def check_breaks_json(answer: Function) -> None:
    table(answer, ("[1]", "[1,]", True), ("[1]", "[2]", False), ("[1,,]", "[1,]", False), ("[1]", "[]", False))


EXERCISES = [check_find_once, check_with_line_ends, check_breaks_json]
