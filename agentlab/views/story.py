"""A trace, retold as the cards and bars that every view draws. Each record is handled once, as it comes."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from agentlab import cost
from agentlab.events import AGENT_NOTE, Json, blocks, is_thinking, text_of


@dataclass
class Step:
    """A tool call, with all that became of it."""

    name: str
    input: Json
    preview: str = ""
    decision: str = ""
    result: str | None = None
    failed: bool = False

    @property
    def diff(self) -> str:
        """The approved preview, or for a hand-written loop, which has none, the edit's own arguments."""
        old, new = self.input.get("old_str"), self.input.get("new_str")
        if self.preview or not (isinstance(old, str) and isinstance(new, str)):
            return self.preview
        return "\n".join([*(f"-{line}" for line in old.splitlines()), *(f"+{line}" for line in new.splitlines())])

    @property
    def arguments(self) -> str:
        shown = {k: v for k, v in self.input.items() if not (self.diff and k in ("old_str", "new_str"))}
        return ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in shown.items())


@dataclass
class Card:
    role: str  # "user", "assistant", "agent" (text that the loop wrote), "note" or "error"
    text: str = ""
    index: int | None = None  # its place in `messages`
    depth: int = 0
    thinking: bool = False
    steps: list[Step] = field(default_factory=list)


@dataclass
class Bar:
    number: int
    parts: list[int]  # tools and system, re-sent history, new input, output
    cached: int
    depth: int
    mark: str = ""

    @property
    def total(self) -> int:
        return sum(self.parts)


@dataclass
class Sent:
    """What is remembered of a request until its conversation moves on."""

    fixed: int
    sizes: list[int]  # estimated tokens of each message
    new: int
    fixed_share: int | None = None  # of the counted total; kept while the tools and system stay the same
    replied: bool = False


def size_of(message: Json) -> int:
    return sum(map(cost.estimate, blocks(message.get("content"))))


class Story:
    def __init__(self, records: Iterable[Json] = ()) -> None:
        self.cards: list[Card] = []
        self.bars: list[Bar] = []
        self.marked: list[Bar] = []
        self.labels: dict[str, None] = {}
        self.totals, self.cached, self.tallest = [0, 0, 0, 0], 0, 1
        self.dollars: float | None = 0.0
        self.delegated, self.kept_out = 0, 0  # tokens that sub-agents used, and that never reached a parent
        self.estimated = False
        self.typing: str | None = None  # the reply so far, while one is awaited
        self._sent: dict[int, Sent] = {}
        self._steps: dict[tuple[int, str], Step] = {}
        self._depth, self._mark, self._summarising = 0, "", False
        self._runs: list[int] = []
        for record in records:
            self.add(record)

    def add(self, record: Json) -> None:
        kind = record["kind"]
        step = self._steps.get((self._depth, record.get("id", "")))
        if kind == "request":
            self._request(record)
        elif kind == "response" and record["n"] in self._sent:
            self._response(record, self._sent[record["n"]])
        elif kind == "text" and self.typing is not None:
            self.typing += record["text"]
        elif kind == "started":
            self._runs = [*self._runs, record["run"]] if record["parent"] in self._runs else [record["run"]]
            self._depth = len(self._runs) - 1
        elif kind == "stopped":
            if record["stop"] not in ("done", "error"):
                self.note(f"Stopped: {record['stop']}. {record['detail']}".strip())
            if self._depth and self.bars and self.bars[-1].depth == self._depth:
                self.kept_out += sum(self.bars[-1].parts[1:3])
            self._runs, self.typing = self._runs[:-1], None
            self._depth = max(0, len(self._runs) - 1)
        elif kind == "waiting":
            self.note(f"{record['reason']}: trying again in {record['seconds']:g} s.")
        elif kind in ("summarising", "summarised"):
            self._summarising = kind == "summarising"
            if record.get("ok") is False:
                self.note("The summary failed, so the history stays as it was.")
        elif kind == "compacted":
            self._mark = f"{record['how']}: {record['before']:,} → {record['after']:,} tokens"
            self.note(f"History {self._mark} (estimated).")
        elif step and kind == "preview":
            step.preview = record["text"]
        elif step and kind == "decision":
            step.decision = "approved" if record["approved"] else "denied"
        elif step and kind == "result":
            step.result, step.failed = record["text"], record["is_error"]

    def note(self, text: str, role: str = "note") -> None:
        self.cards.append(Card(role, text, depth=self._depth))

    def _request(self, record: Json) -> None:
        base, keep, added = self._sent.get(record["base"], Sent(0, [], 0)), record["keep"], record["add"]
        fixed = base.fixed
        if "settings" in record:
            fixed = sum(cost.estimate(record["settings"].get(name)) for name in ("tools", "system"))
        sizes = base.sizes[:keep] + [size_of(message) for message in added]
        answered = [i for i, message in enumerate(added) if message.get("role") == "assistant"]
        new = sum(sizes[keep + (answered[-1] + 1 if answered else 0) :]) if added else min(base.new, sum(sizes))
        self._sent[record["n"]] = Sent(fixed, sizes, new, base.fixed_share if fixed == base.fixed else None)
        if added and base.replied and added[0].get("role") == "assistant" and keep == len(base.sizes):
            del self._sent[record["base"]]
            added, keep = added[1:], keep + 1  # that reply has its card already
        elif not added and base.replied:
            self.note("The same messages are sent again.")
        self.labels[record["label"]] = None
        self.estimated |= record["source"] == "scripted"
        self.typing = ""
        for index, message in enumerate(added, keep):
            self._message(message, index)

    def _message(self, message: Json, index: int) -> None:
        content = blocks(message.get("content"))
        card = Card(str(message.get("role")), text_of(content), index, self._depth, any(map(is_thinking, content)))
        for block in content:
            if block.get("type") == "tool_use":
                arguments = block["input"] if isinstance(block.get("input"), dict) else {}
                card.steps.append(Step(str(block.get("name")), arguments))
                self._steps[self._depth, str(block.get("id"))] = card.steps[-1]
            elif block.get("type") == "tool_result":
                if (known := self._steps.get((self._depth, str(block.get("tool_use_id"))))) is None:
                    card.steps.append(known := Step("(no such call)", {}))
                known.result, known.failed = text_of(block.get("content")), bool(block.get("is_error"))
        if card.role == "user" and (self._summarising or card.text.startswith(AGENT_NOTE)):
            card.role = "agent"
        if card.text or card.steps or card.role == "assistant":
            self.cards.append(card)

    def _response(self, record: Json, sent: Sent) -> None:
        message, self.typing = record["message"], None
        if usage := message.get("usage"):
            # The total is counted by the source. Its split into three is ours, in proportion to length.
            total, history = cost.input_tokens(usage), max(1, sum(sent.sizes))
            fixed = sent.fixed_share = min(total, sent.fixed_share or total * sent.fixed // (sent.fixed + history))
            resent = (total - fixed) * (history - sent.new) // history
            parts = [fixed, resent, total - fixed - resent, usage.get("output_tokens") or 0]
            mark = "the request for a summary" if self._summarising else self._mark
            bar = Bar(len(self.bars) + 1, parts, usage.get("cache_read_input_tokens") or 0, self._depth, mark)
            self.bars.append(bar)
            self.delegated += bar.total if bar.depth else 0
            self.marked += [bar] if mark else []
            self._mark, self.tallest, self.cached = "", max(self.tallest, bar.total), self.cached + bar.cached
            self.totals = [a + b for a, b in zip(self.totals, parts, strict=True)]
            self.dollars = None if None in (self.dollars, record["dollars"]) else self.dollars + record["dollars"]
            self.estimated |= message.get("model") == cost.STAND_IN
        if record["error"]:
            self.note((f"HTTP {record['status']}: " if record["status"] >= 300 else "") + record["error"], "error")
        else:
            sent.replied = True
            self._message({**message, "role": "assistant"}, len(sent.sizes))
            if message.get("stop_reason") not in ("end_turn", "tool_use"):
                self.note(f"stop_reason: {message.get('stop_reason')}")

    def summary(self) -> str:
        count, about = len(self.bars), "estimated " * self.estimated
        price = cost.money(self.dollars)
        price += f" if this were {cost.DEFAULT_MODEL}" * (self.estimated and self.dollars is not None)
        return f"{count:,} request{'s' * (count != 1)} · {sum(self.totals):,} {about}tokens · {price}"

    def delegation(self) -> str:
        return f"Sub-agents used {self.delegated:,} of these, and kept {self.kept_out:,} out of the parent's history."

    def sample(self, most: int = 16) -> list[Bar]:
        """At most about `most` bars, evenly spread, with the latest compactions and the peak before each."""
        if len(self.bars) <= most:
            return self.bars
        picks = {round(i * (len(self.bars) - 1) / (most - 1)) for i in range(most)}
        picks |= {i for bar in self.marked[-5:] for i in (bar.number - 2, bar.number - 1) if i >= 0}
        return [self.bars[i] for i in sorted(picks)]

    def outline(self, most: int) -> list[Card]:
        """The first and last cards of a long run, with a note for the rest."""
        if len(self.cards) <= most:
            return self.cards
        gap = Card("note", f"{len(self.cards) - 6:,} more cards are left out here. The inspector has every request.")
        return [*self.cards[:3], gap, *self.cards[-3:]]
