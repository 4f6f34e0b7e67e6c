"""The two things about a server's process that the MCP SDK leaves to us: what it said, and what it left running."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from agentlab import processes

TAIL = 400  # bytes of standard error that go into a message


class ServerProcess:
    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="agentlab-mcp-", ignore_cleanup_errors=True)
        self._pid_file = Path(self._folder.name, "pid")
        self._log_file = Path(self._folder.name, "stderr")
        self._family: set[Any] = set()
        self.log = self._log_file.open("w", encoding="utf-8")  # a notebook's sys.stderr cannot be handed to a process

    def wrapped(self, command: list[str]) -> list[str]:
        """The SDK keeps the process id to itself. So a shell notes its own id, and then becomes the server."""
        if sys.platform == "win32":
            return command  # there the SDK's job object ends the whole family
        return ["/bin/sh", "-c", 'echo $$ > "$0" && exec "$@"', str(self._pid_file), *command]

    def note_family(self) -> None:
        """Once the server has gone, nothing leads to a child that has left its session."""
        pid = self._pid()
        if pid:
            self._family.update(processes.descendants(pid))

    def kill(self) -> None:
        self.note_family()
        pid = self._pid()
        if pid:
            processes.kill_all(processes.survivors(pid, self._family))

    def last_words(self) -> str:
        """The end of its standard error, on one line."""
        with self._log_file.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - TAIL))
            text = file.read().decode("utf-8", "replace")
        return " ".join(text.split())

    def tidy_up(self) -> None:
        self.log.close()
        self._folder.cleanup()

    def _pid(self) -> int | None:
        if not self._pid_file.exists():
            return None
        text = self._pid_file.read_text(encoding="utf-8")
        if not text or processes.is_a_strangers(int(text)):
            return None
        return int(text)
