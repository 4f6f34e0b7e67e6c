"""Compare an answer with the solution on many inputs, and report the smallest on which they differ."""

import copy
import inspect
import io
import math
from collections.abc import Iterable
from contextlib import redirect_stdout
from decimal import Decimal
from numbers import Real
from typing import Any

from agentlab.course.exercise import Function, Wrong, brief
from agentlab.course.inputs import Arguments


def compare(answer: Function, solution: Function, inputs: Iterable[Arguments], observe: Function | None = None) -> None:
    """Raise Wrong at the smallest input on which the two differ.

    `observe(function, *arguments)` calls the function and returns only what the exercise has a rule for. Without it,
    the whole result counts.
    """
    names = list(inspect.signature(solution).parameters)
    if observe:
        names = list(inspect.signature(observe).parameters)[1:]

    for arguments in sorted(inputs, key=size):
        expected = result_of(solution, arguments, observe)
        with redirect_stdout(io.StringIO()):  # or one print() in an answer would fill the page
            actual = result_of(answer, arguments, observe)
        if same(actual, expected):
            continue
        result_of(answer, arguments, observe)  # once more, so that what it prints for this input is seen
        given = ", ".join(f"{name}={value!r}" for name, value in zip(names, arguments, strict=True))
        raise Wrong(f"Given {given}, {difference(actual, expected)}")


def size(arguments: Arguments) -> tuple[int, str]:
    text = repr(arguments)
    return len(text), text


def result_of(function: Function, arguments: Arguments, observe: Function | None) -> Any:
    """What it returns, or the exception that it raises. It gets a copy of the arguments, and may change that."""
    arguments = copy.deepcopy(arguments)
    try:
        if observe:
            return observe(function, *arguments)
        return function(*arguments)
    except (NotImplementedError, Wrong):
        raise
    except Exception as error:
        return error


def same(actual: Any, expected: Any) -> bool:
    """Equal, but for rounding, and for a list in place of a tuple or the other way round."""
    if isinstance(expected, Exception):
        return isinstance(actual, type(expected))
    if isinstance(expected, float) and isinstance(actual, Real | Decimal):
        return math.isclose(actual, expected, abs_tol=1e-12)
    if isinstance(expected, list | tuple) and isinstance(actual, list | tuple):
        return len(actual) == len(expected) and all(map(same, actual, expected))
    return bool(actual == expected)


def difference(actual: Any, expected: Any) -> str:
    wanted = brief(expected)
    if isinstance(expected, Exception):
        wanted = f"{type(expected).__name__} to be raised"
    if isinstance(actual, Exception):
        return f"expected {wanted} but your code raised {type(actual).__name__}: {actual}"
    return f"expected {wanted} but got {brief(actual)}."


def in_any_order(result: Any) -> Any:
    """A collection as a sorted list. Anything else is left as it is, to be shown as the wrong answer that it is."""
    if isinstance(result, list | tuple | set | frozenset):
        return sorted(result, key=repr)
    return result
