import json

from agentlab.course.comparing import compare
from agentlab.course.exercise import Function, exercise
from agentlab.course.inputs import every, joined
from agentlab.wire.scripts import Script

FILES = {"Makefile": "all:\n\tbake --hot\n", "prices.txt": "rye 4\nbun 3\n"}
SCRIPTS: list[Script] = []


def find_once(text: str, old: str) -> int:
    if not old:
        raise ValueError("old_str is empty.")
    at = text.find(old)
    if at == -1:
        raise ValueError("old_str is not in the text.")
    if text.find(old, at + 1) != -1:
        raise ValueError("old_str is in more than one place.")
    return at


@exercise(
    find_once,
    'There are three things to refuse: no match, a second match, and an empty `old`. Try "aaa".count("aa").',
    "str.count misses matches that overlap. Look for a second with text.find(old, at + 1).",
)
def check_find_once(answer: Function) -> None:
    texts = [*joined("ab.", 4), "ababa", "A a", " a\nb", "a\na"]
    compare(answer, find_once, every(texts, ["", "a", ".", "aa", "ab", "aba"]))


def with_line_ends(part: str, text: str) -> str:
    part = part.replace("\r\n", "\n")
    if "\r\n" in text:
        return part.replace("\n", "\r\n")
    return part


@exercise(
    with_line_ends,
    'If "\\r\\n" is in the file\'s text, each "\\n" in the part must become "\\r\\n".',
    'The part may have "\\r\\n" in it already. Turn those into "\\n" first.',
)
def check_with_line_ends(answer: Function) -> None:
    # Each text has line ends of one kind. The exercise does not say what to do with none, or with both.
    texts = ["x\n", "x\r\n", "x\ny", "x\r\ny", "\n\nx\n", "\r\n\r\nx\r\n"]
    parts = ["", *joined(["a", " ", "\n", "\r\n"], 3), "a\nb\nc\nd"]
    compare(answer, with_line_ends, every(parts, texts))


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
    valid = ["[1]", "[]", "{}", "0", "null", "false", '""', '{"a": [1, 2]}', '"a,]"', " [1]\n"]
    invalid = ["", "[1,]", "[1", "[1 2]", "{'a': 1}", '{"a": 1,}', "{a}", "None", "[1] x"]
    compare(answer, breaks_json, every(valid + invalid, valid + invalid))


EXERCISES = [check_find_once, check_with_line_ends, check_breaks_json]
