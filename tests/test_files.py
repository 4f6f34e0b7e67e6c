import errno
import json
import os
import re
import sys
import tempfile
from pathlib import Path

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab import ToolError, Workspace, file_tools, search_tool
from agentlab.course.exercise import fill
from agentlab.toolbox.workspace import MAX_BYTES
from tests.conftest import SHARED, need
from tests.helpers import EDIT, run, scripted


def edited(folder, before, old, new, name="f.txt"):
    (folder / name).write_bytes(before)
    try:
        file_tools(Workspace(folder))[2](name, old, new)
    except ToolError as error:
        assert (folder / name).read_bytes() == before
        return str(error)
    return (folder / name).read_bytes()


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\r\nb\r\nc", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\nc"),
        (b"a\r\nb\r\n", "a\r\nb", "x\r\ny", b"x\r\ny\r\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\nc\r\n", "\nb", "", b"a\r\nc\r\n"),
        (b"a\nb\n", "a", "x\r\ny", b"x\ny\nb\n"),
        (b"a\rb\r", "a\nb", "a\nx\nb", b"a\rx\rb\r"),
        (b"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nB\nc\nD", b"a\r\nB\nc\r\nD\n"),
        (b"a\r\nb\nc\r\n", "a\nb\nc\n", "b\nc\n", b"b\nc\r\n"),
        (b"a\r\nb\nc\r\n", "b", "b\nx", b"a\r\nb\nx\nc\r\n"),
        (b"1%\r2%\x0c\nb\xe2\x80\xa8\n", "b", "c", b"1%\r2%\x0c\nc\xe2\x80\xa8\n"),
        (b"\xef\xbb\xbf", "", "a", b"\xef\xbb\xbfa"),
        (b"caf\xc3\xa9 \xff x", "caf\xe9", "th\xe9", b"th\xc3\xa9 \xff x"),
        (b"# coding: latin-1\na\n", "a\n", "\xe9\n", b"# coding: latin-1\n\xe9\n"),
        (b"a", "a", r"\1 \g<0> $&", rb"\1 \g<0> $&"),
        ("a=1\n".encode("utf-16-le"), "1", "2", "a=2\n".encode("utf-16-le")),
    ],
)
def test_only_the_bytes_asked_for_change(folder, before, old, new, after):
    assert edited(folder, before, old, new) == after


@pytest.mark.parametrize(
    ("before", "old", "new", "said"),
    [
        (b"x\ny\nx\n", "x", "z", "2 times, at line 1, 3"),
        (b"aaa", "aa", "b", "2 times"),
        (b"a\r\nb a\nb", "a\nb", "c", "2 times"),
        (b" \n", "", "x", "already has content"),
        (b"a", "a", "a", "change nothing"),
        (b"if x:\n\tgo()\n", "if x:\n    go()", "y", "line 2, the file has 1 tab where you sent 4 spaces"),
        (b"a = 1  \nb = 2\n", "a = 1\nb = 2", "y", "2 spaces where you sent nothing"),
        ("say it’s here".encode(), "it's here", "y", "RIGHT SINGLE QUOTATION MARK"),
        ("a\u00a0b".encode(), "a b", "y", "NO-BREAK SPACE"),
        ("pass\u200bword".encode(), "password", "y", "ZERO WIDTH SPACE"),
        ("cafe\u0301".encode(), "caf\u00e9", "y", "COMBINING ACUTE"),
        (b"x\nlimit = 45\n", "limit = 30", "y", "line 2:\nlimit = 45"),
        (b"cr\xe8me x", "x", "\u20ac", "latin-1, which cannot hold"),
        ("# 日本語のコメント\nx".encode("shift_jis"), "x", "é", "unknown 8-bit"),
        (b"x", "x", "\udc80", "cannot hold"),
        (b"\x89PNG\0\0\0\rx", "x", "y", "binary"),
    ],
)
def test_a_refusal_says_how_to_succeed(folder, before, old, new, said):
    assert said in edited(folder, before, old, new)


def test_json_and_notebooks_stay_valid(folder):
    assert "invalid JSON" in edited(folder, b'{"a": 1}', "1", "1,", "f.json")
    assert "invalid JSON" in edited(folder, b'\xef\xbb\xbf{"a": 1}', "1", "NaN", "f.json")
    assert edited(folder, b"[1,,]", ",,", ",", "f.json") == b"[1,]"
    notebook = nbformat.writes(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("f(x)")])).encode()
    assert "raw=true" in edited(folder, notebook, "f(x)", 'f("x")', "f.ipynb")
    assert "invalid notebook" in edited(folder, notebook, '"source"', '"sauce"', "f.ipynb")
    assert edited(folder, notebook, "f(x)", "g(x)", "f.ipynb") == notebook.replace(b"f(x)", b"g(x)")


ENCODINGS = [
    ("utf-8", b"", "é 😀"),
    ("utf-8", b"\xef\xbb\xbf", "é"),
    ("utf-16-le", b"\xff\xfe", "Хлеб"),
    ("utf-16-be", b"\xfe\xff", "😀"),
    ("cp1251", b"", "Хлеб и соль"),
    ("latin-1", b"", "crème"),
]
TEXT = st.text("ab \t\n", max_size=8)


@settings(max_examples=400)
@given(st.sampled_from(ENCODINGS), st.sampled_from(["\n", "\r\n"]), TEXT, TEXT, TEXT, TEXT, st.booleans())
def test_an_edit_gives_exactly_the_intended_bytes_or_an_untouched_file(encoding, end, head, old, tail, new, accent):
    codec, bom, word = encoding
    head, new = f"{word}\n{head}", new + f" {word} " * accent
    text = head + old + tail
    places = sum(text.startswith(old, i) for i in range(len(text)))
    with tempfile.TemporaryDirectory() as folder:
        result = edited(Path(folder), bom + text.replace("\n", end).encode(codec), old, new)
        assert os.listdir(folder) == ["f.txt"]
    if old and places == 1 and old != new:
        assert result == bom + (head + new + tail).replace("\n", end).encode(codec)
    else:
        assert isinstance(result, str)


@given(st.lists(st.sampled_from(["\n", "\r\n"]), min_size=3, max_size=8), st.data())
def test_mixed_line_ends_stay_on_their_own_lines(ends, data):
    lines = [f"line {i}" for i in range(len(ends))]
    changed = [line.upper() if i == 0 or data.draw(st.booleans()) else line for i, line in enumerate(lines)]
    before, after = ("".join(map(str.__add__, version, ends)).encode() for version in (lines, changed))
    with tempfile.TemporaryDirectory() as folder:
        assert edited(Path(folder), before, "\n".join(lines), "\n".join(changed)) == after


def test_modes_and_links_survive(folder, tools, posix):
    (folder / "a.txt").chmod(0o751)
    (folder / "link").symlink_to("a.txt")
    tools[2]("link", "one", "1")
    assert (folder / "link").is_symlink() and (folder / "a.txt").stat().st_mode & 0o777 == 0o751
    os.link(folder / "a.txt", folder / "twin")
    with pytest.raises(ToolError, match="hard links"):
        tools[2]("a.txt", "two", "2")
    (folder / "twin").unlink()
    (folder / "a.txt").chmod(0o444)
    with pytest.raises(ToolError, match="read-only"):
        tools[2]("a.txt", "two", "2")
    os.mkfifo(folder / "pipe")
    with pytest.raises(ToolError, match="pipe"):
        tools[0]("pipe")


@pytest.mark.parametrize("member", [True, False])
def test_an_edit_keeps_the_group_or_is_refused(folder, posix, monkeypatch, member):
    groups = [4321] if os.geteuid() == 0 else set(os.getgroups()) - {(folder / "a.txt").stat().st_gid}
    if not groups:
        pytest.skip("this user is in only one group")
    group = min(groups)
    chown = os.chown
    chown(folder / "a.txt", -1, group)

    def as_a_colleague(path, user, group):
        if user != -1 or not member:
            raise PermissionError(errno.EPERM, "Operation not permitted")
        chown(path, user, group)

    monkeypatch.setattr(os, "chown", as_a_colleague)
    result = edited(folder, b"old", "old", "new", "a.txt")
    if member:
        assert result == b"new"
    else:
        assert f"is as it was: it belongs to group {group}" in result
    assert (folder / "a.txt").stat().st_gid == group and os.listdir(folder) == ["a.txt"]


def test_a_miss_names_the_line_that_differs_not_one_that_is_right(folder):
    assert "On line 3, the file has '3' where you sent '4'" in edited(
        folder, b"a = 1\nb = 2\nc = 3\n", "a = 1\nb = 2\nc = 4", "x"
    )


def test_a_full_disk_leaves_the_old_file_whole(folder, tools, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ToolError, match="No space left"):
        tools[2]("a.txt", "one", "1")
    assert os.listdir(folder) == ["a.txt"] and (folder / "a.txt").read_bytes() == b"one\ntwo\n"


def test_a_kill_in_mid_write_leaves_the_old_file_whole(folder):
    code = "import os; from agentlab import *; os.fsync = lambda _: os._exit(9); "
    assert (
        run([sys.executable, "-c", code + "file_tools(Workspace('.'))[2]('a.txt', 'one', '1')"], cwd=folder).returncode
        == 9
    )
    assert (folder / "a.txt").read_bytes() == b"one\ntwo\n"


def test_a_file_that_changed_during_approval_is_not_overwritten(folder, tools):
    agent, _ = scripted(tools, approve=lambda call: bool((folder / "a.txt").write_bytes(b"one\nmine\n")))
    assert "changed while" in agent.run(EDIT).text and (folder / "a.txt").read_bytes() == b"one\nmine\n"


def test_undo_goes_back_edit_by_edit_but_never_over_newer_work(folder):
    workspace = Workspace(folder)
    edit = file_tools(workspace)[2]
    edit("a.txt", "one", "1")
    edit("new/b.txt", "", "b")
    assert "Removed" in workspace.undo() and not (folder / "new/b.txt").exists()
    assert "Undid" in workspace.undo() and (folder / "a.txt").read_bytes() == b"one\ntwo\n"
    edit("a.txt", "one", "1")
    (folder / "a.txt").write_bytes(b"mine")
    assert "has changed" in workspace.undo() and (folder / "a.txt").read_bytes() == b"mine"


def test_the_diff_of_a_long_file_has_true_line_numbers(folder, tools):
    (folder / "a.txt").write_text("".join(f"{n}\n" for n in range(1, 1001)), encoding="utf-8")
    assert "@@ -497,7 +497,7 @@\n 497\n 498\n 499\n-500\n+x\n 501" in tools[2].preview("a.txt", "500", "x")


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("text", ["ж" * 100_001, "a line\n" * 20_000], ids=["one line", "many"])
def test_pages_add_up_to_the_whole_file(folder, tools, text, large, monkeypatch):
    monkeypatch.setattr("agentlab.toolbox.reading.MAX_BYTES", 70_000 if large else MAX_BYTES)
    (folder / "a.txt").write_bytes(b"#" + text.encode())
    pages, offset = [], 0
    while offset is not None:
        page, *rest = re.split(r"\n\[Cut .*offset=(\d+)\.\]$", tools[0]("a.txt", offset))
        pages.append(page)
        offset = int(rest[0]) if rest else None
    assert "".join(pages) == "#" + text and max(map(len, pages)) <= 40_003


def test_reading(folder, tools):
    cell = {"cell_type": "code", "source": ["f(\n", '"x")'], "outputs": [{"data": {"image/png": "A" * 9000}}]}
    fill(
        folder,
        {
            "n.ipynb": json.dumps({"cells": [cell]}),
            "p.png": b"\x89PNG\0\0\0\r",
            "empty": "",
            "r": "Хлеб".encode("cp1251"),
        },
    )
    read = tools[0]
    assert read("n.ipynb") == '[cell 1: code]\nf(\n"x")\n[output: image/png]'
    assert read("p.png") == "p.png is a binary file (image/png, 8 bytes)."
    assert (read("r"), read("empty"), read("a.txt", line=2), read("a.txt", -3)) == (
        "Хлеб",
        "(empty is empty)",
        "two\n",
        "wo\n",
    )
    with pytest.raises(ToolError, match=r"Did you mean a\.txt"):
        read("a.text")
    assert "not edited" in edited(folder, b"x" * (MAX_BYTES + 1), "x", "y")


def test_listings_honour_gitignore_and_skip_dependencies(folder, tools):
    names = [
        "x.log",
        "keep.log",
        "build/o",
        "src/y.log",
        "src/z.tmp",
        "src/m.py",
        "node_modules/p/i.js",
        ".git/HEAD",
        ".env",
    ]
    fill(
        folder, {**dict.fromkeys(names, ""), ".gitignore": "*.log\n!keep.log\n/build/\n!\n", "src/.gitignore": "*.tmp"}
    )
    expected = [".gitignore", "a.txt", "keep.log", "node_modules/ (skipped)", "src/", "src/.gitignore", "src/m.py"]
    assert tools[1]().split("\n") == expected
    assert (tools[1]("src").split("\n"), tools[1]("build")) == (expected[-2:], "build/o")


def test_a_cut_listing_says_so_and_one_big_folder_hides_no_other(folder, tools):
    fill(folder, {**{f"data/{n}": "" for n in range(600)}, "src/deep/m.py": ""})
    assert "src/deep/m.py" in tools[1]() and "cut: list this folder" in tools[1]()
    assert tools[1]("data").endswith("for more.]")


def test_search(folder):
    fill(folder, {".env": "two", "b/c.txt": "x\r\nTwo.*".encode("utf-16"), "many": "z\n" * 200})
    search = search_tool(Workspace(folder))
    assert search("two") == "a.txt:2: two\nb/c.txt:2: Two.*"
    assert search(".*") == search("Two") == "b/c.txt:2: Two.*" and "Cut short" in search("z")


def test_nothing_outside_or_closed_is_reached(folder, tools, posix):
    fill(folder, {"../ws-old/s": "secret", ".env": "secret", "sub/.ENV.local": "secret", ".git/config": "secret"})
    for name, target in {"out": "../ws-old", "file": "../ws-old/s", "alias": ".env", "loop": "loop"}.items():
        (folder / name).symlink_to(target)
    paths = ["../ws-old/s", str(folder.parent / "ws-old/s"), "out/s", "out/new", "file", "alias", "loop", "a\0"]
    for path in [*paths, ".env", "sub/.ENV.local", "sub/../.git/config", ".git/hooks/new"]:
        for attempt in [(tools[0],), (tools[1],), (tools[2], "secret", "x"), (tools[2], "", "x")]:
            with pytest.raises(ToolError):
                attempt[0](path, *attempt[1:])
    assert "No line" in search_tool(Workspace(folder))("secret") and "out/s" not in tools[1]()


def test_allow_lists(folder):
    fill(folder, {"src/m.py": "x", "src/n.md": "x"})
    read, listing, edit = file_tools(Workspace(folder, read=["src/"], write=["*.py"]))
    assert listing() == "src/\nsrc/m.py\nsrc/n.md" and "Edited" in edit("src/m.py", "x", "y")
    with pytest.raises(ToolError, match="may read"):
        read("a.txt")
    with pytest.raises(ToolError, match="may change"):
        edit("src/n.md", "x", "y")


def test_the_cases_from_public_bug_reports():
    need((SHARED / "file-cases").is_dir(), "the file cases in ../shared")
    done = run([sys.executable, "-B", SHARED / "file-cases/run.py"])
    assert done.returncode == 0, done.stdout + done.stderr
