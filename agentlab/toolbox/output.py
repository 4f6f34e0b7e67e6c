"""What a command printed, as the model should see it: plain text, and not too much of it."""

import re
from typing import IO

KEPT = 6_000  # bytes from each end of the output
CHUNK = 65_536
ESCAPES = re.compile(
    rb"\x1b\[[0-?]*[ -/]*[@-~]"  # colours and cursor movements
    rb"|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # window titles and links
    rb"|\x1b[ -/]*[0-~]"  # the short ones, such as a change of character set
)
TO_LINE_START = re.compile(rb"\x1b\[[01]?G")  # another way to write \r
LINES_UP = re.compile(rb"\x1b\[(\d{0,4})[AF]")
REDRAWN = 200  # the most lines that a display of several progress bars can go back over


class Ends:
    """The head and the tail of a stream of any length. Errors tend to be at one end or the other."""

    def __init__(self) -> None:
        self.head = b""
        self.tail = b""
        self.size = 0
        self.screen = Screen()

    def drain(self, pipe: IO[bytes]) -> None:
        """Clean first and clip afterwards, or a progress bar would use up the room."""
        with pipe:
            chunk = pipe.read(CHUNK)
            while chunk:
                self.keep(self.screen.write(chunk))
                chunk = pipe.read(CHUNK)

    def keep(self, data: bytes) -> None:
        room = KEPT - len(self.head)
        self.head += data[:room]
        self.tail = (self.tail + data[room:])[-KEPT:]
        self.size += len(data)

    def text(self) -> str:
        self.keep(self.screen.clear())
        missing = self.size - len(self.head) - len(self.tail)
        gap = b""
        if missing:
            gap = f"\n[{missing:,} bytes cut]\n".encode()
        return (self.head + gap + self.tail).decode("utf-8", "replace").rstrip()


class Screen:
    """Holds back the last lines, since a program may yet draw over them."""

    def __init__(self) -> None:
        self.lines: list[bytes] = []
        self.unfinished = b""  # left as it came, because a chunk can end in the middle of a code

    def write(self, chunk: bytes) -> bytes:
        """Take more output, and return the text that can no longer change."""
        data = self.unfinished + chunk
        *finished, self.unfinished = data.split(b"\n")
        if re.search(rb"[\x1b\r\x08]", data):
            for line in finished:
                self.add(line)
        else:
            self.lines += finished
        if len(self.unfinished) > CHUNK:
            return self.shorten()
        settled = self.lines[:-REDRAWN]
        del self.lines[:-REDRAWN]
        return b"\n".join([*settled, b""])

    def add(self, line: bytes) -> None:
        for count in LINES_UP.findall(line):
            del self.lines[-max(int(count or 1), 1) :]
        self.lines.append(last_drawn(line))

    def shorten(self) -> bytes:
        """A line that never ends must not fill the memory."""
        line = TO_LINE_START.sub(b"\r", self.unfinished)
        cut = line.rfind(b"\x1b", -256)
        if cut == -1:
            cut = len(line) - 1
        self.unfinished = line[:cut]
        if b"\r" in self.unfinished:
            drawing = last_drawn(self.unfinished)
            if self.unfinished.endswith(b"\r"):
                drawing += b"\r"
            self.unfinished = drawing + line[cut:]
            return b""
        settled = self.clear()
        self.unfinished = line[cut:]
        return settled

    def clear(self) -> bytes:
        """Return all that was held back."""
        self.add(self.unfinished)
        text = b"\n".join(self.lines)
        self.lines = []
        self.unfinished = b""
        return text


def last_drawn(line: bytes) -> bytes:
    """One line without its codes. Where it was drawn several times, the last drawing counts."""
    line = TO_LINE_START.sub(b"\r", line)
    line = ESCAPES.sub(b"", line).replace(b"\x1b", b"")
    line = line.rstrip(b"\r").rpartition(b"\r")[2]
    first, *after_backspaces = line.split(b"\x08")
    drawn = bytearray(first)
    for piece in after_backspaces:
        while drawn and 0x80 <= drawn[-1] < 0xC0:  # the later bytes of one UTF-8 character
            del drawn[-1]
        del drawn[-1:]
        drawn += piece
    return bytes(drawn)
