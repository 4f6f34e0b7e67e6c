"""The lessons' command tool. With no sandbox it still works, and asks first wherever a model has had a say."""

import dataclasses
import runpy
import shlex
from collections.abc import Callable
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import Any

from agentlab.agent.approval import Call
from agentlab.agent.run import current
from agentlab.agent.tools import Tool, ToolError
from agentlab.toolbox.commands import command_tool
from agentlab.toolbox.workspace import Workspace
from agentlab.views import style
from agentlab.views.panel import attended, driving
from agentlab.views.terminal import ask_typed

WARNING = (
    "There is no sandbox here, so this can do all that you can. A model chose it, or may have written the code that "
    "it runs: read that first."
)


def lesson_command_tool(workspace: Workspace, model_had_a_say: Callable[[], bool], **options: Any) -> Tool:
    tool = command_tool(workspace, **options)
    if not tool.always_ask:
        return tool

    def run_command(command: str) -> Any:
        if model_had_a_say():
            get_permission(command)
        return tool(command)

    # The question moves inside the tool, so that it is also put under `allow_all`, and when a check runs the tests.
    return dataclasses.replace(tool, function=run_command, always_ask=False, preview=lambda command: f"$ {command}")


def run_here(command: str, folder: Path) -> None:
    """Where no other program can start, as in a browser, `python FILE` can still run in this one."""
    words = shlex.split(command)
    if len(words) != 2 or words[0] != "python":
        print("Not run: this Python cannot start other programs. It can run only `python FILE`.")
        return
    with chdir(folder):
        runpy.run_path(words[1], run_name="__main__")


def get_permission(command: str) -> None:
    call = Call("command", "run_command", {"command": command}, f"$ {command}\n{WARNING}", always_ask=True)
    with ExitStack() as stack:
        run = current.get()
        if run:
            stack.enter_context(run.budget.paused())
        answer = ask(call)
    if answer is True:
        return
    if isinstance(answer, str):
        raise ToolError(f"Not run: {command}\n{answer}")
    raise ToolError(f"Not run: {command}\nThe user said no.")


def ask(call: Call) -> bool | str | None:
    panel = driving.get()
    if panel:
        return panel.ask(call)
    if not attended():
        return "There is no sandbox here, and nobody to ask."
    print(style.visible(call.preview))
    return ask_typed(call)
