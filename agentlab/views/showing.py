"""The panel outside a lesson: for any link, for any trace, and for a file that `agentlab watch` is writing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agentlab.jsonl import follow_lines
from agentlab.trace import HEADER, Trace
from agentlab.views import draw
from agentlab.views.errors import one_line_errors
from agentlab.views.panel import Panel
from agentlab.views.story import Story

PAUSE = 0.1  # seconds between looks at a file


@contextmanager
def watching(trace: Trace) -> Iterator[Panel]:
    trace.mark()
    panel = Panel(trace)
    with one_line_errors(), panel.shown():
        yield panel


def bundle(trace: Trace) -> dict[str, str]:
    story = Story(trace.records)
    if not story.cards:
        return {"text/plain": "An empty trace: no request has been sent yet."}
    picture = draw.picture(story)
    return {"text/html": picture.html, "text/plain": repr(picture)}


def follow(path: str | Path) -> None:
    """Show live what `agentlab watch --out PATH` saves, until its program exits or the kernel is interrupted."""
    path = Path(path).expanduser()
    if not path.exists():
        print(f"Waiting for: agentlab watch --out {path.resolve()} -- COMMAND")
    trace = Trace()
    with suppress(KeyboardInterrupt), watching(trace):
        for record in follow_lines(path, HEADER):
            if record is None:
                time.sleep(PAUSE)
                continue
            trace.add(record)
            if record["kind"] == "exited":
                return
