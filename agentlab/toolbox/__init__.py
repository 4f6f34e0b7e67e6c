"""What the agent can touch: a folder, its files, and commands."""

from agentlab.agent.tools import Tool
from agentlab.toolbox.editing import edit_tool
from agentlab.toolbox.listing import list_tool
from agentlab.toolbox.reading import read_tool
from agentlab.toolbox.workspace import Workspace


def file_tools(workspace: Workspace) -> list[Tool]:
    """read_file, list_files and edit_file, confined to one workspace."""
    return [read_tool(workspace), list_tool(workspace), edit_tool(workspace)]
