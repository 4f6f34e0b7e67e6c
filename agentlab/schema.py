"""Holding a call's arguments to their JSON Schema."""

import copy
import json
from typing import Any

import jsonschema_rs

from agentlab.messages import Json


class Schema:
    def __init__(self, schema: Json) -> None:
        self.validator = jsonschema_rs.validator_for(schema, offline=True)  # a `$ref` must not reach the network

    def problem(self, value: Any) -> str:
        """The first way in which a value does not fit, or an empty string."""
        for error in self.validator.iter_errors(value):
            where = "".join(f"{part}: " for part in error.instance_path)
            return where + error.message[-300:]
        return ""

    def mend(self, arguments: Json) -> Json:
        """Undo two slips whose meaning is plain: a value sent as text, and null for an argument that is left out."""
        if self.validator.is_valid(arguments):
            return arguments
        mended = copy.deepcopy(arguments)
        for error in self.validator.iter_errors(arguments):
            if error.instance_path:
                mend_at(mended, error.instance_path)
        if self.validator.is_valid(mended):
            return mended
        return arguments  # so that the complaint is about what the model really sent


def fits(schema: Json, value: Any) -> bool | None:
    """None if the schema cannot be applied."""
    try:
        return not Schema(schema).problem(value)
    except (ValueError, jsonschema_rs.ReferencingError):
        return None


def mend_at(arguments: Json, path: list[Any]) -> None:
    *way, last = path
    holder: Any = arguments
    for step in way:
        holder = holder[step]
    if isinstance(holder, dict) and holder.get(last) is None:
        holder.pop(last, None)
    elif isinstance(holder[last], str):
        holder[last] = unquoted(holder[last])


def unquoted(text: str) -> Any:
    if text.strip().lower() in ("true", "false"):
        text = text.lower()
    try:
        return json.loads(text, parse_constant=str)  # NaN stays text
    except ValueError:
        return text
