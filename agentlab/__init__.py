"""agentlab: a coding agent that is small enough to read, and a workbook in which to rebuild it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from agentlab.agent.approval import Approval, Call, allow_all, read_only
from agentlab.agent.context import Context
from agentlab.agent.limits import Limits
from agentlab.agent.loop import Agent, Result
from agentlab.agent.subagent import delegate_tool
from agentlab.agent.tools import Tool, ToolError, tool
from agentlab.events import Trace
from agentlab.toolbox import file_tools
from agentlab.toolbox.commands import command_tool
from agentlab.toolbox.listing import search_tool
from agentlab.toolbox.workspace import Workspace
from agentlab.wire.connect import connect

if TYPE_CHECKING:
    from agentlab.course.lab import lesson
    from agentlab.experiments.compare import compare
    from agentlab.experiments.embedding import embedding_picker
    from agentlab.experiments.live import model_picker

__all__ = [
    "Agent",
    "Approval",
    "Call",
    "Context",
    "Limits",
    "Result",
    "Tool",
    "ToolError",
    "Trace",
    "Workspace",
    "allow_all",
    "command_tool",
    "compare",
    "connect",
    "delegate_tool",
    "embedding_picker",
    "file_tools",
    "lesson",
    "model_picker",
    "read_only",
    "search_tool",
    "tool",
]
_SLOW_TO_IMPORT = {
    "lesson": "course.lab",
    "compare": "experiments.compare",
    "embedding_picker": "experiments.embedding",
    "model_picker": "experiments.live",
}


def __getattr__(name: str) -> Any:
    if name not in _SLOW_TO_IMPORT:
        raise AttributeError(f"module 'agentlab' has no attribute {name!r}")
    return getattr(import_module(f"agentlab.{_SLOW_TO_IMPORT[name]}"), name)
