"""A tool's three fields, from whichever shape somebody has them in."""

from typing import Any

from agentlab.agent.tools import Tool
from agentlab.messages import Json

PYTHON_TYPES = {
    "dict": "object",
    "float": "number",
    "tuple": "array",
    "list": "array",
    "int": "integer",
    "str": "string",
}
HOLD_A_SCHEMA = ("items", "additionalProperties", "anyOf", "oneOf", "allOf")


def spec(tool: Tool | Json) -> Json:
    """A Tool, or a tool in Anthropic's shape, MCP's or either of OpenAI's, in the shape that is sent."""
    if isinstance(tool, Tool):
        return tool.spec()
    if isinstance(tool, dict) and isinstance(tool.get("function"), dict):
        tool = tool["function"]  # OpenAI's Chat Completions wraps each tool
    if not isinstance(tool, dict) or not isinstance(tool.get("name"), str) or not tool["name"]:
        raise ValueError(f"A tool needs a name, and this has none: {str(tool)[:80]}")
    description = tool.get("description") or ""
    schema = tool.get("input_schema") or tool.get("inputSchema") or tool.get("parameters")
    schema = schema or {"type": "object", "properties": {}}
    if not isinstance(schema, dict) or not isinstance(description, str):
        raise ValueError(f"The tool {tool['name']} needs text as its description and an object as its schema.")
    return {"name": tool["name"], "description": description, "input_schema": with_json_types(schema)}


def with_json_types(schema: Any) -> Any:
    """Schemas that were written for Python say "dict" or "float", which the API refuses."""
    if isinstance(schema, list):
        return [with_json_types(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    mended = dict(schema)
    kind = schema.get("type")
    if kind == "any":
        del mended["type"]
    elif isinstance(kind, str):
        mended["type"] = PYTHON_TYPES.get(kind, kind)
    if isinstance(schema.get("properties"), dict):
        mended["properties"] = {name: with_json_types(part) for name, part in schema["properties"].items()}
    for keyword in HOLD_A_SCHEMA:
        if keyword in schema:
            mended[keyword] = with_json_types(schema[keyword])
    return mended
