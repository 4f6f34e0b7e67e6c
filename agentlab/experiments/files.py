"""Tools from JSON, and cases from CSV as spreadsheets really save it."""

import csv
import difflib
import io
import json
import re
from collections.abc import Collection
from pathlib import Path

from agentlab.experiments.compare import Case, spec
from agentlab.messages import Json
from agentlab.toolbox.encoding import detect

PROMPT_COLUMN = ("prompt", "prompts", "query", "question", "request", "input")
TOOL_COLUMN = ("tool", "toolname", "expected", "expectedtool", "righttool", "correcttool", "answer", "label")
NO_TOOL = ("", "none", "no tool", "(no tool)", "null", "-", "n/a")


def read_text(path: Path) -> str:
    data = path.read_bytes()
    if (encoding := detect(data)) is None:
        raise ValueError(f"{path} is not text. From a spreadsheet, save it as CSV UTF-8.")
    try:
        return data.removeprefix(encoding.bom).decode(encoding.codec).lstrip("\ufeff").rstrip("\x1a")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: the encoding cannot be told. Save the file as UTF-8.") from None


def load_tools(path: Path) -> list[Json]:
    """A list of tools, an object with `tools`, or a whole MCP `tools/list` reply."""
    try:
        found = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise ValueError(f"{path} is not JSON: {error}.") from None
    for wrapper in ("result", "tools"):
        found = found.get(wrapper, found) if isinstance(found, dict) else found
    if not isinstance(found, list) or not found:
        raise ValueError(f'{path} holds no tools. Give a list of them, or an object with a "tools" list.')
    try:
        return [spec(tool) for tool in found]
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def load_cases(path: Path, names: Collection[str]) -> list[Case]:
    """Rows are numbered as a spreadsheet numbers them."""
    rows, header, (asks, answers) = find_table(path, read_text(path))
    width = max(i for i, cell in enumerate(rows[header]) if cell.strip()) + 1
    cases: dict[str, tuple[int, str | None]] = {}
    for number, row in enumerate(rows[header + 1 :], header + 2):
        if not "".join(row).strip() or row == rows[header]:
            continue
        where = f"{path}, row {number}"
        if len(row) <= max(asks, answers):
            raise ValueError(f"{where}: a column is missing. Where no tool is right, write `none`.")
        if "".join(row[width:]).strip():
            raise ValueError(f"{where}: there are more cells than columns. Put a prompt with a comma in quotes.")
        if not (prompt := row[asks].strip().replace("\r\n", "\n")):
            raise ValueError(f"{where}: the prompt is empty.")
        tool = tool_named(row[answers].strip(), names, where)
        if (first := cases.setdefault(prompt, (number, tool)))[1] != tool:
            raise ValueError(f"{where}: row {first[0]} has the same prompt with a different tool.")
    if not cases:
        raise ValueError(f"{path} has a header but no cases.")
    return [(prompt, tool) for prompt, (_, tool) in cases.items()]


def find_table(path: Path, text: str) -> tuple[list[list[str]], int, tuple[int, int]]:
    """The header tells the delimiter, and where the table starts below any title."""
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        rows = list(reader)
        for number, row in enumerate(rows[:30]):
            cells = [re.sub(r"[\W_]", "", cell).lower() for cell in row]
            asks, answers = ([cells.index(n) for n in column if n in cells] for column in (PROMPT_COLUMN, TOOL_COLUMN))
            if asks and answers:
                return rows, number, (asks[0], answers[0])
    raise ValueError(f"{path} needs a header row with the columns `prompt` and `tool`.")


def tool_named(cell: str, names: Collection[str], where: str) -> str | None:
    alike = [cell] if cell in names else [name for name in names if name.lower() == cell.lower()]
    if len(alike) == 1:  # spreadsheets add capitals unasked
        return alike[0]
    if cell.lower() in NO_TOOL:
        return None
    hint = "".join(f" Did you mean {name}?" for name in difflib.get_close_matches(cell, names, 1))
    raise ValueError(f"{where}: there is no tool called {cell[:80]!r}.{hint}")
