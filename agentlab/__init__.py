"""agentlab: a coding agent that is small enough to read, and a workbook in which to rebuild it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Editors and mypy read these imports. Python skips them, and __getattr__ below fetches each name when it is first
# used. Most names need the SDK, which is slow to import, and `agentlab --help` should not wait for it.
if TYPE_CHECKING:
    from agentlab.agent.approval import Approval, Call, allow_all, read_only
    from agentlab.agent.context import Context
    from agentlab.agent.limits import Limits
    from agentlab.agent.loop import Agent, Result
    from agentlab.agent.subagent import delegate_tool
    from agentlab.agent.tools import Tool, ToolError, tool
    from agentlab.course.lab import lesson
    from agentlab.experiments.compare import Variant, compare
    from agentlab.experiments.embedding import embedding_picker
    from agentlab.experiments.live import model_picker
    from agentlab.experiments.workbench import Workbench
    from agentlab.toolbox import file_tools
    from agentlab.toolbox.commands import command_tool
    from agentlab.toolbox.listing import search_tool
    from agentlab.toolbox.mcp_tools import mcp_tools
    from agentlab.toolbox.workspace import Workspace
    from agentlab.trace import Trace
    from agentlab.views.showing import follow
    from agentlab.wire.connect import connect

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
    "Variant",
    "Workbench",
    "Workspace",
    "allow_all",
    "command_tool",
    "compare",
    "connect",
    "delegate_tool",
    "embedding_picker",
    "file_tools",
    "follow",
    "lesson",
    "mcp_tools",
    "model_picker",
    "read_only",
    "search_tool",
    "tool",
]
_MODULE_OF = {
    "Agent": "agent.loop",
    "Approval": "agent.approval",
    "Call": "agent.approval",
    "Context": "agent.context",
    "Limits": "agent.limits",
    "Result": "agent.loop",
    "Tool": "agent.tools",
    "ToolError": "agent.tools",
    "Trace": "trace",
    "Variant": "experiments.compare",
    "Workbench": "experiments.workbench",
    "Workspace": "toolbox.workspace",
    "allow_all": "agent.approval",
    "command_tool": "toolbox.commands",
    "compare": "experiments.compare",
    "connect": "wire.connect",
    "delegate_tool": "agent.subagent",
    "embedding_picker": "experiments.embedding",
    "file_tools": "toolbox",
    "follow": "views.showing",
    "lesson": "course.lab",
    "mcp_tools": "toolbox.mcp_tools",
    "model_picker": "experiments.live",
    "read_only": "agent.approval",
    "search_tool": "toolbox.listing",
    "tool": "agent.tools",
}
# After a bare `import agentlab`, a dotted path such as agentlab.wire.rules works too. This is what each one loads.
_LOADED_BY = {
    "agent": "agent.subagent",
    "cost": "cost",
    "events": "events",
    "given": "given",
    "settings": "settings",
    "stream": "stream",
    "toolbox": "toolbox.commands",
    "wire": "wire.connect",
}


def __getattr__(name: str) -> Any:
    if name in _MODULE_OF:
        module = import_module(f"agentlab.{_MODULE_OF[name]}")
        return getattr(module, name)
    if name in _LOADED_BY:
        import_module(f"agentlab.{_LOADED_BY[name]}")
        return import_module(f"agentlab.{name}")
    raise AttributeError(f"module 'agentlab' has no attribute {name!r}")


def __dir__() -> list[str]:
    """What Tab offers after `agentlab.` in a notebook."""
    return sorted([*globals(), *__all__])
