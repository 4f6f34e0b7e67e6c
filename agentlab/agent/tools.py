"""A tool is three fields that the model reads and one function that it never sees."""

import inspect
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, cast, overload

import docstring_parser
import jsonschema_rs
import pydantic

from agentlab.events import Json


class ToolError(Exception):
    """A failure whose message is written for the model, so that its next try can succeed."""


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

    def check(self, arguments: Any) -> None:
        if error := next(self._validator.iter_errors(arguments), None):
            where = "".join(f"{part}: " for part in error.instance_path)
            raise ToolError(f"Bad arguments for {self.name}: {where}{error.message[-300:]}")

    def run(self, arguments: Json) -> str:
        value = self.function(**arguments)
        if value is not None and not isinstance(value, str):
            value = json.dumps(value, ensure_ascii=False, default=str)
        return value if value and value.strip() else "(no output)"

    @cached_property
    def _validator(self) -> Any:
        return jsonschema_rs.validator_for(self.input_schema, offline=True)


@overload
def tool(function: Callable[..., Any], /, **options: Any) -> Tool: ...
@overload
def tool(**options: Any) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Make a Tool from a typed function and its docstring. Use as `@tool` or `@tool(read_only=True)`."""
    if function is None:
        return partial(tool, **options)
    doc = docstring_parser.parse(inspect.getdoc(function) or "")
    if not doc.description:
        raise ValueError(f"{function.__name__} needs a docstring: it is all that tells the model when to use it.")
    schema = pydantic.TypeAdapter(cast(Any, function)).json_schema()
    notes = {parameter.arg_name: parameter.description for parameter in doc.params}
    for name, field in schema.get("properties", {}).items():
        field.pop("title", None)
        if note := notes.get(name):
            field["description"] = " ".join(note.split())
    description = " ".join(doc.description.split())
    return Tool(function.__name__, description, schema, pydantic.validate_call(function), **options)
