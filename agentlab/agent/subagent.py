"""A sub-agent is a tool whose function is another run of the loop (lesson 14)."""

import copy
from collections.abc import Collection

from agentlab.agent.loop import at_work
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
        parent = at_work.get()
        run = current.get()
        if parent is None or run is None:
            raise ToolError("delegate works only when an Agent calls it.")
        if run.depth >= max_depth:
            raise ToolError(f"Helpers may go only {max_depth} deep. Do this job yourself.")

        child = copy.copy(parent)
        child.messages = []
        child.verify = None  # the check is for the whole job, and this is a part of it
        if only is not None:
            child.tools = [candidate for candidate in parent.tools if candidate.name in only]
        result = child.run(task)
        if result.stop != "done":
            raise ToolError(f"The helper stopped before it was done ({result.stop}). {result.detail}")
        return result.text

    return delegate
