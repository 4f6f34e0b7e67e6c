"""run_command: a shell that cannot hang, flood the history, or read the keys in this process's environment."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from agentlab.agent.run import current
from agentlab.agent.tools import Tool, ToolError, tool
from agentlab.toolbox.sandbox import Sandbox, bubblewrap, why_not
from agentlab.toolbox.workspace import Workspace

KEPT = 6_000  # bytes from each end of the output
PASSED_ON = {  # an allow-list, because a secret can have any name
    *("HOME", "USER", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "VIRTUAL_ENV"),
    *("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERPROFILE"),
}


def command_tool(
    workspace: Workspace, timeout: float = 60, *, sandbox: Sandbox | None = bubblewrap, unsandboxed: bool = False
) -> Tool:
    """Where the sandbox does not start, each command needs a person's yes, unless `unsandboxed` accepts the risk."""
    problem = why_not(sandbox)

    def preview(command: str) -> str:
        return f"$ {command}" + (f"\nNOT SANDBOXED ({problem}): this can do all that you can." if problem else "")

    @tool(preview=preview, always_ask=bool(problem) and not unsandboxed)
    def run_command(command: str) -> str:
        """Run a shell command in the workspace, such as its tests or a linter, and get what it prints. It cannot
        take input. To read, search or edit files, use the tools for that.

        Args:
            command: One shell command line.
        """
        shell = ["/bin/sh", "-c", command]
        argv = sandbox(workspace, shell) if sandbox and not problem else command if os.name == "nt" else shell
        run = current.get()
        seconds = min(timeout, run.budget.seconds_left()) if run else timeout
        status, output = execute(argv, workspace.root, seconds)
        if status is None:
            raise ToolError(f"The command timed out after {seconds:.3g} s and was ended.\n{output}".rstrip())
        if status:
            raise ToolError(f"Exit status {status}.\n{output}".rstrip())
        return output or "(exit status 0, no output)"

    return run_command


def environment(folder: Path) -> dict[str, str]:
    """The project's own virtual environment comes first on PATH, then the active one, then this Python's."""
    venvs = [folder / ".venv", *(Path(env) for env in [os.environ.get("VIRTUAL_ENV")] if env)]
    first = [*(venv / ("Scripts" if os.name == "nt" else "bin") for venv in venvs), Path(sys.executable).parent]
    return {
        **{name: value for name, value in os.environ.items() if name.upper() in PASSED_ON},
        "PATH": os.pathsep.join([*map(str, first), os.environ.get("PATH", os.defpath)]),
        # Python trusts cached bytecode if a file's size and second are the same, as they can be after a quick edit.
        **{"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUTF8": "1", "NO_COLOR": "1", "TERM": "dumb"},
    }


def execute(argv: list[str] | str, folder: Path, timeout: float) -> tuple[int | None, str]:
    """Return the exit status (None after a timeout) and the output. All that the command started is ended."""
    process = subprocess.Popen(
        argv,
        shell=isinstance(argv, str),
        cwd=folder,
        env=environment(folder),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
    )
    output = Ends()
    reader = threading.Thread(target=output.drain, args=[process.stdout], daemon=True)
    family: set[psutil.Process] = set()  # gathered as we go, since some will leave the process group
    deadline, status = time.monotonic() + timeout, None
    try:
        reader.start()
        while status is None and time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(0.1)
            with suppress(psutil.Error):
                family.update(psutil.Process(process.pid).children(recursive=True) if status is None else [])
    finally:
        with suppress(AttributeError, OSError):  # Windows has no process groups
            os.killpg(process.pid, signal.SIGKILL)
        for member in [process, *family]:
            with suppress(psutil.Error, OSError):
                member.kill()
        process.wait()
    reader.join(1)
    return status, output.text()


class Ends:
    """The head and the tail of a stream of any length. Errors tend to be at one end or the other."""

    def __init__(self) -> None:
        self.head, self.tail, self.size = b"", b"", 0

    def drain(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(65_536):
                room = KEPT - len(self.head)
                self.head, self.tail = self.head + chunk[:room], (self.tail + chunk[room:])[-KEPT:]
                self.size += len(chunk)

    def text(self) -> str:
        missing = self.size - len(self.head) - len(self.tail)
        data = self.head + (f"\n[{missing:,} bytes cut]\n".encode() if missing else b"") + self.tail
        return data.decode("utf-8", "replace").replace("\r\n", "\n").rstrip()
