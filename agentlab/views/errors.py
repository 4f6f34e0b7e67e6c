"""Showing the errors that are no bug of the learner's as one line."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

import anthropic

from agentlab.settings import SetupError
from agentlab.views import style
from agentlab.wire.advice import advice


@contextmanager
def one_line_errors() -> Iterator[None]:
    """The error is still raised, and so ends Run All, but Jupyter shows what to do in place of a page of frames."""
    try:
        yield
    except anthropic.AnthropicError as error:
        show_as(error, f"{type(error).__name__}: {advice(error)}")
        raise
    except SetupError as error:
        show_as(error, f"{type(error).__name__}: {error}")
        raise
    except (KeyboardInterrupt, asyncio.CancelledError) as error:  # the second is Interrupt in a cell that awaits
        show_as(error, "Interrupted. Run the cell again to start afresh.")
        raise


def show_as(error: BaseException, line: str) -> None:
    error._render_traceback_ = lambda: [style.visible(line)]  # type: ignore[attr-defined]
