"""The workspace's three lists, with git itself as the judge."""

import itertools
import os
import random
import shutil
import subprocess

import pytest

from agentlab import ToolError, Workspace, file_tools
from agentlab.course.exercise import fill
from tests.conftest import need

FOLDERS = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/c/", "b/a/b/", "c.d/", "a/c.d/", "a b/"]
FILES = ["".join(pair) for pair in itertools.product(FOLDERS, ["k", "m.py", "n.md", ".hid"])]
GLOBS = [
    *(
        "*",
        "**",
        "/*",
        "/**",
        "*/",
        "/*/",
        "**/",
        "*/*",
        "**/*",
        "*/*/",
        "/*/*/*",
        "*/**",
        "*.py",
        "/*.py",
        "*.d",
        ".*",
    ),
    *("a", "a/", "/a", "/a/", "a/*", "/a/*", "a/*/", "a/**", "a/**/", "a/**/*", "a/*/*", "a/*/k", "a/**/k", "a/*.py"),
    *("b", "b/", "a/b", "a/b/", "a/b/*", "**/b", "**/b/*", "**/b/**", "**/a/b", "*/b/", "a/b/k", "k", "k/", "/k"),
    *("?", "[ab]/*", "[!a]/*", "a*/*", "a/?", "a b/*", "a/* ", "m.*", "a/**/c.d/*", "a/**/**"),
]


def lists(negations, count=250):
    chance = random.Random(0)
    for glob in GLOBS:
        yield [glob]
    for _ in range(count):
        first, *rest = chance.sample(GLOBS, chance.randint(2, 4))
        yield [first, *(chance.choice(negations) + glob for glob in rest)]


@pytest.fixture
def git_ignores(tmp_path):
    need(shutil.which("git"), "git")
    fill(tmp_path, dict.fromkeys(FILES, ""))
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    git = ["git", "-c", f"core.excludesFile={tmp_path / 'none'}"]
    subprocess.run([*git, "init", "-q"], cwd=tmp_path, env=env, check=True)

    def ask(lines):
        (tmp_path / ".gitignore").write_bytes("\n".join(lines).encode())
        command = [*git, "check-ignore", "-z", "--stdin"]
        done = subprocess.run(command, input="\0".join(FILES).encode(), cwd=tmp_path, env=env, capture_output=True)
        assert done.returncode in (0, 1), done.stderr
        return set(done.stdout.decode().split("\0")) - {""}

    return ask


def usable(workspace, writing=False):
    return {name for name in FILES if not workspace.refusal(name, writing)}


def test_closed_is_what_git_would_ignore(tmp_path, git_ignores):
    for lines in lists(["", "!", "!"]):
        assert usable(Workspace(tmp_path, closed=lines)) == set(FILES) - git_ignores(lines), lines


def test_an_allow_list_opens_what_git_would_match(tmp_path, git_ignores):
    for lines in lists([""], count=50):
        matched = git_ignores(lines)
        assert usable(Workspace(tmp_path, read=lines)) == matched, lines
        assert usable(Workspace(tmp_path, write=lines), writing=True) == matched, lines


def test_in_an_allow_list_each_line_adds_or_takes_away_all_that_git_matches_for_it(tmp_path, git_ignores):
    matched = {glob: git_ignores([glob]) for glob in GLOBS}
    for lines in lists(["", "!"]):
        expected = set()
        for line in lines:
            if line.startswith("!"):
                expected -= matched[line[1:]]
            else:
                expected |= matched[line]
        assert usable(Workspace(tmp_path, read=lines)) == expected, lines


@pytest.mark.parametrize("kind", ["read", "closed"])
def test_no_folder_with_a_readable_file_is_written_off(tmp_path, kind):
    for lines in lists(["", "!"]):
        workspace = Workspace(tmp_path, **{kind: lines})
        readable = usable(workspace)
        for folder in FOLDERS:
            if any(name.startswith(folder) for name in readable):
                assert workspace.may_read_inside(folder), (lines, folder)
                assert not workspace.refusal(folder, folder=True), (lines, folder)


@pytest.mark.parametrize(
    "given",
    [
        {"read": []},
        {"read": ["/src/", "/README.md", "docs/**/*.md", "/*.py"]},
        {"read": ["/deps/other/"]},
        {"read": ["*", "!deps/"]},
        {"read": ["*.py", "!/deps/lib/*"]},
        {"closed": ["deps"]},
        {"closed": ["DEPS/lib/*", "!/src/a"]},
    ],
)
def test_a_folder_with_nothing_to_read_is_known_without_a_walk(tmp_path, given):
    assert not Workspace(tmp_path, **given).may_read_inside("deps/lib")


def test_the_tools_keep_to_the_lists_at_every_depth(folder):
    fill(folder, {"secrets/prod/key": "x", "docs/a/b/page": "x", "src/docs/page": "x"})
    read, listing, edit = file_tools(Workspace(folder, write=["/docs/*"], closed=["secrets/*"]))
    with pytest.raises(ToolError, match="closed"):
        read("secrets/prod/key")
    with pytest.raises(ToolError, match="may change"):
        edit("src/docs/page", "x", "y")
    assert edit("docs/a/b/page", "x", "y") == "Edited docs/a/b/page at line 1."
    assert listing("secrets") == "(nothing here)"


def test_a_line_end_in_a_name_opens_nothing(folder):
    assert Workspace(folder).refusal("a\nb/.env") == "is closed to this agent"
