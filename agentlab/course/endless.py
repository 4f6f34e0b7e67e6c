"""Stops an answer whose loop never ends. It counts lines, not seconds, so a slow machine gives the same verdict."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

MOST_LINES = 500_000


class Endless(BaseException):
    """Not an Exception, so that an answer's own `except Exception` does not swallow it."""


@contextmanager
def line_limit(answer: object) -> Iterator[None]:
    """Only lines in the answer's own notebook or module count, and not those of the libraries that it calls."""
    home = getattr(answer, "__globals__", None)
    lines = 0

    def on_line(frame: FrameType, event: str, value: Any) -> Any:
        nonlocal lines
        lines += 1
        if lines > MOST_LINES:
            raise Endless
        return on_line

    def on_call(frame: FrameType, event: str, value: Any) -> Any:
        if frame.f_globals is home:
            return on_line
        return None

    earlier = sys.gettrace()  # a debugger's, perhaps
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(earlier)
