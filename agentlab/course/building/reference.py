"""Our version of each stage. A lesson runs on these until the learner's own have passed."""

from functools import partial
from pathlib import Path
from typing import Any

from agentlab.given import Tool, as_message, calls_in, inside, strings, text_of, user


def say(client: Any, model: str, messages: list[Any], text: str) -> str:
    messages.append(user(text))
    reply = client.messages.create(model=model, max_tokens=2000, messages=messages)
    messages.append(as_message(reply))
    return text_of(reply)


def run_call(call: Any, tools: list[Tool]) -> dict[str, Any]:
    result = {"type": "tool_result", "tool_use_id": call.id}
    functions = {tool.name: tool.function for tool in tools}
    try:
        function = functions[call.name]
        result["content"] = str(function(**call.input))
    except Exception as error:
        result["content"] = f"{type(error).__name__}: {error}"
        result["is_error"] = True
    return result


def loop(client: Any, model: str, tools: list[Tool], messages: list[Any], system: str = "") -> str:
    specs = [tool.spec() for tool in tools]
    while True:
        reply = client.messages.create(model=model, max_tokens=2000, system=system, tools=specs, messages=messages)
        if reply.stop_reason not in ("end_turn", "tool_use"):
            return f"The reply was cut off: {reply.stop_reason}."
        messages.append(as_message(reply))
        calls = calls_in(reply)
        if not calls:
            return text_of(reply)
        results = [run_call(call, tools) for call in calls]
        messages.append(user(results))


def read_file(folder: Path, path: str) -> str:
    file = inside(folder, path)
    if not file.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    return file.read_text(encoding="utf-8")


def list_files(folder: Path, path: str) -> str:
    names = []
    for place in inside(folder, path).rglob("*"):
        if place.is_file():
            names.append(place.relative_to(folder).as_posix())
    if not names:
        return f"There are no files in {path}."
    return "\n".join(sorted(names))


def edit_file(folder: Path, path: str, old_str: str, new_str: str) -> str:
    file = inside(folder, path)
    if old_str == "":
        if file.exists():
            raise FileExistsError(f"{path} exists already. Give the text to replace.")
        text = new_str
    else:
        text = read_file(folder, path)
        if old_str not in text:
            raise ValueError(f"old_str is not in {path}. Read the file again.")
        if text.count(old_str) > 1:
            raise ValueError(f"old_str is in {path} more than once. Include more of the text around it.")
        text = text.replace(old_str, new_str)
    file.write_text(text, encoding="utf-8", newline="")
    return f"Wrote {path}."


def confirmed(tool: Tool, ask: Any) -> Tool:
    def function(**arguments: Any) -> Any:
        answer = ask(f"Allow {tool.name} {arguments}? [y/N] ")
        if answer.strip().lower() != "y":
            raise PermissionError("The user said no.")
        return tool.function(**arguments)

    return Tool(tool.name, tool.description, tool.input_schema, function)


def limited_loop(
    client: Any, model: str, tools: list[Tool], messages: list[Any], system: str = "", steps: int = 20
) -> str | None:
    specs = [tool.spec() for tool in tools]
    for _ in range(steps):
        reply = client.messages.create(model=model, max_tokens=2000, system=system, tools=specs, messages=messages)
        if reply.stop_reason not in ("end_turn", "tool_use"):
            return f"The reply was cut off: {reply.stop_reason}."
        messages.append(as_message(reply))
        calls = calls_in(reply)
        if not calls:
            return text_of(reply)
        results = [run_call(call, tools) for call in calls]
        messages.append(user(results))
    return None


def file_tools(folder: Path) -> list[Tool]:
    where = "A path, relative to the project."
    path = strings(path=where)
    edit = strings(path=where, old_str="Exact text, or empty to create.", new_str="New text.")
    return [
        Tool("read_file", "Read a file. Use it to learn what a file says.", path, partial(read_file, folder)),
        Tool("list_files", "List the files under a folder, such as '.'.", path, partial(list_files, folder)),
        Tool("edit_file", "Replace text in a file, or create a file.", edit, partial(edit_file, folder)),
    ]
