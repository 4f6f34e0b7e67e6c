"""One MCP server, reached through the official SDK.

The SDK is async, and a notebook's event loop is busy. So a connection has a thread and a loop of its own.
The SDK is also slow to import, and is imported only where it is used.
"""

import asyncio
import atexit
import logging
import shutil
import threading
import time
from concurrent import futures
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pydantic

from agentlab import background
from agentlab.agent.tools import ToolError, on_one_line
from agentlab.background import TICK
from agentlab.messages import Json
from agentlab.toolbox.mcp_process import ServerProcess

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult

MAX_PAGES = 1000

# With no handler, the SDK's log would put a traceback on the screen beside each of our own messages.
logging.getLogger("mcp").addHandler(logging.NullHandler())
logging.getLogger("client").addHandler(logging.NullHandler())


class Connection:
    """Open it once, call its tools, and close it, even if it failed to open."""

    def __init__(self, command: list[str], env: dict[str, str], timeout: float) -> None:
        if isinstance(command, str) or not command:
            raise ValueError('Give the server\'s command as a list, such as ["python", "server.py"].')
        if not timeout > 0:
            raise ValueError(f"The timeout must be more than 0 seconds, not {timeout}.")
        self._command = [str(part) for part in command]
        self._env = env
        self._timeout = timeout
        self._process = ServerProcess()
        self._thread: threading.Thread | None = None
        self._listed: futures.Future[list[Json]] = futures.Future()
        self._closing = threading.Event()
        self._client: Client | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        atexit.register(self.close)

    def open(self) -> list[Json]:
        """Start the server, and list all its tools."""
        import mcp  # noqa: F401 (now, so that our own slow import is not counted against the server)

        program = self._command[0]
        if not shutil.which(program, path=self._env.get("PATH")):
            raise ValueError(f"The MCP server could not start: {program!r} is not a program that can be run.")
        self._thread = background.start(self._work)
        if not self._wait(self._listed, self._timeout):
            problem = f"did not list its tools within {self._timeout:g} s. If it is only slow, raise the timeout"
            raise ValueError(self._complaint(problem))
        error = self._listed.exception()
        if error:
            raise ValueError(self._complaint(what_went_wrong(error)))
        return self._listed.result()

    def _is_running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def call(self, name: str, arguments: Json, timeout: float) -> "CallToolResult":
        if self._closing.is_set() or not self._client or not self._loop or not self._is_running():
            raise ToolError("The MCP server is no longer running.")
        answer = asyncio.run_coroutine_threadsafe(self._client.call_tool(name, arguments), self._loop)
        try:
            if not self._wait(answer, timeout):
                raise ToolError(f"The MCP server did not answer within {timeout:g} s. The call may still take effect.")
        finally:
            answer.cancel()  # after a timeout or Ctrl-C, this tells the server to stop
        error = answer.exception()
        if error:
            # Standard error is left out: this goes to the model, and a server's log may hold secrets.
            raise ToolError(f"The MCP server {what_went_wrong(error)}.")
        return answer.result()

    def close(self) -> None:
        if self._closing.is_set():
            return
        try:
            self._process.note_family()
            self._closing.set()
            if not self._client:
                self._process.kill()  # it never worked, so it has nothing to save
            if self._thread and self._thread.is_alive():
                self._thread.join(10)  # the SDK asks the server to stop, and insists after 2 s
        finally:
            self._closing.set()
            self._process.kill()
            self._process.tidy_up()
            atexit.unregister(self.close)

    def _wait(self, future: futures.Future[Any], timeout: float) -> bool:
        """Whether it finished in time. The waits are short, since Windows hears Ctrl-C only between them."""
        deadline = time.monotonic() + timeout
        while not future.done() and time.monotonic() < deadline:
            futures.wait([future], TICK)
            self._process.note_family()
        return future.done()

    def _complaint(self, problem: str) -> str:
        message = f"The MCP server {problem}."
        last_words = self._process.last_words()
        if last_words:
            message += f" Its standard error ends: {last_words}"
        return message

    # All that follows runs in the connection's thread.

    def _work(self) -> None:
        import anyio

        async def until_closed() -> None:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._hold_open)
                while not self._closing.is_set():
                    await anyio.sleep(0.05)
                tasks.cancel_scope.cancel()

        try:
            anyio.run(until_closed)
        except Exception as error:
            self._fail(error)

    async def _hold_open(self) -> None:
        import anyio
        from mcp import Client, StdioServerParameters, stdio_client

        program, *arguments = self._process.wrapped(self._command)
        parameters = StdioServerParameters(command=program, args=arguments, env=self._env)
        transport = stdio_client(parameters, errlog=self._process.log)
        async with Client(transport, message_handler=self._on_message, cache=None) as client:
            try:
                tools = await all_tools(client)
            except Exception as error:
                self._fail(error)  # at once: leaving this block waits for the server
                return
            if not self._listed.done():
                self._loop = asyncio.get_running_loop()
                self._client = client
                self._listed.set_result(tools)
            await anyio.sleep_forever()

    async def _on_message(self, message: object) -> None:
        """The SDK hands over each line that it cannot read as an error, and goes on waiting."""
        if isinstance(message, pydantic.ValidationError):
            line = str(message.errors()[0]["input"]).strip()
            if line:
                self._fail(BadServer(f"printed {line[:80]!r}, which is not MCP. Logs belong on standard error"))

    def _fail(self, error: Exception) -> None:
        with suppress(futures.InvalidStateError):  # only the first outcome counts
            self._listed.set_exception(error)


class BadServer(Exception):
    """Its message carries on from "The MCP server"."""


async def all_tools(client: "Client") -> list[Json]:
    tools: dict[str, Json] = {}
    cursors: list[str] = []
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        cursor = page.next_cursor
        if cursor in cursors or len(cursors) >= MAX_PAGES:
            raise BadServer(f"never ends its list of tools: it was still going after {len(cursors) + 1} pages")
        for tool in page.tools:
            if tool.name in tools:
                raise BadServer(f"lists two tools called {tool.name!r}")
            description = tool.description or ""
            tools[tool.name] = {"name": tool.name, "description": description, "inputSchema": tool.input_schema}
        if not cursor:
            return list(tools.values())
        cursors.append(cursor)


def what_went_wrong(error: BaseException) -> str:
    from mcp import MCPError
    from mcp.types import CONNECTION_CLOSED

    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, BadServer):
        return str(error)
    if isinstance(error, MCPError) and error.code == CONNECTION_CLOSED and error.message == "Connection closed":
        return "exited before it answered"
    if isinstance(error, OSError):
        return f"could not start: {error}"
    return "failed: " + on_one_line(str(error))[:400].rstrip(".")
