"""Waiting on the network without going deaf.

A read from a socket cannot be interrupted from outside. So a thread does the reading, and whoever waits for it
wakes four times a second to show the wait, and to see whether it should go on.
"""

import asyncio
import inspect
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

Item = TypeVar("Item")
TICK = 0.25  # seconds
END = object()

# In a relay's thread, this is set once nobody waits for that thread. It lets one relay end another inside it.
unwanted: ContextVar[threading.Event | None] = ContextVar("unwanted", default=None)


class Abandoned(BaseException):
    """Ends a thread whose results nobody wants. It is not an Exception, or the SDK would try again."""


def relay(produce: Callable[[], Iterable[Item]], on_silence: Callable[[float], object]) -> Generator[Item, None, None]:
    """Yield what `produce` yields in a thread. While nothing comes, `on_silence` gets the seconds, and may raise."""
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    given_up = threading.Event()

    def work() -> None:
        unwanted.set(given_up)
        try:
            for item in produce():
                if given_up.is_set():
                    return
                inbox.put(item)
            inbox.put(END)
        except BaseException as error:
            inbox.put(error)

    threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
    try:
        while True:
            item = wait_for(inbox, on_silence)
            if item is END:
                return
            if isinstance(item, BaseException):
                raise item
            yield item
    finally:
        given_up.set()


def side_by_side(job: Callable[[Item], None], items: list[Item], workers: int) -> Iterator[None]:
    """Do a job for each item, so many at a time, and yield as each ends. Ctrl-C hangs up on those under way."""
    waiting = deque(items)
    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    given_up = threading.Event()

    def work() -> None:
        unwanted.set(given_up)
        while not given_up.is_set():
            try:
                item = waiting.popleft()
            except IndexError:
                return
            try:
                job(item)
                ended.put(None)
            except BaseException as error:
                ended.put(error)
                return

    for _ in range(min(workers, len(items))):
        threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
    try:
        for _ in items:
            error = wait_for(ended, on_silence=lambda _: None)
            if error:
                raise error
            yield
    finally:
        given_up.set()


def await_if_needed(value: Any) -> Any:
    """The value itself, or if it came from an `async def`, its result.

    That needs an event loop, and in a notebook this thread's own is busy. So it gets a thread of its own.
    """
    if not inspect.isawaitable(value):
        return value

    async def result() -> Any:
        return await value

    [outcome] = relay(lambda: [asyncio.run(result())], on_silence=lambda _: None)
    return outcome


def wait_for(inbox: "queue.SimpleQueue[Any]", on_silence: Callable[[float], object]) -> Any:
    start = time.monotonic()
    outer = unwanted.get()
    while True:
        try:
            return inbox.get(timeout=TICK)
        except queue.Empty:
            pass
        if outer and outer.is_set():
            raise Abandoned
        on_silence(time.monotonic() - start)
