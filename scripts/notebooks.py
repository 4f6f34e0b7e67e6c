"""Run lessons on the scripted source and save them with their outputs. Usage: start.py notebooks [LESSON...]"""

import os
import sys

import nbformat

from agentlab.commands.record import execute
from agentlab.commands.workbook import find, originals
from agentlab.experiments.embedding import model_files


def scripted_env() -> dict[str, str]:
    """An environment in which a lesson gives the same output for everyone."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(("ANTHROPIC_", "AGENTLAB_"))}
    return {**env, "AGENTLAB_SOURCE": "scripted", "AGENTLAB_ENV_FILE": os.devnull}


def main(names: list[str]) -> None:
    for path in [find(originals(), name) for name in names] or sorted(originals().glob("*.ipynb")):
        if "embedding" in nbformat.read(path, as_version=4).metadata.get("needs", []):
            model_files(download=True)  # first, or its progress bar would be saved as an output
        notebook = execute(path, scripted_env())
        notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
        with path.open("w", encoding="utf-8", newline="\n") as file:
            nbformat.write(notebook, file)
        print(f"Saved {path.name}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
