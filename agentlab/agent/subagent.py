"""A sub-agent is a tool whose function is another run of the loop."""

import copy
from collections.abc import Collection

from agentlab.agent.run import current
from agentlab.agent.tools import Tool, ToolError, tool


def delegate_tool(only: Collection[str] | None = None, max_depth: int = 1) -> Tool:
    """A child gets its parent's tools, or `only` those named, and its parent's approver and budget."""

    @tool(read_only=True)  # delegating changes nothing; whatever the child wants to change is asked about
    def delegate(task: str) -> str:
        """Hand a self-contained job to a helper and get back only its answer. Use it when the job means reading
        far more than you need to keep.

        Args:
            task: The whole job, and what to report. The helper has seen none of this conversation.
        """
        parent = current.get()
        if parent is None:
            raise ToolError("delegate works only when an Agent calls it.")
        if parent.depth >= max_depth:
            raise ToolError(f"Helpers may go only {max_depth} deep. Do this job yourself.")
        child = copy.copy(parent.agent)
        child.messages, child.verify = [], None
        child.tools = [t for t in child.tools if only is None or t.name in only]
        result = child.run(task)
        if result.stop != "done":
            raise ToolError(f"The helper stopped before it was done ({result.stop}). {result.detail}")
        return result.text

    return delegate
