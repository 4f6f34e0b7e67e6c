"""Making Jupyter's Interrupt reach the places where it is otherwise ignored."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

between_cells: set[Callable[[], None]] = set()  # what to call if Interrupt comes while no cell is running


def listen_between_cells() -> None:
    """A chat works while the kernel is idle, and an idle kernel ignores Interrupt. A running cell keeps its own."""
    if threading.current_thread() is not threading.main_thread():
        return
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, _interrupted)


def _interrupted(*_: object) -> None:
    for stop in list(between_cells):
        stop()


@contextmanager
def interruptible() -> Iterator[None]:
    """In an awaiting cell, a blocking call such as input() ignores Interrupt unless the usual handler is put back."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
