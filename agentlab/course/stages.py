"""The hand-written agent as the first edition of the lessons imports it. Today's is in building/reference.py."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from anthropic import Anthropic

from agentlab.given import Tool, as_message, strings, text_of, user

__all__ = ["Tool", "as_message", "file_functions", "loop", "run_call", "simple_tools", "strings", "text_of", "user"]


def run_call(call: Any, tools: list[Tool]) -> dict[str, Any]:
    result = {"type": "tool_result", "tool_use_id": call.id}
    try:
        function = {tool.name: tool.function for tool in tools}[call.name]
        return {**result, "content": str(function(**call.input))}
    except Exception as error:
        return {**result, "content": f"{type(error).__name__}: {error}", "is_error": True}


def loop(client: Anthropic, model: str, tools: list[Tool], messages: list[Any]) -> str:
    specs = [tool.spec() for tool in tools]
    while True:
        reply = client.messages.create(model=model, max_tokens=8000, tools=specs, messages=messages)
        if reply.stop_reason not in ("end_turn", "tool_use"):
            return f"{text_of(reply)}[cut off: {reply.stop_reason}]"
        messages.append(as_message(reply))
        calls = [block for block in reply.content or [] if block.type == "tool_use"]
        if not calls:
            return text_of(reply)
        messages.append(user([run_call(call, tools) for call in calls]))


def file_functions(folder: Path) -> tuple[Callable[..., Any], ...]:
    """inside, read_file, list_files and edit_file, for one folder."""

    def inside(path: str) -> Path:
        place = (folder / path).resolve()
        if not place.is_relative_to(folder):
            raise PermissionError(f"{path} is outside the project.")
        return place

    def read_file(path: str) -> str:
        if not inside(path).is_file():
            raise FileNotFoundError(f"There is no file {path}.")
        return inside(path).read_text(encoding="utf-8", errors="replace")

    def list_files(path: str) -> str:
        names = [p.relative_to(folder).as_posix() for p in inside(path).rglob("*") if p.is_file()]
        return "\n".join(sorted(names)) or f"There are no files in {path}."

    def edit_file(path: str, old_str: str, new_str: str) -> str:
        text = read_file(path) if old_str else ""
        if old_str not in text:
            raise ValueError(f"old_str is not in {path}. Read the file again.")
        inside(path).write_text(text.replace(old_str, new_str), encoding="utf-8", newline="")
        return f"Wrote {path}."

    return inside, read_file, list_files, edit_file


def simple_tools(folder: Path) -> list[Tool]:
    """The three tools as lesson 05 leaves them."""
    _, read_file, list_files, edit_file = file_functions(folder)

    def make_tools() -> list[Tool]:
        where = "A path, relative to the project."
        path = strings(path=where)
        edit = strings(path=where, old_str="Exact text, or empty to create.", new_str="New text.")
        return [
            Tool("read_file", "Read a file. Use it to learn what a file says.", path, read_file),
            Tool("list_files", "List the files under a folder, such as '.'.", path, list_files),
            Tool("edit_file", "Replace text in a file, or create a file.", edit, edit_file),
        ]

    return make_tools()
