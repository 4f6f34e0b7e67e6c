"""Other agents have our tools under other names. With these, the stand-in's commands can call theirs."""

import shlex
from typing import Any

from agentlab.messages import Json
from agentlab.wire.scripts import Use

TOOLS = {
    "read_file": ("read", "view"),
    "list_files": ("list", "ls", "list_dir", "list_directory"),
    "edit_file": ("edit",),
    "search_files": ("grep",),
    "run_command": ("bash", "shell"),
    "delegate": ("task", "agent"),
}
ARGUMENTS = {
    "path": ("filePath", "file_path"),
    "old_str": ("oldString", "old_string", "oldText"),
    "new_str": ("newString", "new_string", "newText"),
    "text": ("pattern",),
    "task": ("prompt",),
}
FILLERS = {"description": "A scripted call", "subagent_type": "general"}  # for arguments that ours do not have


def namesake(name: str, tools: list[Json]) -> Json | None:
    """The offered tool that does the job of our tool of this name."""
    for tool in tools:
        if tool["name"].lower() in TOOLS.get(name, ()):
            return tool
    if name == "list_files":  # most agents leave that to their shell
        return namesake("run_command", tools)
    return None


def playable(tools: list[Json]) -> list[str]:
    """Those of our tools that have a namesake among these."""
    return [name for name in TOOLS if namesake(name, tools)]


def translated(use: Use, tools: list[Json]) -> Use:
    """The call as these tools would take it. One that needs no change, or has no namesake, stays as it is."""
    tool = namesake(use.name, tools)
    if tool is None or any(offered["name"] == use.name for offered in tools):
        return use
    arguments = use.input
    if use.name == "list_files" and tool["name"].lower() in TOOLS["run_command"]:
        arguments = {"command": f"ls {shlex.quote(arguments['path'])}"}
    return Use(tool["name"], fitted(arguments, tool.get("input_schema") or {}), use.remark)


def fitted(ours: Json, schema: Json) -> Json:
    properties = schema.get("properties") or {}
    theirs: Json = {}
    for name, value in ours.items():
        for spelling in (name, *ARGUMENTS.get(name, ())):
            if spelling in properties:
                theirs[spelling] = value
                break
    for name in schema.get("required") or []:
        if name not in theirs:
            theirs[name] = filler(name, properties.get(name), ours)
    return theirs


def filler(name: str, schema: Any, ours: Json) -> Any:
    """A value for a required argument that the script does not know. A strict schema takes null for "not given"."""
    if not isinstance(schema, dict):
        return None
    if name == "edits" and isinstance(schema.get("items"), dict):
        return [fitted(ours, schema["items"])]
    if schema.get("enum"):
        return schema["enum"][0]
    return FILLERS.get(name)
