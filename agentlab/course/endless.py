"""Stops an answer whose loop never ends. It counts steps, not seconds, so a slow machine gives the same verdict."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

MOST_STEPS = 2_000_000


class Endless(BaseException):
    """Not an Exception, so that an answer's own `except Exception` does not swallow it."""


@contextmanager
def line_limit(answer: object) -> Iterator[None]:
    """Only steps in the answer's own notebook or module count, and not those of the libraries that it calls."""
    home = getattr(answer, "__globals__", None)
    steps = 0

    def on_step(frame: FrameType, event: str, value: Any) -> Any:
        nonlocal steps
        steps += 1
        if steps > MOST_STEPS:
            raise Endless
        return on_step

    def on_call(frame: FrameType, event: str, value: Any) -> Any:
        if frame.f_globals is home:
            frame.f_trace_opcodes = True  # or Python 3.11 reports nothing from `while True: pass`
            return on_step
        return None

    earlier = sys.gettrace()  # a debugger's, perhaps
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(earlier)
