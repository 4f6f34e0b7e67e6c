"""An MCP server's tools, for an Agent (lesson 11). The server gives three fields, and the function asks it to act."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from agentlab.agent.names import api_names
from agentlab.agent.tools import Tool, ToolError
from agentlab.messages import Json
from agentlab.toolbox.mcp_connection import Connection

if TYPE_CHECKING:
    from mcp.types import CallToolResult, ContentBlock


def mcp_tools(
    command: list[str],
    *,
    read_only: Sequence[str] = (),
    env: dict[str, str] | None = None,
    timeout: float = 20,
    call_timeout: float = 60,
) -> "Server":
    """Use as `with mcp_tools(command) as tools:`. Across a notebook's cells, use `.start()` and `.close()`.

    Every tool needs approval, except those that `read_only` names. What a server says of itself is not trusted.
    """
    if isinstance(read_only, str):
        read_only = [read_only]
    if not call_timeout > 0:
        raise ValueError(f"call_timeout must be more than 0 seconds, not {call_timeout}.")
    return Server(command, list(read_only), env or {}, timeout, call_timeout)


class Server:
    def __init__(
        self, command: list[str], read_only: list[str], env: dict[str, str], timeout: float, call_timeout: float
    ) -> None:
        self._command = command
        self._read_only = read_only
        self._env = env
        self._timeout = timeout
        self._call_timeout = call_timeout
        self._connection: Connection | None = None

    def start(self) -> list[Tool]:
        self.close()  # a cell may be run twice
        self._connection = Connection(self._command, self._env, self._timeout)
        try:
            return self._tools_of(self._connection)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def __enter__(self) -> list[Tool]:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _tools_of(self, connection: Connection) -> list[Tool]:
        listed = connection.open()
        names = api_names([entry["name"] for entry in listed])
        for name in self._read_only:
            if name not in names and name not in names.values():
                raise ValueError(f"read_only names {name!r}, but the server's tools are: {', '.join(names)}.")
        return [self._tool(connection, entry, names[entry["name"]]) for entry in listed]

    def _tool(self, connection: Connection, entry: Json, api_name: str) -> Tool:
        name = entry["name"]

        def call(**arguments: Any) -> str:
            result = connection.call(name, arguments, self._call_timeout)
            text = text_of(result)
            if result.is_error:
                raise ToolError(text or "The tool failed, and did not say why.")
            return text

        def preview(**arguments: Any) -> str:
            shown = json.dumps(arguments, indent=2, ensure_ascii=False)
            return f"Ask the MCP server to run {name} with {shown}"

        read_only = name in self._read_only or api_name in self._read_only
        return Tool(api_name, entry["description"], entry["inputSchema"], call, read_only, preview)


def text_of(result: "CallToolResult") -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(described(block) for block in result.content)


def described(block: "ContentBlock") -> str:
    """Text as it is, and a few words for anything else. Base64 would cost many tokens, and tell the model nothing."""
    from mcp.types import TextResourceContents

    if block.type == "text":
        return block.text
    if block.type == "resource_link":
        return f"[a link to {block.uri}]"
    if block.type == "resource":
        if isinstance(block.resource, TextResourceContents):
            return block.resource.text
        return f"[the binary file {block.resource.uri}, not shown]"
    return f"[{block.type} of type {block.mime_type}, not shown]"
