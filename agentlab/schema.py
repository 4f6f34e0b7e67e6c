"""Holding a call's arguments to their JSON Schema."""

import copy
import functools
import json
import re
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from agentlab.messages import Json

REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")


class Schema:
    """Raises ValueError if the schema cannot be applied."""

    def __init__(self, schema: Json) -> None:
        draft = validators.validator_for(schema, default=Draft202012Validator)
        found = flaw(schema, draft)
        if found:
            raise ValueError(f"The JSON schema is invalid: {in_words(found)}")
        self.validator = draft(usable(schema))

    def errors(self, value: Any) -> list[ValidationError]:
        try:
            return list(self.validator.iter_errors(value))
        except Exception as error:  # such as a reference that leads nowhere
            raise ValueError(f"The JSON schema cannot be applied: {error}") from None

    def problem(self, value: Any) -> str:
        """The first way in which a value does not fit, or an empty string."""
        for error in self.errors(value):
            return in_words(error)
        return ""

    def mend(self, arguments: Json) -> Json:
        """Undo two slips whose meaning is plain: a value sent as text, and null for an argument that is left out."""
        errors = self.errors(arguments)
        if not errors:
            return arguments
        mended = copy.deepcopy(arguments)
        for error in errors:
            if error.path:
                mend_at(mended, list(error.path))
        if self.errors(mended):
            return arguments  # so that the complaint is about what the model really sent
        return mended


def fits(schema: Json, value: Any) -> bool | None:
    """None if the schema cannot be applied."""
    try:
        return not Schema(schema).problem(value)
    except ValueError:
        return None


def flaw(schema: Json, draft: Any = Draft202012Validator) -> ValidationError | None:
    """What is wrong with a schema itself."""
    return flaw_in_text(json.dumps(schema), draft)


@functools.lru_cache(maxsize=512)  # it is slow, and the same tools come with every request
def flaw_in_text(schema_text: str, draft: Any) -> ValidationError | None:
    errors = draft(draft.META_SCHEMA).iter_errors(json.loads(schema_text))
    return next(errors, None)


def in_words(error: ValidationError) -> str:
    where = "".join(f"{part}: " for part in error.path)
    return where + complaint(error)[-300:]


def complaint(error: ValidationError) -> str:
    """The model wrote JSON, so the common complaints say null and "text", where the library says None and 'text'."""
    sent: Any = error.instance
    rule: Any = error.validator_value
    if error.validator == "required" and isinstance(rule, list):
        missing = [name for name in rule if name not in sent]
        return f"{as_json(missing[0])} is a required property"
    if error.validator == "type":
        return f"{as_json(sent)} is not of type {as_json(rule)}"
    if error.validator == "enum":
        return f"{as_json(sent)} is not one of {as_json(rule)}"
    return error.message


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def usable(part: Any) -> Any:
    """A schema that sends nobody to the network, and has no pattern that only JavaScript can read."""
    if isinstance(part, list):
        return [usable(item) for item in part]
    if not isinstance(part, dict):
        return part
    kept = {}
    for name, value in part.items():
        if name in REFERENCES and isinstance(value, str) and not value.startswith("#"):
            raise ValueError(f"The JSON schema refers to {value}, which is outside it.")
        if name == "pattern" and isinstance(value, str) and not is_pattern(value):
            continue  # the tool is left to check that for itself
        kept[name] = usable(value)
    return kept


def is_pattern(text: str) -> bool:
    try:
        re.compile(text)
    except re.error:
        return False
    return True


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
