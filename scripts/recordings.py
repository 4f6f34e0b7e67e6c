"""Record the lessons' real runs again, on SmolLM3-3B under Ollama. Usage: start.py recordings [LESSON...]

Afterwards run `start.py notebooks`, and read each lesson: its text describes what the model did.
"""

import sys

from agentlab.cli import main
from agentlab.commands.workbook import originals
from agentlab.course.sourcing import RECORDINGS

MODEL = "smollm3-3b"


def lessons_with_real_runs() -> list[str]:
    notebooks = sorted(originals().glob("*.ipynb"))
    return [path.stem for path in notebooks if "lab.real" in path.read_text(encoding="utf-8")]


if __name__ == "__main__":
    lessons = sys.argv[1:] or lessons_with_real_runs()
    sys.exit(main(["record", *lessons, "--source", "ollama", "--model", MODEL, "--out", str(RECORDINGS)]))
