"""Finding the source of a learner's function, with each helper, constant and import that it needs."""

import ast
import builtins
import inspect
import re
import symtable
from collections.abc import Collection, Iterator
from contextlib import suppress

from IPython.core.getipython import get_ipython

from agentlab import given
from agentlab.course.exercise import Function


class CannotKeep(Exception):
    """The message says why, as the end of a sentence."""


def gather(function: Function, name: str, provided: Collection[str]) -> str:
    """`provided` are the other stages, which will be there whenever this source runs."""
    cells = cells_run(function)
    parts: list[str] = []
    seen = {name}

    def add(wanted: str, source: str) -> None:
        # `my.run_call` is how a lesson reaches another stage. In one file, it is plain `run_call`.
        source = re.sub(rf"\bmy\.({'|'.join(provided)})\b", r"\1", source)
        for needed in globals_in(source):
            if needed in ("lab", "my"):
                raise CannotKeep(f"`{wanted}` belongs to this lesson. Use only your arguments and your own helpers")
            if needed not in seen and needed not in provided:
                seen.add(needed)
                definition = find_definition(needed, cells)
                if definition and not is_given(needed, definition):
                    add(needed, definition)
                elif not definition and not hasattr(builtins, needed) and not hasattr(given, needed):
                    raise CannotKeep(f"no cell sets `{needed}` in a statement of its own")
        if source not in parts:
            parts.append(source)  # after all that it needs

    own = find_definition(name, cells)
    if not own:
        raise CannotKeep("its source cannot be found")
    add(name, own)
    return "\n\n\n".join(parts)


def cells_run(function: Function) -> list[str]:
    """The code that has been run, oldest first: a notebook's cells, or else the function's own file."""
    shell = get_ipython()
    if shell and shell.history_manager and getattr(function, "__globals__", None) is shell.user_global_ns:
        return list(shell.history_manager.input_hist_parsed)
    try:
        return ["".join(inspect.findsource(function)[0])]
    except (OSError, TypeError):
        return []


def find_definition(name: str, cells: list[str]) -> str:
    """The latest statement that gave this name its value, or an empty string."""
    for cell in reversed(cells):
        with suppress(SyntaxError):  # a cell with a typing slip is in the history too
            for names, source in reversed(list(statements_in(cell))):
                if name in names:
                    return source
    return ""


def statements_in(code: str) -> Iterator[tuple[list[str], str]]:
    """Each top-level statement, with the names that it sets. An import of several names counts as one for each."""
    lines = code.split("\n")
    for node in ast.parse(code).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in list(node.names):
                node.names = [alias]
                yield [alias.asname or alias.name.split(".")[0]], ast.unparse(node)
            continue
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        source = "\n".join(lines[first - 1 : node.end_lineno])
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield [node.name], source
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.Try):
            symbols = symtable.symtable(source, "cell", "exec").get_symbols()
            yield [symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()], source


def globals_in(source: str) -> list[str]:
    """The names that some code takes from outside itself. Python's own table of scopes knows which those are."""
    names = []
    scopes = [symtable.symtable(source, "cell", "exec")]
    for scope in scopes:
        scopes.extend(scope.get_children())
        for symbol in scope.get_symbols():
            if symbol.is_global() and symbol.is_referenced() and not symbol.get_name().startswith("__"):
                names.append(symbol.get_name())
    return names


def is_given(name: str, definition: str) -> bool:
    """Whether this is one of our helpers, imported or as its lesson's cell has it. Those need no keeping."""
    if not hasattr(given, name):
        return False
    if definition.startswith("from agentlab.given import"):
        return True
    ours = find_definition(name, [inspect.getsource(given)])
    return without_types(definition) == without_types(ours)


def without_types(source: str) -> str:
    """The package spells its types out more than the lessons do."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        for field in ("annotation", "returns"):
            if hasattr(node, field):
                setattr(node, field, None)
    return ast.dump(tree)
