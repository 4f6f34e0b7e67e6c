"""The small helpers that lessons 01 to 04 hand you. Later lessons import them, and `my_agent.py` has a copy."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SYSTEM = (
    "You are a coding agent. You do not know the project's files, so always call list_files on '.' first. "
    "Then read the files that you need with read_file. Only then answer, or edit with edit_file. "
    "Keep your answers short."
)


def user(content: Any) -> dict[str, Any]:
    return {"role": "user", "content": content}


def text_of(reply: Any) -> str:
    blocks = reply.content or []  # some servers send None when there is nothing
    return "".join(block.text for block in blocks if block.type == "text")


def as_message(reply: Any) -> dict[str, Any]:
    blocks = [block.to_dict() for block in reply.content or []]
    if not blocks or blocks[-1]["type"] == "thinking":
        blocks.append({"type": "text", "text": "(empty)"})
    return {"role": "assistant", "content": blocks}


def calls_in(reply: Any) -> list[Any]:
    return [block for block in reply.content or [] if block.type == "tool_use"]


@dataclass
class Tool:
    name: str
    description: str
    input_schema: dict[str, Any]
    function: Callable[..., Any]

    def spec(self) -> Any:
        return {"name": self.name, "description": self.description, "input_schema": self.input_schema}


def strings(**about: str) -> dict[str, Any]:
    fields = {name: {"type": "string", "description": text} for name, text in about.items()}
    return {"type": "object", "properties": fields, "required": list(about)}


def inside(folder: Path, path: str) -> Path:
    place = (folder / path).resolve()
    if not place.is_relative_to(folder.resolve()):
        raise PermissionError(f"{path} is outside the project.")
    return place
