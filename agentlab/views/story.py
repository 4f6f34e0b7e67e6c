"""A trace, retold as the cards and bars that every view draws. Each record is handled once, as it comes."""

from collections.abc import Iterable
from typing import cast

from agentlab import records as kinds
from agentlab.messages import Json
from agentlab.views.cards import NOT_SENT, Bar, Card, Sent, Step
from agentlab.views.dialogue import Dialogue
from agentlab.views.histories import size_of

__all__ = ["Bar", "Card", "Sent", "Step", "Story", "size_of"]

INTERRUPTED = "Stopped: interrupted."


class Story(Dialogue):
    """To what passed on the wire, it adds what an agent reports of itself."""

    def __init__(self, records: Iterable[Json] = ()) -> None:
        super().__init__()
        for record in records:
            self.add(record)

    def add(self, record: Json) -> None:
        self._tell(cast(kinds.Record, record))

    def _tell(self, record: kinds.Record) -> None:
        match record["kind"]:
            case "request":
                self._request(record)
            case "response":
                self._response(record)
            case "text":
                self._typed(record["text"])
            case "silent":
                if record["n"] == self.awaited:
                    self.silence = record["seconds"]
            case "started":
                self._started(record)
            case "stopped":
                self._stopped(record)
            case "waiting":
                self.note(f"{record['reason']}: trying again in {record['seconds']:g} s.")
            case "warning":
                if not self._warned:  # the transport and the agent may both notice one fault
                    self.note(record["text"])
                self._warned = True
            case "undone":
                self.note(record["text"])
            case "summarising":
                self._summarising = True
            case "summarised":
                self._summarising = False
                if not record["ok"]:
                    self.note("The summary failed, so the history stays as it was.")
            case "compacted":
                self._compacted(record)
            case "call":
                self._called(record["id"])
            case "preview" | "decision" | "result":
                self._step(record)
            case "exited":
                self.end_wait()
                if record["status"]:
                    self.note(f"The program exited with status {record['status']}.")
            case "running" | "history":
                pass  # nothing to draw
            case _:
                kinds.unknown(record)

    def _typed(self, text: str) -> None:
        if self.typing is not None:
            self.typing += text
            self.silence = 0

    def _called(self, call_id: str) -> None:
        """Calls are carried out in order. Going by that, we follow an agent that had to give a call a new id."""
        waiting = self._uncalled.get(self._depth)
        if waiting:
            self._steps[self._depth, call_id] = waiting.pop(0)

    def note(self, text: str, role: str = "note") -> None:
        self.cards.append(Card(role, text, depth=self._depth))

    def interrupt(self) -> None:
        """Say that a person ended the run. An agent has said so itself, but a hand-written loop has not."""
        self.end_wait()
        if not self.cards or self.cards[-1].text != INTERRUPTED:
            self.note(INTERRUPTED)

    def _started(self, record: kinds.Started) -> None:
        if record["parent"] not in self._runs:
            self._runs = []
        self._runs.append(record["run"])
        self._depth = len(self._runs) - 1

    def _stopped(self, record: kinds.Stopped) -> None:
        if record["stop"] not in ("done", "error"):
            self.note(f"Stopped: {record['stop']}. {record['detail']}".strip())
        if self._depth and self.bars and self.bars[-1].depth == self._depth:
            self.kept_out += sum(self.bars[-1].parts[1:3])
        self._runs = self._runs[:-1]
        self._depth = max(0, len(self._runs) - 1)
        self.typing = None
        self.silence = 0

    def _compacted(self, record: kinds.Compacted) -> None:
        self._mark = f"{record['how']}: {record['before']:,} → {record['after']:,} tokens"
        self.note(f"History {self._mark} (estimated).")
        for (depth, _), step in self._steps.items():
            if depth == self._depth and step.fate == NOT_SENT:
                step.fate = "folded into the shortened history"

    def _step(self, record: kinds.Preview | kinds.Decision | kinds.Result) -> None:
        step = self._steps.get((self._depth, record.get("id", "")))
        if step is None:
            return
        if record["kind"] == "preview":
            step.preview = record["text"]
        elif record["kind"] == "result":
            step.result = record["text"]
            step.failed = record["is_error"]
        elif record["approved"]:
            step.decision = "approved"
        else:
            step.decision = "denied"

    def outline(self, most: int) -> list[Card]:
        """The first and last cards of a long run, with a note for the rest."""
        if len(self.cards) <= most:
            return self.cards
        gap = Card("note", f"{len(self.cards) - 6:,} more cards are left out here. The inspector has every request.")
        return [*self.cards[:3], gap, *self.cards[-3:]]
