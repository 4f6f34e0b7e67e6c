"""edit_file: work out the new bytes, show them as a diff, and write them only if the file is still the same."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agentlab.agent.tools import Tool, ToolError, tool
from agentlab.toolbox.diffs import diff
from agentlab.toolbox.encoding import Encoding, detect
from agentlab.toolbox.matching import replace_once
from agentlab.toolbox.reading import need_file
from agentlab.toolbox.structure import check_structure, flaw
from agentlab.toolbox.workspace import MAX_BYTES, Workspace

__all__ = ["Edit", "check_structure", "current_bytes", "diff", "edit_tool", "flaw", "plan"]

NOTEBOOK_HINT = "A notebook is stored as JSON: read it with raw=true, and write quotes and line ends as JSON does."


@dataclass(frozen=True)
class Edit:
    file: Path
    before: bytes | None  # None: the file is new
    after: bytes
    encoding: Encoding
    line: int


def plan(workspace: Workspace, path: str, old: str, new: str) -> Edit:
    """Work out an edit, with every check, but write nothing."""
    file = workspace.resolve(path, writing=True)
    before = None
    if old or file.exists():
        before = current_bytes(workspace, file, path)
    text, encoding = decode_exactly(before or b"", path)
    if text and not old:
        raise ToolError(f"{path} already has content. An empty old_str only creates a file: give the text to replace.")

    try:
        changed, line = apply(text, old, new)
        new.encode(encoding.codec)  # only to learn whether it can be done
        check_structure(file.suffix.lower(), text, changed)
    except UnicodeEncodeError as error:
        stored = encoding.codec
        if stored == "ascii":
            stored = "an unknown 8-bit encoding"
        raise ToolError(f"{path} is stored in {stored}, which cannot hold {new[error.start]!a}.") from None
    except ToolError as error:
        if file.suffix == ".ipynb":
            raise ToolError(f"{error} {NOTEBOOK_HINT}") from None
        raise

    if "\ufffd" in new and "\ufffd" not in old:
        raise ToolError("new_str holds U+FFFD, the mark of a character that was lost. Write the character itself.")
    after = encoding.encode(changed)
    if after == before:
        raise ToolError("That edit would change nothing. Line ends always stay as the file has them.")
    return Edit(file, before, after, encoding, line)


def apply(text: str, old: str, new: str) -> tuple[str, int]:
    """The changed text, and the line on which the change starts."""
    if not old:
        return new, 1  # a new file
    return replace_once(text, old, new)


def decode_exactly(data: bytes, path: str) -> tuple[str, Encoding]:
    """The text must turn back into the very same bytes, or an edit would change parts that nobody asked it to."""
    encoding = detect(data)
    if encoding is not None:
        with suppress(UnicodeError):
            text = encoding.decode(data)
            if encoding.encode(text) == data:
                return text, encoding
    raise ToolError(f"{path} is binary or damaged, so it cannot be edited as text.")


def carry_out(workspace: Workspace, path: str, edit: Edit) -> None:
    """Write a planned edit. Approval can take minutes, so look at the file again first."""
    file = workspace.resolve(path, writing=True)
    now = None
    if file.exists():
        now = current_bytes(workspace, file, path)
    if file != edit.file or now != edit.before:
        raise ToolError(f"{path} changed while this edit waited, so nothing was written. Read it again.")
    try:
        workspace.write(file, edit.before, edit.after)
    except OSError as error:
        raise ToolError(f"{path} could not be written, and is as it was: {error.strerror or error}.") from None


def current_bytes(workspace: Workspace, file: Path, path: str) -> bytes:
    """The bytes of a file that may be edited."""
    status = need_file(workspace, file, path)
    if status.st_size > MAX_BYTES:
        raise ToolError(f"{path} has {status.st_size:,} bytes, and files over {MAX_BYTES:,} are not edited.")
    # os.access alone would not do: it tells root that every file can be written.
    write_bits = status.st_mode & 0o222
    if not write_bits or not os.access(file, os.W_OK):
        raise ToolError(f"{path} is marked read-only.")
    if status.st_nlink > 1:
        raise ToolError(f"{path} has other hard links. A safe write would part it from them, so it is not edited.")
    return file.read_bytes()


def edit_tool(workspace: Workspace) -> Tool:
    # The edit last previewed, by its arguments, so that what is written is exactly what was approved.
    shown: dict[tuple[str, str, str], Edit] = {}

    def preview(path: str, old_str: str, new_str: str) -> str:
        shown.clear()
        edit = plan(workspace, path, old_str, new_str)
        shown[path, old_str, new_str] = edit
        name = workspace.name(edit.file)
        before = edit.encoding.decode(edit.before or b"")
        after = edit.encoding.decode(edit.after)
        return diff(name, before, after) or f"Create {name}, empty."

    @tool(preview=preview)
    def edit_file(path: str, old_str: str, new_str: str) -> str:
        """Replace one exact piece of a text file, or create a file. Read a file before you edit it. The rest of
        the file, its line ends and its encoding stay as they are.

        Args:
            path: The file, relative to the workspace.
            old_str: The text to replace. It must occur exactly once. Leave it empty to create a new file.
            new_str: The text to put in its place.
        """
        edit = shown.pop((path, old_str, new_str), None)
        if edit is None:
            edit = plan(workspace, path, old_str, new_str)
        carry_out(workspace, path, edit)
        if edit.before is None:
            return f"Created {path}."
        return f"Edited {path} at line {edit.line}."

    return edit_file
