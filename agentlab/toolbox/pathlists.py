"""Lists of gitignore patterns, and which paths they cover. Every path here is relative to the workspace."""

import functools
import re
from collections.abc import Iterable

from pathspec import PathSpec


def as_lines(lines: Iterable[str]) -> list[str]:
    """One pattern given alone is a list of one, not a list of its letters."""
    if isinstance(lines, str):
        return [lines]
    return list(lines)


def patterns(lines: Iterable[str]) -> PathSpec:  # type: ignore[type-arg]
    return PathSpec.from_lines("gitignore", as_lines(lines))


@functools.lru_cache(maxsize=1000)
def glob_to_regex(glob: str) -> re.Pattern[str]:
    """An expression whose `fullmatch` accepts the paths that a pattern names, and nothing below them."""
    # pathspec takes short cuts for a final `*` or `**` that only suit a partial match. `?*` means the same as `*`.
    parts = glob.split("/")
    if parts[-1] == "**":
        parts.append("?*")
    elif parts[-1] == "*":
        parts[-1] = "?*"
    (pattern,) = patterns("/" + "/".join(parts)).patterns
    return re.compile(pattern.regex.pattern, re.DOTALL)  # a name can hold a line end


def steps_to(name: str, folder: bool) -> list[tuple[str, bool]]:
    """Each folder on the way to a path, then the path itself, as (name, whether it is a folder)."""
    steps = []
    so_far = ""
    for part in name.split("/"):
        if part not in ("", "."):
            steps.append((so_far + part, True))
            so_far += part + "/"
    if steps and not folder:
        steps[-1] = (so_far.removesuffix("/"), False)
    return steps


class Rule:
    """One line of a list."""

    def __init__(self, line: str) -> None:
        self.negated = line.startswith("!")
        self.folders_only = line.endswith("/")
        glob = line.removeprefix("!").removesuffix("/")
        if "/" not in glob:
            glob = "**/" + glob  # a bare name counts at any depth
        glob = glob.removeprefix("/")
        self.parts = glob.split("/")
        self.regex = glob_to_regex(glob)

    def names(self, name: str, folder: bool) -> bool:
        """Whether it matches this very path."""
        if self.folders_only and not folder:
            return False
        return self.regex.fullmatch(name) is not None

    def reaches(self, steps: list[tuple[str, bool]]) -> bool:
        """Whether it matches a path, or a folder above it."""
        return any(self.names(name, folder) for name, folder in steps)

    def names_all_inside(self, folder: str) -> bool:
        """Whether it matches every entry of a folder, as `docs/*` does for `docs`."""
        if self.parts[-1] not in ("*", "**"):
            return False
        any_entry = f"{folder}/x".removeprefix("/")
        return self.names(any_entry, folder=False)

    def may_name_inside(self, folder: str) -> bool:
        """False only if it can match nothing below a folder."""
        if not folder:
            return True
        names = folder.split("/")
        for depth, part in enumerate(self.parts):
            if part == "**" or depth == len(names):
                return True
            if part != part.rstrip():
                continue  # alone, it would lose its last space, so give it the benefit of the doubt
            if not glob_to_regex(part).fullmatch(names[depth]):
                return False
        return False


def parse(lines: Iterable[str]) -> list[Rule]:
    """The rules of a list, last first, because a later line overrules an earlier one."""
    rules = []
    for line in as_lines(lines):
        patterns(line)  # a bad pattern raises here, in the words that the user wrote
        if not line.endswith("\\ "):
            line = line.rstrip()
        if line in ("/", "!/"):
            line += "**"  # the whole workspace
        if line and not line.startswith("#"):
            rules.append(Rule(line))
    return rules[::-1]


class ClosedList:
    """Covers what git would ignore. So `!` cannot reopen a path inside a folder that is closed."""

    def __init__(self, lines: Iterable[str]) -> None:
        # Lower case, because .ENV is .env on macOS and Windows.
        self.rules = parse([line.lower() for line in as_lines(lines)])

    def covers(self, name: str, folder: bool) -> bool:
        for step, is_folder in steps_to(name.lower(), folder):
            if self._closes(step, is_folder):
                return True
        if folder:
            # `secrets/**` hides the folder's name as well, where `secrets/*` leaves it to be seen.
            rule = self.rule_for_all_inside(name)
            return rule is not None and rule.parts[-1] == "**"
        return False

    def _closes(self, name: str, folder: bool) -> bool:
        for rule in self.rules:
            if rule.names(name, folder):
                return not rule.negated
        return False

    def rule_for_all_inside(self, folder: str) -> Rule | None:
        """The rule that closes every entry of a folder, if there is one and no later rule makes an exception."""
        folder = folder.lower()
        for rule in self.rules:
            if not rule.negated and rule.names_all_inside(folder):
                return rule
            if rule.negated and rule.may_name_inside(folder):
                return None
        return None


class AllowList:
    """The last line that matches a path, or a folder above it, decides.

    Git would not let `!frozen.py` take a file back out of `/src/`. Here that would open what was meant to be shut.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        self.rules = parse(lines)

    def covers(self, name: str, folder: bool) -> bool:
        steps = steps_to(name, folder)
        for rule in self.rules:
            if rule.reaches(steps) or (folder and rule.names_all_inside(name)):
                return not rule.negated
        return False

    def may_cover_inside(self, folder: str) -> bool:
        """False only if nothing below a folder is on the list."""
        steps = steps_to(folder, folder=True)
        for rule in self.rules:
            if rule.reaches(steps) or rule.names_all_inside(folder):
                return not rule.negated
            if not rule.negated and rule.may_name_inside(folder):
                return True
        return False
