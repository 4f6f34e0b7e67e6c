"""Waiting on the network without going deaf.

A read from a socket cannot be interrupted from outside. So a thread does the reading, and whoever waits for it
wakes four times a second to show the wait, and to see whether it should go on.

Every thread that a lesson needs starts here. Python in a browser has none, and there the work is done in turn.
"""

import asyncio
import inspect
import queue
import sys
import threading
import time
from collections import deque
from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

Item = TypeVar("Item")
TICK = 0.25  # seconds
END = object()

# In a relay's thread, this is set once nobody waits for that thread. It lets one relay end another inside it.
unwanted: ContextVar[threading.Event | None] = ContextVar("unwanted", default=None)


class Abandoned(BaseException):
    """Ends a thread whose results nobody wants. It is not an Exception, or the SDK would try again."""


def has_threads() -> bool:
    return sys.platform != "emscripten"


def start(job: Callable[[], object]) -> threading.Thread:
    """The thread gets our context. That is how Jupyter knows which cell a print belongs to."""
    thread = threading.Thread(target=copy_context().run, args=[job], daemon=True)
    thread.start()
    return thread


def can_sleep_and_listen() -> bool:
    """Whether other work, such as taking a click, goes on during a `time.sleep`."""
    if has_threads():
        return True
    from pyodide.ffi import can_run_sync

    return bool(can_run_sync())  # only some browsers can set a running function aside


class Ticker:
    """Does a job at a steady rate while it is `running`. With no thread for that, it goes by calls of `nudge`."""

    def __init__(self, job: Callable[[], object], seconds: float) -> None:
        self.job = job
        self.seconds = seconds
        self.due = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        if not has_threads():
            yield
            return
        finished = threading.Event()

        def tick() -> None:
            while not finished.wait(self.seconds):
                self.job()

        with alongside(tick):
            try:
                yield
            finally:
                finished.set()

    def nudge(self) -> None:
        if not has_threads() and time.monotonic() >= self.due:
            self.job()
            self.due = time.monotonic() + self.seconds


def relay(produce: Callable[[], Iterable[Item]], on_silence: Callable[[float], object]) -> Generator[Item, None, None]:
    """Yield what `produce` yields in a thread. While nothing comes, `on_silence` gets the seconds, and may raise."""
    if not has_threads():
        yield from produce()
        return
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    given_up = start_producing(produce, inbox.put)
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


async def relay_async(produce: Callable[[], Iterable[Item]]) -> AsyncGenerator[Item, None]:
    """The same for async code, which has its own way to stop waiting."""
    inbox: asyncio.Queue[Any] = asyncio.Queue()
    event_loop = asyncio.get_running_loop()

    def deliver(item: Any) -> None:
        with suppress(RuntimeError):  # the event loop has closed, so nobody is waiting
            event_loop.call_soon_threadsafe(inbox.put_nowait, item)

    given_up = start_producing(produce, deliver)
    try:
        while True:
            item = await inbox.get()
            if item is END:
                return
            if isinstance(item, BaseException):
                raise item
            yield item
    finally:
        given_up.set()


def start_producing(produce: Callable[[], Iterable[Item]], deliver: Callable[[Any], None]) -> threading.Event:
    """Deliver each item from a new thread, and then END or an error. Setting the event that is returned ends it."""
    given_up = threading.Event()

    def work() -> None:
        unwanted.set(given_up)
        try:
            for item in produce():
                if given_up.is_set():
                    return
                deliver(item)
            deliver(END)
        except BaseException as error:
            deliver(error)

    start(work)
    return given_up


@contextmanager
def alongside(job: Callable[[], object]) -> Iterator[None]:
    """Run a job in a thread during the block, and wait for it afterwards. It is for the block to make it end."""
    thread = start(job)
    try:
        yield
    finally:
        thread.join()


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
        start(work)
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
    began = time.monotonic()
    outer = unwanted.get()
    while True:
        try:
            return inbox.get(timeout=TICK)
        except queue.Empty:
            pass
        if outer and outer.is_set():
            raise Abandoned
        on_silence(time.monotonic() - began)
