"""The part of `lab` that says what answers: the chosen source, the stand-in, and a real model for behaviour."""

from pathlib import Path
from typing import Any

import anthropic

from agentlab.settings import SetupError, announce, setting
from agentlab.trace import Trace
from agentlab.views.panel import attended
from agentlab.wire.connect import Link, connect
from agentlab.wire.fallback import replay_or_script
from agentlab.wire.scripts import Script

RECORDINGS = Path(__file__).parent / "recordings"
FORM_LESSON = "00_start"


class Sources:
    def __init__(self, stem: str, scripts: list[Script], trace: Trace, links: list[Link]) -> None:
        """Every link that is made goes into `links`."""
        self.stem = stem
        self.scripts = scripts
        self.trace = trace
        self.links = links
        self.problems: list[str] = []  # to be told at the start of the lesson
        self.shipped: Link | None = None
        self.chosen = self._chosen()
        self.real = self._real()

    def stand_in(self, **options: Any) -> Link:
        return self._connect("scripted", **options)

    def _connect(self, source: str | None, **options: Any) -> Link:
        self.links.append(connect(source, trace=self.trace, scripts=self.scripts, pace=pace(), **options))
        return self.links[-1]

    def _replay(self, path: Path) -> Link:
        self.links.append(replay_or_script(path, self.stand_in(), pace()))
        return self.links[-1]

    def _chosen(self) -> Link:
        try:
            link = self._connect(None)
        except SetupError as error:
            if self.stem != FORM_LESSON:
                raise SetupError(f"{error}\nTo choose another source, use the form in lesson 00.") from None
            # The form that mends this is further down, so this one lesson must go on.
            self.problems.append(f"{error}\nThe stand-in answers until you choose again in the form below.")
            return self.stand_in()
        if link.source != "recorded":
            return link
        path = Path(setting("AGENTLAB_SOURCE") or "").expanduser()
        if self._lacks_this_lesson(path):
            self.problems.append(f"{announce(['AGENTLAB_SOURCE'])} {path} has no recording of this lesson.".lstrip())
            return self.stand_in()
        replay = self._replay(path)
        return Link(replay.client, replay.model, replay.trace, replay.tap, link.notice)

    def _lacks_this_lesson(self, path: Path) -> bool:
        """`agentlab record` names each file after its lesson. One with any other name could hold anything."""
        files = [path]
        if path.is_dir():
            files = list(path.glob("*.jsonl"))
        for file in files:
            named_after_a_lesson = file.stem[:2].isdigit() and file.stem[2:3] == "_"
            if file.stem == self.stem or not named_after_a_lesson:
                return False
        return True

    def _real(self) -> Link:
        file = RECORDINGS / f"{self.stem}.jsonl"
        if self.chosen.source == "scripted" and file.is_file():
            self.shipped = self._replay(file)
            return self.shipped
        return self.chosen

    def describe(self) -> str:
        said = f"Source: {self.chosen.label}. {self.chosen.notice}".rstrip()
        if self.shipped:
            return f"{said} Cells that show a real model are {self.shipped.label}."
        if self.chosen.source == "scripted":
            return f"{said} This lesson has no recorded run to replay."
        return said

    def unrecorded(self) -> anthropic.Anthropic:
        if self.chosen.source == "recorded":
            return self.stand_in().client
        return self.chosen.client


def pace() -> float:
    """Seconds for each streamed event: slow enough to watch, if anyone is watching."""
    if attended():
        return 0.03
    return 0
