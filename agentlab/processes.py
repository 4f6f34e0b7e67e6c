"""Starting and ending other programs. Python in a browser can do neither, so psutil is imported only where used."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from agentlab import background

GRACE = 0.1  # seconds for a process that is already on its way out
TAIL = 4000  # bytes of a partner's output that are kept


@dataclass
class Ending:
    status: int | None  # None after a timeout
    left_jobs: bool  # it finished while something that it had started was still running


def can_start() -> bool:
    return sys.platform not in ("emscripten", "wasi")


def probe(argv: list[str]) -> str | None:
    """Try a program out. None means that it succeeded, and anything else says why it did not."""
    name = Path(argv[0]).name
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
    except OSError:
        return f"{name} is not installed"
    except subprocess.TimeoutExpired:
        return f"{name} did not answer"
    if done.returncode == 0:
        return None
    return done.stderr.decode(errors="replace").strip() or "it failed to start"


def run(
    argv: list[str] | str, folder: Path, env: dict[str, str], timeout: float, read: Callable[[IO[bytes]], None]
) -> Ending:
    """Run a program with no input, and give its output to `read`. All that it started is ended with it."""
    process = subprocess.Popen(
        argv,
        shell=isinstance(argv, str),
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
    )
    output = process.stdout
    assert output
    family: set[Any] = set()  # gathered as we go, since some will leave the process group
    deadline = time.monotonic() + timeout
    status = None
    left_jobs = False
    try:
        reader = background.start(lambda: read(output))
        while status is None and time.monotonic() < deadline:
            try:
                status = process.wait(0.1)
            except subprocess.TimeoutExpired:
                family.update(descendants(process.pid))
        if status is not None and survivors(process.pid, family):
            time.sleep(GRACE)
            family.update(survivors(process.pid, family))
            left_jobs = bool(survivors(process.pid, family))
    finally:
        end(process, family)
    reader.join(1)
    return Ending(status, left_jobs)


class Partner:
    """A running program that we type lines at."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self.process = process
        self.family: set[Any] = set()
        self.counted_at = 0.0
        self.tail = b""

    def type(self, line: str) -> None:
        assert self.process.stdin
        with suppress(OSError):  # it has gone, as its status will show
            self.process.stdin.write(f"{line}\n".encode())

    def status(self) -> int | None:
        """None while it runs. Ask often, since this also notes its children while they can still be found."""
        if time.monotonic() - self.counted_at > GRACE:
            self.family.update(descendants(self.process.pid))
            self.counted_at = time.monotonic()
        return self.process.poll()

    def listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout as output:
            for piece in iter(lambda: output.read(65536), b""):
                self.tail = (self.tail + piece)[-TAIL:]

    def printed(self) -> str:
        return self.tail.decode("utf-8", errors="replace")


@contextmanager
def talking_to(argv: list[str], folder: Path, env: dict[str, str]) -> Iterator[Partner]:
    """Run a program for as long as the block lasts. All that it started is ended with it."""
    process = subprocess.Popen(
        argv,
        cwd=folder,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
    )
    assert process.stdin
    partner = Partner(process)
    try:
        reader = background.start(partner.listen)
        yield partner
    finally:
        partner.family.update(descendants(process.pid))
        partner.family.update(survivors(process.pid, partner.family))
        end(process, partner.family)
        process.stdin.close()
    reader.join(1)


def find(program: str) -> str:
    """Where a program is. On Windows this also finds `npx.cmd` for `npx`."""
    found = shutil.which(program)
    if not found:
        raise FileNotFoundError(f"{program} was not found, or is not a program that can be run.")
    return found


def hand_over(argv: list[str], env: dict[str, str]) -> int:
    """Run a program on our own terminal, and return its status as a shell would give it."""
    process = subprocess.Popen(argv, env=env)
    # Ctrl-C reaches the program by itself, and many an agent takes it to mean no more than "stop this turn".
    before = {signal.SIGINT: signal.signal(signal.SIGINT, lambda *_: None)}
    for name in ("SIGTERM", "SIGHUP"):  # Windows has no SIGHUP
        if hasattr(signal, name):
            number = getattr(signal, name)
            before[number] = signal.signal(number, lambda number, _: process.send_signal(number))
    try:
        status = process.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if status < 0:  # a signal ended it
        return 128 - status
    return status


def descendants(pid: int) -> list[Any]:
    import psutil

    try:
        return list(psutil.Process(pid).children(recursive=True))
    except psutil.Error:
        return []


def survivors(leader: int, family: set[Any]) -> list[Any]:
    """What still runs, of the family and of the session that `leader` began."""
    import psutil

    members = set(family)
    if sys.platform != "win32":  # Windows has no sessions
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                if os.getsid(pid) == leader:
                    members.add(psutil.Process(pid))
    running = []
    for member in members:
        with suppress(psutil.Error):
            if member.is_running() and member.status() != psutil.STATUS_ZOMBIE:
                running.append(member)
    return running


def is_a_strangers(pid: int) -> bool:
    """Whether another program's process has this id. An id is used again once its first owner has gone."""
    import psutil

    try:
        return bool(psutil.Process(pid).ppid() != os.getpid())
    except psutil.Error:
        return False


def kill_all(members: list[Any]) -> None:
    import psutil

    for member in members:
        with suppress(psutil.Error, OSError):
            member.kill()


def end(process: "subprocess.Popen[bytes]", family: set[Any]) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    kill_all([process, *family])
    process.wait()
