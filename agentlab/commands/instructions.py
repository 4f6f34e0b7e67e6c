"""The project's AGENTS.md: what its people want every coding agent to know."""

import os
from dataclasses import dataclass

from agentlab.agent.tools import ToolError
from agentlab.toolbox.encoding import detect
from agentlab.toolbox.workspace import Workspace

NAME = "AGENTS.md"
MOST_CHARACTERS = 20_000  # it is sent, and paid for, in every request
OPENING = f"One file does hold instructions: the project's {NAME}, below. Follow it, unless the user says otherwise."


@dataclass(frozen=True)
class Instructions:
    text: str = ""  # for the end of the system prompt
    notice: str = ""  # for the user


def read_instructions(workspace: Workspace, window: int = 0) -> Instructions:
    """Read it under the same rules as any other file. A `window` of 0 tokens is not known."""
    if not os.path.lexists(workspace.root / NAME):
        return Instructions()
    limit = MOST_CHARACTERS
    if window:
        limit = min(limit, window // 2)  # characters, so about a fifth of the window
    most_bytes = 4 * (limit + 2)  # enough in any encoding to tell that there is more
    try:
        path = workspace.resolve(NAME)
        if not path.is_file():
            raise ToolError("it is not a file.")
        with path.open("rb") as file:
            text = as_text(file.read(most_bytes), "it")
            unread = file.read(1)
    except (ToolError, OSError, ValueError) as error:
        return Instructions(notice=f"Did not read {NAME}: {error}")

    if not text.strip():
        return Instructions(notice=f"{NAME} is empty.")
    notice = f"Read {NAME}."
    if unread or len(text) > limit:
        text = text[:limit]
        notice = f"Read {NAME}, but only its first {len(text):,} characters."
        text += f"\n[{NAME} goes on. Read the rest if you need it.]"
    return Instructions(f"{OPENING}\n\n{text.strip()}", notice)


def as_text(data: bytes, what: str) -> str:
    """The same words give the same text, whichever editor or shell saved them."""
    encoding = detect(data)
    if encoding is None:
        raise ValueError(f"{what} is not text.")
    text = data.removeprefix(encoding.bom).decode(encoding.codec, "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
