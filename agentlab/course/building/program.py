"""Putting our helpers and the stages together as one program, which needs nothing of this workbook."""

import ast
import inspect
import sys
from dataclasses import dataclass

from agentlab import given
from agentlab.cost import DEFAULT_MODEL
from agentlab.course.building import reference
from agentlab.course.building.gathering import statements_in

IMPORTS = ["import os", "from functools import partial", "from anthropic import Anthropic"]
SHOWN = '''def shown(tool):
    """Print each call, since what a model says it did is no evidence."""

    def function(**arguments):
        print(f"[{tool.name} {arguments}]")
        return tool.function(**arguments)

    return Tool(tool.name, tool.description, tool.input_schema, function)'''
UNGUARDED_MAIN = '''def main(client, model):
    """It edits the folder that it starts in, without asking. An empty line ends the chat."""
    tools = [shown(tool) for tool in file_tools(Path.cwd().resolve())]
    messages = []
    while True:
        text = input("> ").strip()
        if not text:
            return
        messages.append(user(text))
        print(loop(client, model, tools, messages, system=SYSTEM))'''
GUARDED_MAIN = '''def main(client, model):
    """It asks before each edit, and gives a job up after 20 requests. An empty line ends the chat."""
    read, listing, edit = file_tools(Path.cwd().resolve())
    tools = [shown(read), shown(listing), confirmed(edit, input)]
    messages = []
    while True:
        text = input("> ").strip()
        if not text:
            return
        messages.append(user(text))
        answer = limited_loop(client, model, tools, messages, system=SYSTEM, steps=20)
        if answer is None:
            answer = "I gave up at the limit of 20 steps."
        print(answer)'''
START = f"""if __name__ == "__main__":
    try:
        main(Anthropic(), os.environ.get("ANTHROPIC_MODEL", "{DEFAULT_MODEL}"))
    except (EOFError, KeyboardInterrupt):
        print()"""


@dataclass(frozen=True)
class Part:
    name: str
    source: str
    yours: bool


def ours(name: str) -> Part:
    return Part(name, inspect.getsource(getattr(reference, name)).rstrip(), yours=False)


def assemble(parts: list[Part], main: str = "") -> str:
    program = Program()
    program.add("\n".join(IMPORTS))
    program.add(inspect.getsource(given), "# Helpers that the lessons gave you")
    reserved = {"main", "shown", "file_tools", *(part.name for part in parts)}
    for part in parts:
        source = part.source
        if program.clashes(source, reserved - {part.name}):
            source = fenced_off(part)
        program.add(source, heading(part))
    program.add(ours("file_tools").source, "# The three functions as tools")
    if main:
        program.add(SHOWN)
        program.add(main)
        program.body.append(START)
    imports = in_order(program.imports)
    title = '"""A coding agent: a model, a loop and three tools."""'
    return "\n\n\n".join([f"{title}\n\n{imports}", *program.body]) + "\n"


def in_order(imports: list[str]) -> str:
    """As isort lays them out: Python's own modules, a blank line, and then the others."""
    standard = []
    others = []
    for line in sorted(merged(imports), key=lambda line: (line.startswith("from"), line.lower())):
        package = line.split()[1].split(".")[0]
        if package in sys.stdlib_module_names:
            standard.append(line)
        else:
            others.append(line)
    return "\n".join([*standard, "", *others])


def merged(imports: list[str]) -> set[str]:
    """One line for each module."""
    lines: set[str] = set()
    taken_from: dict[str, set[str]] = {}
    for node in ast.parse("\n".join(imports)).body:
        if isinstance(node, ast.Import):
            lines.update(f"import {ast.unparse(name)}" for name in node.names)
        if isinstance(node, ast.ImportFrom):
            taken_from.setdefault(str(node.module), set()).update(ast.unparse(name) for name in node.names)
    for module, names in taken_from.items():
        constants_first = sorted(names, key=lambda name: (not name.isupper(), name))
        lines.add(f"from {module} import {', '.join(constants_first)}")
    return lines


def heading(part: Part) -> str:
    if part.yours:
        return f"# {part.name}: yours"
    return f"# {part.name}: the workbook's, until yours has passed"


class Program:
    """Statements in order, each only once, with the imports set apart."""

    def __init__(self) -> None:
        self.imports: list[str] = []
        self.body: list[str] = []
        self.definitions: dict[str, str] = {}

    def add(self, code: str, comment: str = "") -> None:
        for names, source in statements_in(code):
            if names and all(self.definitions.get(name) == source for name in names):
                continue
            self.definitions.update(dict.fromkeys(names, source))
            if source.startswith(("import ", "from ")):
                self.imports.append(source)
            else:
                self.body.append(f"{comment}\n{source}".lstrip())
                comment = ""

    def clashes(self, code: str, reserved: set[str]) -> bool:
        """Two lessons may each have a helper called `check`, and mean different things by it."""
        for names, source in statements_in(code):
            for name in names:
                if name in reserved or not self.may_define(name, source):
                    return True
        return False

    def may_define(self, name: str, source: str) -> bool:
        earlier = self.definitions.get(name, source)
        both_import = earlier.startswith("import ") and source.startswith("import ")  # such as `os` and `os.path`
        return earlier == source or (both_import and " as " not in earlier + source)


def fenced_off(part: Part) -> str:
    """The stage inside a function of its own, where its helpers' names are private."""
    tree = ast.parse(f"def make_{part.name}():\n    return {part.name}")
    maker = tree.body[0]
    assert isinstance(maker, ast.FunctionDef)
    maker.body[:0] = ast.parse(part.source).body
    return f"{ast.unparse(tree)}\n{part.name} = make_{part.name}()"
