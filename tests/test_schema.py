import pytest

from agentlab.schema import Schema, fits
from tests.helpers import message, server


def with_field(field):
    return {"type": "object", "properties": {"name": field}}


def test_a_reference_to_another_host_is_refused_and_never_fetched():
    with server(lambda body: message("Never asked.")) as (url, seen):
        schema = with_field({"$ref": f"{url}/name.json"})
        with pytest.raises(ValueError, match="outside it"):
            Schema(schema)
        assert fits(schema, {"name": 1}) is None
    assert seen == []


def test_a_reference_inside_the_schema_is_followed():
    schema = {**with_field({"$ref": "#/$defs/word"}), "$defs": {"word": {"type": "string"}}}
    assert (fits(schema, {"name": "rye"}), fits(schema, {"name": 1})) == (True, False)
    assert fits(with_field({"$ref": "#/$defs/missing"}), {"name": 1}) is None


def test_a_pattern_that_python_cannot_read_is_left_to_the_tool():
    letters = with_field({"type": "string", "pattern": r"^\p{L}+$"})
    assert (fits(letters, {"name": "Хлеб"}), fits(letters, {"name": 1})) == (True, False)
    assert fits(with_field({"pattern": "^[a-z]+$"}), {"name": "Хлеб"}) is False


def test_an_invalid_schema_is_refused_with_the_place():
    with pytest.raises(ValueError, match="properties: name: type"):
        Schema(with_field({"type": "text"}))


@pytest.mark.parametrize(
    ("schema", "value", "said"),
    [
        ({"required": ["name", "size"]}, {"name": 1}, '"size" is a required property'),
        (with_field({"type": "string"}), {"name": [None, True]}, 'name: [null, true] is not of type "string"'),
        (with_field({"enum": ["rye", None]}), {"name": "Хлеб"}, 'name: "Хлеб" is not one of ["rye", null]'),
        (with_field({"minimum": 1}), {"name": 0}, "name: 0 is less than the minimum of 1"),
    ],
)
def test_a_complaint_shows_values_as_json(schema, value, said):
    assert Schema(schema).problem(value) == said
