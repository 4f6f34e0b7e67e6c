"""An edit must not break a JSON file or a notebook."""

import json
import warnings

from agentlab.agent.tools import ToolError

JSON_SUFFIXES = (".json", ".geojson", ".webmanifest", ".ipynb")


def check_structure(suffix: str, before: str, after: str) -> None:
    """JSON that was valid must stay valid. A file that was broken already may be mended step by step."""
    if suffix == ".ipynb" and (not before or not flaw(before, notebook=True)):
        problem = flaw(after, notebook=True)
        if problem:
            raise ToolError(f"That edit would leave an invalid notebook: {problem}.")
    elif suffix in JSON_SUFFIXES and not flaw(before, notebook=False):
        problem = flaw(after, notebook=False)
        if problem:
            raise ToolError(f"That edit would leave invalid JSON: {problem}.")


def flaw(text: str, notebook: bool) -> str | None:
    """What is wrong with a text as JSON, or as a notebook. None means nothing."""
    try:
        value = json.loads(text, parse_constant=refuse_constant)
        if notebook:
            import nbformat  # slow to import, and rarely needed

            with warnings.catch_warnings(action="ignore"):
                nbformat.validate(value)
    except Exception as error:  # nbformat raises many kinds for a notebook of the wrong shape
        first_line = str(error).split("\n")[0]
        return first_line[:200] or type(error).__name__
    return None


def refuse_constant(name: str) -> None:
    """Python accepts NaN and Infinity, but other programs that read the file will not."""
    raise ValueError(f"{name} is not JSON")
