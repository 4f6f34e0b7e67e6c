"""A tool is three fields that the model reads, and one function that it never sees (lesson 02)."""

import inspect
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, cast, overload

import docstring_parser
import pydantic

from agentlab.agent.reply import ToolCall
from agentlab.background import await_if_needed
from agentlab.messages import Json
from agentlab.schema import Schema


class ToolError(Exception):
    """A failure whose message is written for the model, so that its next try can succeed."""


@dataclass
class Outcome:
    """What came of one call."""

    text: str  # for the model
    failed: bool = False
    changed: bool = False  # a tool that may change things has run
    reason: str = ""  # the approver's, for refusing


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    input_schema: Json
    function: Callable[..., Any]
    read_only: bool = False  # changes nothing, so needs no approval
    preview: Callable[..., str] | None = None  # takes the same arguments; says what the call would do
    always_ask: bool = False  # no standing permission covers it

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,128}", self.name):
            raise ValueError(f"The tool name {self.name!r} may hold only letters, digits, _ and -.")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def spec(self) -> Json:
        """The part that is sent to the model."""
        return {"name": self.name, "description": self.description, "input_schema": self.input_schema}

    def arguments_of(self, call: ToolCall) -> Json:
        """A call's arguments, fit to be passed to the function. If they are not, the model is told why."""
        if call.flaw:
            raise ToolError(f"Bad arguments for {self.name}: {call.flaw} Send the call again.")
        arguments = self._schema.mend(call.input)  # small models often send "3" for 3
        self.check(arguments)
        return arguments

    def check(self, arguments: Any) -> None:
        problem = self._schema.problem(arguments)
        if problem:
            raise ToolError(f"Bad arguments for {self.name}: {problem}")

    def run(self, arguments: Json) -> str:
        """Call the function, and turn whatever it returns into text."""
        value = await_if_needed(self.function(**arguments))
        if isinstance(value, Iterator):  # a generator has done nothing until it is read
            value = list(value)
        if value is not None and not isinstance(value, str):
            value = json.dumps(value, ensure_ascii=False, default=str)
        if value is None or not value.strip():
            return "(no output)"  # silence is easy to misread
        return str(value)

    @cached_property
    def _schema(self) -> Schema:
        return Schema(self.input_schema)


def find_tool(tools: list[Tool], name: str) -> Tool:
    for candidate in tools:
        if candidate.name == name:
            return candidate
    names = ", ".join(candidate.name for candidate in tools)
    raise ToolError(f"There is no tool called {name}. There are: {names or 'none'}.")


def check_names(tools: list[Tool]) -> None:
    names = [candidate.name for candidate in tools]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"Two tools are called {name!r}. Each needs its own name.")


def describe_error(error: BaseException) -> str:
    if isinstance(error, ToolError):
        return str(error)
    return f"{type(error).__name__}: {error}"


# The two overloads only tell a type checker about the two ways to use the decorator.
@overload
def tool(function: Callable[..., Any], /, **options: Any) -> Tool: ...
@overload
def tool(**options: Any) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Make a Tool from a typed function and its docstring. Use as `@tool` or `@tool(read_only=True)`."""
    if function is None:
        return partial(tool, **options)
    docstring = docstring_parser.parse(inspect.getdoc(function) or "")
    if not docstring.description:
        raise ValueError(f"{function.__name__} needs a docstring: it is all that tells the model when to use it.")
    schema = pydantic.TypeAdapter(cast(Any, function)).json_schema()
    notes = {parameter.arg_name: parameter.description for parameter in docstring.params}
    for name, argument in schema.get("properties", {}).items():
        argument.pop("title", None)  # it repeats the name, and would be paid for in every request
        note = notes.get(name)
        if note:
            argument["description"] = on_one_line(note)
    description = on_one_line(docstring.description)
    return Tool(function.__name__, description, schema, pydantic.validate_call(function), **options)


def on_one_line(text: str) -> str:
    return " ".join(text.split())
