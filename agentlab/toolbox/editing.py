"""edit_file: work out the new bytes, show them as a diff, and write them only if the file is still the same."""

import difflib
import json
import os
import re
import warnings
from dataclasses import dataclass
from pathlib import Path

from agentlab.agent.tools import Tool, ToolError, tool
from agentlab.events import common_prefix
from agentlab.toolbox.encoding import Encoding, detect
from agentlab.toolbox.matching import replace_once, with_lf
from agentlab.toolbox.reading import need_file
from agentlab.toolbox.workspace import MAX_BYTES, Workspace

NOTEBOOK_HINT = "A notebook is stored as JSON: read it with raw=true, and write quotes and line ends as JSON does."


@dataclass(frozen=True)
class Edit:
    file: Path
    before: bytes | None  # None: the file is new
    after: bytes
    encoding: Encoding
    line: int


def plan(workspace: Workspace, path: str, old: str, new: str) -> Edit:
    file = workspace.resolve(path, writing=True)
    before = current_bytes(workspace, file, path) if old or file.exists() else None
    encoding = detect(before or b"")
    try:
        text = encoding.decode(before or b"") if encoding else ""
    except UnicodeError:
        encoding = None
    if encoding is None or encoding.encode(text) != (before or b""):
        raise ToolError(f"{path} is binary or damaged, so it cannot be edited as text.")
    if text and not old:
        raise ToolError(f"{path} already has content. An empty old_str only creates a file: give the text to replace.")
    try:
        changed, line = replace_once(text, old, new) if old else (new, 1)
        new.encode(encoding.codec)
        check_structure(file.suffix.lower(), text, changed)
    except UnicodeEncodeError as error:
        stored = "an unknown 8-bit encoding" if encoding.codec == "ascii" else encoding.codec
        raise ToolError(f"{path} is stored in {stored}, which cannot hold {new[error.start]!a}.") from None
    except ToolError as error:
        raise ToolError(f"{error} {NOTEBOOK_HINT}" if file.suffix == ".ipynb" else str(error)) from None
    if "\ufffd" in new and "\ufffd" not in old:
        raise ToolError("new_str holds U+FFFD, the mark of a character that was lost. Write the character itself.")
    if (after := encoding.encode(changed)) == before:
        raise ToolError("That edit would change nothing. Line ends always stay as the file has them.")
    return Edit(file, before, after, encoding, line)


def current_bytes(workspace: Workspace, file: Path, path: str) -> bytes:
    status = need_file(workspace, file, path)
    if status.st_size > MAX_BYTES:
        raise ToolError(f"{path} has {status.st_size:,} bytes, and files over {MAX_BYTES:,} are not edited.")
    if not status.st_mode & 0o222 or not os.access(file, os.W_OK):
        raise ToolError(f"{path} is marked read-only.")
    if status.st_nlink > 1:
        raise ToolError(f"{path} has other hard links. A safe write would part it from them, so it is not edited.")
    return file.read_bytes()


def check_structure(suffix: str, before: str, after: str) -> None:
    """JSON that was valid must stay valid. A file that was broken already may be mended step by step."""
    notebook = suffix == ".ipynb"
    if not notebook and suffix not in (".json", ".geojson", ".webmanifest"):
        return
    for strictly in (True, False) if notebook else (False,):
        if ((notebook and not before) or not flaw(before, strictly)) and (problem := flaw(after, strictly)):
            raise ToolError(
                f"That edit would leave {'an invalid notebook' if strictly else 'invalid JSON'}: {problem}."
            )


def flaw(text: str, notebook: bool) -> str | None:
    def no_constant(name: str) -> None:
        raise ValueError(f"{name} is not JSON")

    try:
        value = json.loads(text, parse_constant=no_constant)
        if notebook:
            import nbformat  # slow to import, and rarely needed

            with warnings.catch_warnings(action="ignore"):
                nbformat.validate(value)
    except Exception as error:  # nbformat raises many kinds for a notebook of the wrong shape
        return str(error).split("\n")[0][:200] or type(error).__name__
    return None


def diff(name: str, before: str, after: str) -> str:
    """A unified diff. Lines far from the change are left out first, which keeps it quick on a large file."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", with_lf(text)) for text in (before, after))
    head = max(0, common_prefix(old, new) - 3)
    tail = max(0, common_prefix(old[head:][::-1], new[head:][::-1]) - 6)
    shown = []
    for line in difflib.unified_diff(old[head : len(old) - tail], new[head : len(new) - tail], name, name):
        if line.startswith("@@"):
            line = re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + head), line)
        shown.append(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n")
    return "".join(shown).removesuffix("\n")


def edit_tool(workspace: Workspace) -> Tool:
    shown: dict[tuple[str, str, str], Edit] = {}

    def preview(path: str, old_str: str, new_str: str) -> str:
        shown.clear()
        edit = shown[path, old_str, new_str] = plan(workspace, path, old_str, new_str)
        texts = (edit.encoding.decode(data) for data in (edit.before or b"", edit.after))
        return diff(workspace.name(edit.file), *texts) or f"Create {workspace.name(edit.file)}, empty."

    @tool(preview=preview)
    def edit_file(path: str, old_str: str, new_str: str) -> str:
        """Replace one exact piece of a text file, or create a file. Read a file before you edit it. The rest of
        the file, its line ends and its encoding stay as they are.

        Args:
            path: The file, relative to the workspace.
            old_str: The text to replace. It must occur exactly once. Leave it empty to create a new file.
            new_str: The text to put in its place.
        """
        edit = shown.pop((path, old_str, new_str), None) or plan(workspace, path, old_str, new_str)
        file = workspace.resolve(path, writing=True)
        if file != edit.file or (current_bytes(workspace, file, path) if file.exists() else None) != edit.before:
            raise ToolError(f"{path} changed while this edit waited, so nothing was written. Read it again.")
        try:
            workspace.write(file, edit.before, edit.after)
        except OSError as error:
            raise ToolError(f"{path} could not be written, and is as it was: {error.strerror or error}.") from None
        return f"Created {path}." if edit.before is None else f"Edited {path} at line {edit.line}."

    return edit_file
