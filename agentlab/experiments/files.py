"""Tools from JSON, and cases from CSV as spreadsheets really save it."""

import difflib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any, NoReturn

from agentlab.experiments.cases import Case, same_value
from agentlab.experiments.specs import spec
from agentlab.experiments.table import PROMPT_COLUMN, TOOL_COLUMN, Table, check_nothing_swallowed, read_table
from agentlab.messages import Json
from agentlab.toolbox.encoding import detect

__all__ = ["PROMPT_COLUMN", "TOOL_COLUMN", "Case", "find_table", "load_cases", "load_tools", "read_text", "spec"]

NO_TOOL = ("", "none", "no tool", "(no tool)", "null", "-", "n/a")
MORE_PAGES = ("nextCursor", "next_cursor", "has_more", "hasMore")
CURLY_QUOTES = "“”„‘’«»"


def read_text(path: Path) -> str:
    data = path.read_bytes()
    encoding = detect(data)
    if encoding is None:
        raise ValueError(f"{path} is not text. From a spreadsheet, save it as CSV UTF-8.")
    try:
        return data.removeprefix(encoding.bom).decode(encoding.codec).lstrip("\ufeff").rstrip("\x1a")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: the encoding cannot be told. Save the file as UTF-8.") from None


def load_tools(path: str | Path) -> list[Json]:
    """A list of tools, an object with `tools`, or a whole MCP `tools/list` reply."""
    try:
        found = json.loads(read_text(Path(path)))
    except json.JSONDecodeError as error:
        raise ValueError(f"{path} is not JSON: {error}.") from None
    for wrapper in ("result", "tools", "functions", "data"):
        if isinstance(found, dict):
            check_is_whole(path, found)
            found = found.get(wrapper, found)
    if not isinstance(found, list) or not found:
        raise ValueError(f'{path} holds no tools. Give a list of them, or an object with a "tools" list.')
    try:
        return [spec(tool) for tool in found]
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def check_is_whole(path: str | Path, reply: Json) -> None:
    for sign in MORE_PAGES:
        if reply.get(sign):
            raise ValueError(
                f"{path} is one page of a longer list: it has `{sign}`. "
                "Get every page with `agentlab tools -- COMMAND`, or join the pages into one list."
            )


def load_cases(path: str | Path, names: Collection[str]) -> list[Case]:
    """A case is (prompt, tool), with its arguments third if it has any. Several right tools come as a tuple.

    Rows are numbered as a spreadsheet numbers them.
    """
    table = read_table(Path(path), read_text(Path(path)))
    answers = {"none", *(name.lower() for name in names)}
    cases: dict[str, Case] = {}
    first_rows: dict[str, int] = {}
    for number, row in enumerate(table.rows[table.header + 1 :], table.header + 2):
        if not "".join(row).strip() or row == table.rows[table.header]:
            continue
        where = f"{path}, row {number}"
        check_nothing_swallowed(table, row, answers, where)
        case = case_in(table, with_tools_joined(table, row, answers), names, where)
        prompt = case[0]
        if prompt not in cases:
            cases[prompt] = case
            first_rows[prompt] = number
        elif not expect_the_same(cases[prompt], case):
            raise ValueError(
                f"{where}: row {first_rows[prompt]} has the same prompt with a different tool or different arguments."
            )
    if not cases:
        raise ValueError(f"{path} has a header but no cases.")
    return list(cases.values())


def find_table(path: Path, text: str) -> tuple[list[list[str]], int, tuple[int, int]]:
    """The rows, the header's place among them, and the columns of the prompt and the tool."""
    table = read_table(path, text)
    return table.rows, table.header, (table.prompt, table.tool)


def with_tools_joined(table: Table, row: list[str], answers: Collection[str]) -> list[str]:
    """Where `|` is the delimiter too, an `a|b` with no quotes round it arrives as two cells."""
    row = list(row)
    following = table.tool + 1
    while table.delimiter == "|" and following < len(row) and row[following].strip().lower() in answers:
        has_spare_cell = len(row) > len(table.rows[table.header]) or following >= table.width
        if not has_spare_cell and following != table.arguments:
            break
        if not has_spare_cell and row[following].strip().lower() == "none":
            break  # it stands in the arguments column, and says that there are none
        row[table.tool] += "|" + row.pop(following)
    return row


def case_in(table: Table, row: list[str], names: Collection[str], where: str) -> Case:
    if len(row) <= max(table.prompt, table.tool):
        raise ValueError(f"{where}: a column is missing. Where no tool is right, write `none`.")
    if "".join(row[table.width :]).strip():
        raise ValueError(f"{where}: there are more cells than columns. Put a cell with {table.delimiter!r} in quotes.")
    prompt = row[table.prompt].strip().replace("\r\n", "\n")
    if not prompt:
        raise ValueError(f"{where}: the prompt is empty.")
    right = tools_named(row[table.tool].strip(), names, where)
    if table.arguments is None or table.arguments >= len(row):
        return prompt, right
    arguments = arguments_in(row[table.arguments].strip(), where)
    if not arguments:
        return prompt, right
    if right is None:
        raise ValueError(f"{where}: there are arguments, but no tool to send them to.")
    return prompt, right, arguments


def expect_the_same(first: Case, second: Case) -> bool:
    if isinstance(first[1], tuple) and isinstance(second[1], tuple):
        return set(first[1]) == set(second[1]) and same_value(first[2:], second[2:])
    return same_value(first, second)


def tools_named(cell: str, names: Collection[str], where: str) -> str | tuple[str | None, ...] | None:
    if cell in names or "|" not in cell:
        return tool_named(cell, names, where)
    parts = [part.strip() for part in cell.split("|")]
    if not all(parts):
        raise ValueError(f"{where}: {cell[:80]!r} lacks a name beside a `|`. If no call is right too, write `none`.")
    tools = tuple(dict.fromkeys(tool_named(part, names, where) for part in parts))
    if len(tools) == 1:
        return tools[0]
    return tools


def tool_named(cell: str, names: Collection[str], where: str) -> str | None:
    if cell in names:
        return cell
    alike = [name for name in names if name.lower() == cell.lower()]
    if len(alike) == 1:  # spreadsheets add capitals unasked
        return alike[0]
    if cell.lower() in NO_TOOL:
        return None
    hint = "".join(f" Did you mean {name}?" for name in difflib.get_close_matches(cell, names, 1))
    raise ValueError(f"{where}: there is no tool called {cell[:80]!r}.{hint}")


def arguments_in(cell: str, where: str) -> Json:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not a number in JSON")

    if cell.lower() in NO_TOOL:
        return {}
    advice = 'Write an object such as {"path": "a.txt"}.'
    try:
        found: Any = json.loads(cell, parse_constant=refuse)
    except ValueError as error:
        if any(quote in cell for quote in CURLY_QUOTES):
            advice = 'They have curly quotes, which spreadsheets put in unasked. JSON needs straight ones: ".'
        elif "\\" in cell:
            advice = "In JSON each backslash is written twice."
        raise ValueError(f"{where}: the arguments are not JSON ({error}). {advice}") from None
    if not isinstance(found, dict):
        raise ValueError(f"{where}: the arguments are not a JSON object. {advice}")
    return found
