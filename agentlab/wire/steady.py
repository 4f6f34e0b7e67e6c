"""What differs between two runs of one lesson, and must not change a scripted count or spoil a replay."""

import re

TIMING = re.compile(r" in \d+\.\d+s\b")
PRACTICE_FOLDER = re.compile(r"[/\\]practice[/\\]+\d\d_\w+")
SHELL = re.compile(r' The shell is [^"]{1,100}\.(?=")')  # the end of run_command's description, in JSON
WORD = re.compile(r"""[^\s"']+""")
PATH_START = re.compile(r"(?:\b[A-Z]:)?[/\\]")


def steady(text: str) -> str:
    """Blank test timings, the name of the shell, and where the practice folder is."""
    text = SHELL.sub("", text)
    text = TIMING.sub(" in 0.00s", text)
    if PRACTICE_FOLDER.search(text):
        text = WORD.sub(lambda word: without_place(word[0]), text)
    return text


def without_place(word: str) -> str:
    """Two searches that each read a word once. One pattern for both would go back over it at every slash."""
    folder = PRACTICE_FOLDER.search(word)
    start = PATH_START.search(word)
    if folder and start:
        return f"{word[: start.start()]}<practice>{word[folder.end() :]}"
    return word
