"""A notebook as a reader wants it: cells, not JSON."""

import json
from typing import Any

MAX_OUTPUT = 500  # characters of each output


def cells(text: str) -> str:
    """A notebook's code and prose, with a little of each output. One that cannot be parsed is shown as it is."""
    shown = []
    try:
        for number, cell in enumerate(json.loads(text)["cells"], 1):
            source = "".join(cell["source"])  # a string or a list of lines: both join to the same
            shown.append(f"[cell {number}: {cell['cell_type']}]\n{source}")
            for output in cell.get("outputs", []):
                shown.append(describe_output(output))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return text
    return "\n".join(shown) or "(a notebook with no cells)"


def describe_output(output: dict[str, Any]) -> str:
    """What was printed, returned or raised. A picture is only named."""
    data = output.get("data", {})
    kinds = ", ".join(data) or output.get("ename") or "text"
    said = "".join(output.get("text") or data.get("text/plain") or output.get("evalue") or "")
    if len(said) > MAX_OUTPUT:
        said = said[:MAX_OUTPUT] + " [cut]"
    return f"[output: {kinds}]\n{said}".rstrip()
