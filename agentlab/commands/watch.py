"""`agentlab watch -- COMMAND`: run any agent, and trace what it sends."""

import datetime
import sys
from argparse import Namespace
from pathlib import Path

from agentlab import processes
from agentlab.jsonl import appender
from agentlab.messages import Json
from agentlab.records import is_kept
from agentlab.settings import home, setting
from agentlab.toolbox.saving import back_up
from agentlab.trace import HEADER, Trace
from agentlab.views.shares import shares
from agentlab.views.story import Story
from agentlab.views.style import visible
from agentlab.wire.connect import Link, connect
from agentlab.wire.loopback import serving

NO_REQUEST = (
    "No request came. The program may take its server or its key from settings of its own: "
    "they must be those in ANTHROPIC_BASE_URL and ANTHROPIC_API_KEY."
)


def main(args: Namespace) -> int:
    program = processes.find(args.command[0])
    link = connect(args.source, args.model)
    file = fresh_file(args.out)
    saver = Saver(file)
    link.trace.listeners.append(saver.save)
    model = forced_model(link, args)
    label = link.tap.label.replace("{model}", model or "the model that the program names")
    tell(f"[{label}] {link.notice}")
    tell(f"Saving to {file}")

    with serving(link, model) as port:
        status = processes.hand_over([program, *args.command[1:]], port.environment())
    link.trace.add({"kind": "exited", "status": status})

    sum_up(link.trace)
    if saver.problem:
        tell(f"The trace could not be saved to its end: {saver.problem}")
    tell(f'To see it as a page: agentlab export "{file}"')
    return status


def tell(line: str) -> None:
    """Standard output is the program's, so that a pipe gets just what it would without us."""
    print(visible(line.rstrip()), file=sys.stderr, flush=True)


def forced_model(link: Link, args: Namespace) -> str | None:
    """An agent asks for some Claude, of which Ollama has none. Elsewhere it has its way, unless you name a model."""
    source = args.source or setting("AGENTLAB_SOURCE")
    if args.model or setting("AGENTLAB_MODEL") or source == "ollama":
        return link.model
    return None


def fresh_file(out: Path | None) -> Path:
    if out is None:
        now = datetime.datetime.now(datetime.UTC)
        return home() / "watched" / f"{now:%Y%m%d-%H%M%S-%f}.jsonl"
    if out.suffix == ".html":
        raise ValueError("--out takes the trace, such as run.jsonl. Then `agentlab export run.jsonl` makes the page.")
    if out.is_file():
        backup = back_up(out)
        backup.chmod(out.stat().st_mode)  # a trace holds the user's code, and is private
        tell(f"The earlier {out} is now {backup}")
        out.unlink()
    return out


class Saver:
    """A full disk must not bring down the program that is being watched."""

    def __init__(self, file: Path) -> None:
        self.append = appender(file, HEADER)
        self.problem = ""

    def save(self, record: Json) -> None:
        if self.problem or not is_kept(record):
            return  # after a gap, later requests would build on one that is not there
        try:
            self.append(record)
        except OSError as error:
            self.problem = str(error)


def sum_up(trace: Trace) -> None:
    story = Story(trace.records)
    if not story.labels:
        tell(NO_REQUEST)
        return
    tell(f"[{'; '.join(story.labels)}] {story.summary()}")
    made_of = shares(trace).summary()
    if made_of:
        tell(f"Its last request, by estimated tokens: {made_of}")
    errors = [record["error"] for record in trace.records if record["kind"] == "response" and record["error"]]
    if errors:
        tell(f"Requests that failed: {len(errors):,}. The last: {errors[-1]}")
