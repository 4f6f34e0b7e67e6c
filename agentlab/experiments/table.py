"""Finding the table of cases in a CSV file, and making sure that a stray quote has swallowed none of it."""

import csv
import io
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

PROMPT_COLUMN = ("prompt", "prompts", "query", "question", "request", "input")
TOOL_COLUMN = ("tool", "toolname", "expected", "expectedtool", "righttool", "correcttool", "answer", "label")
ARGUMENTS_COLUMN = ("arguments", "args", "expectedarguments", "expectedargs", "toolarguments", "argumentsjson")
DELIMITERS = ",;\t|"
MOST_TITLE_ROWS = 30
QUOTING = 'A cell that starts with " must end with one, and each " inside it is written twice.'


@dataclass(frozen=True)
class Table:
    rows: list[list[str]]
    delimiter: str
    header: int  # this and the columns below count from 0
    prompt: int
    tool: int
    arguments: int | None

    @property
    def width(self) -> int:
        named = [place for place, cell in enumerate(self.rows[self.header]) if cell.strip()]
        return named[-1] + 1


def read_table(path: Path, text: str) -> Table:
    """The header tells the delimiter, and where the table starts below any title."""
    faults = []
    for delimiter in DELIMITERS:
        rows, fault = read_rows(text, delimiter)
        for number, row in enumerate(rows[:MOST_TITLE_ROWS]):
            prompt = column(row, PROMPT_COLUMN)
            tool = column(row, TOOL_COLUMN)
            if prompt is None or tool is None:
                continue
            if fault:
                raise ValueError(f"{path}, {fault}")
            return Table(rows, delimiter, number, prompt, tool, column(row, ARGUMENTS_COLUMN))
        faults.append(fault)
    if all(faults):  # a quote in the header, or above it, hides the header
        raise ValueError(f"{path}, {faults[0]} The header row needs the columns `prompt` and `tool`.")
    raise ValueError(f"{path} needs a header row with the columns `prompt` and `tool`.")


def read_rows(text: str, delimiter: str) -> tuple[list[list[str]], str]:
    """The rows as far as they can be read, and what is wrong with the next one, if anything."""
    lines = io.StringIO(without_padding(text, delimiter), newline="")
    rows: list[list[str]] = []
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            rows.append(row)
    except csv.Error as error:
        cause = "a quote is not closed, or is closed before the end of its cell"
        if "field limit" in str(error):
            cause = f"a quote is not closed, or a cell has over {csv.field_size_limit():,} characters"
        return rows, f"row {len(rows) + 1}: {cause}. {QUOTING}"
    return rows, ""


def without_padding(text: str, delimiter: str) -> str:
    """People line up their columns with spaces, and strict mode allows none after a closing quote."""
    start_of_cell = f"(?<![^{delimiter}\r\n])"
    quoted = '"[^"]*(?:""[^"]*)*"'
    return re.sub(f"{start_of_cell} *({quoted}) *", r"\1", text)


def column(header: list[str], titles: tuple[str, ...]) -> int | None:
    cells = [re.sub(r"[\W_]", "", cell).lower() for cell in header]
    for title in titles:
        if title in cells:
            return cells.index(title)
    return None


def check_nothing_swallowed(table: Table, row: list[str], answers: Collection[str], where: str) -> None:
    """Two stray quotes make valid CSV of all between them. The sign is a cell whose lines read as rows.

    `answers` is what may stand in the tool column, in lower case.
    """
    for place, cell in enumerate(row):
        lines = cell.splitlines()
        for number, line in enumerate(lines):
            is_last = number == len(lines) - 1
            if table.delimiter not in line or len(lines) == 1 or (is_last and place < table.tool):
                continue
            cells = line.split(table.delimiter)
            if number == 0:
                cells = [""] * place + cells
            if len(cells) <= table.tool:
                continue
            # A quote is often opened for a prompt with a comma, which pushes the tool along to the end.
            candidates = [cells[table.tool]]
            if table.prompt < table.tool:
                candidates += cells[table.tool - table.width :][:1]
            if any(candidate.split("|")[0].strip().lower() in answers for candidate in candidates):
                raise ValueError(
                    f"{where}: a quote seems not to be closed, as a cell holds what looks like a row: {line[:80]!r}. "
                    "Close the quote, or if this is one cell, put it on one line."
                )
