"""list_files: what is in a folder, cut to a size that a model can use."""

from pathlib import Path

from agentlab.agent.tools import Tool, ToolError, tool
from agentlab.toolbox.searching import MAX_MATCHES, matches, search_tool
from agentlab.toolbox.walking import SKIPPED, Ignores, gitignore, ignored, walk
from agentlab.toolbox.workspace import Workspace

__all__ = ["MAX_MATCHES", "SKIPPED", "Ignores", "gitignore", "ignored", "list_tool", "matches", "search_tool", "walk"]

MAX_ENTRIES = 500
PER_FOLDER = 100  # so that one large folder cannot crowd out the rest
MAX_SECONDS = 0.7


def list_tool(workspace: Workspace) -> Tool:
    @tool(read_only=True)
    def list_files(path: str = ".") -> str:
        """List the files under a folder of the workspace. Use it to find out what exists. Ignored files and
        dependency folders are left out.

        Args:
            path: The folder, relative to the workspace.
        """
        folder = workspace.resolve(path)
        if not folder.exists():
            raise ToolError(f"There is no folder {path}.")
        if not folder.is_dir():
            raise ToolError(f"{path} is a file, not a folder.")
        return listing(workspace, folder)

    return list_files


def listing(workspace: Workspace, folder: Path) -> str:
    found: list[str] = []
    cut = False
    try:
        for name, note in walk(workspace, folder, MAX_SECONDS, PER_FOLDER):
            if len(found) == MAX_ENTRIES:
                cut = True
                break
            if note:
                name += f" ({note})"
            found.append(name)
    except TimeoutError:
        cut = True

    lines = sorted(found)
    if cut:
        lines.append(f"[Cut after {len(found)} entries. List a folder further down for more.]")
    return "\n".join(lines) or "(nothing here)"
