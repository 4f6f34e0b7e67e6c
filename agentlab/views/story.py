"""A trace, retold as the cards and bars that every view draws. Each record is handled once, as it comes."""

import json
from collections.abc import Iterable
from typing import Any, cast

from agentlab import cost
from agentlab import records as kinds
from agentlab.messages import Json, blocks, is_fold, is_note, is_thinking, text_of
from agentlab.views.cards import NOT_SENT, Bar, Card, Sent, Step
from agentlab.wire.steady import steady

__all__ = ["Bar", "Card", "Sent", "Step", "Story", "size_of"]

INTERRUPTED = "Stopped: interrupted."


def size_of(message: Json) -> int:
    return sum(cost.estimate(block) for block in blocks(message.get("content")))


def as_messages(sent: list[Any]) -> list[Json]:
    """A learner's list may hold anything, and that is just when they need to see it."""
    messages = []
    for item in sent:
        if isinstance(item, dict):
            messages.append(item)
        else:
            messages.append({"role": "(not a message)", "content": json.dumps(item, ensure_ascii=False)})
    return messages


def fixed_size(settings: Json) -> int:
    """Estimated tokens of what goes ahead of the messages in every request."""
    size = cost.estimate(settings.get("system"))
    tools = settings.get("tools")
    if tools:
        size += cost.estimate(steady(json.dumps(tools, separators=(",", ":"))))
    if "claude" in str(settings.get("model")):
        size += cost.hidden_prompt(tools)
    return size


class Story:
    def __init__(self, records: Iterable[Json] = ()) -> None:
        self.cards: list[Card] = []
        self.bars: list[Bar] = []
        self.marked: list[Bar] = []
        self.labels: dict[str, None] = {}
        self.totals = [0, 0, 0, 0]
        self.cached = 0
        self.tallest = 1
        self.dollars: float | None = 0.0
        self.delegated = 0  # tokens that sub-agents used
        self.kept_out = 0  # tokens that never reached a parent
        self.estimated = False
        self.awaited: int | None = None  # the number of the request that has no reply yet
        self.typing: str | None = None  # that reply so far
        self.silence = 0  # seconds for which its server has sent nothing
        self._sent: dict[int, Sent] = {}
        self._steps: dict[tuple[int, str], Step] = {}
        self._outgoing: list[Step] = []  # the steps whose results the latest request was the first to carry
        self._uncalled: dict[int, list[Step]] = {}  # by depth: the latest reply's steps that have not begun
        self._runs: list[int] = []
        self._depth = 0
        self._mark = ""
        self._summarising = False
        self._warned = False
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

    def end_wait(self) -> None:
        self.awaited = None
        self.typing = None
        self.silence = 0

    def interrupt(self) -> None:
        """Say that a person ended the run. An agent has said so itself, but a hand-written loop has not."""
        self.end_wait()
        if not self.cards or self.cards[-1].text != INTERRUPTED:
            self.note(INTERRUPTED)

    def withdraw(self, fate: str = NOT_SENT) -> None:
        """The latest request did not reach a model after all, so neither did the results in it."""
        for step in self._outgoing:
            step.fate = fate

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

    def _request(self, record: kinds.Request) -> None:
        base = self._sent.get(record["base"], Sent(0, [], 0))
        self._sent[record["n"]] = measure(record, base)
        keep = record["keep"]
        added = as_messages(record["add"])
        if added and base.replied and added[0].get("role") == "assistant" and keep == len(base.sizes):
            del self._sent[record["base"]]
            added = added[1:]  # that reply has its card already
            keep += 1
        elif not added and base.replied:
            self.note("The same messages are sent again.")
        self.labels[record["label"]] = None
        if record["source"] == "scripted":
            self.estimated = True
        self.awaited = record["n"]
        self.typing = ""
        self.silence = 0
        self._warned = False

        # Results that an earlier request failed to deliver go again, if this one keeps their message.
        self._outgoing = [step for step in self._outgoing if step.fate and step.index < keep]
        self.withdraw("")
        for index, message in enumerate(added, keep):
            self._message(message, index)

    def _message(self, message: Json, index: int) -> None:
        content = blocks(message.get("content"))
        card = Card(str(message.get("role", "(no role)")), text_of(content), index, self._depth)
        card.thinking = any(is_thinking(block) for block in content)
        for block in content:
            if block.get("type") == "tool_use":
                self._call(block, card)
            elif block.get("type") == "tool_result":
                self._result(block, card, index)
        if card.role == "user" and (self._summarising or is_note(message) or is_fold(message)):
            card.role = "agent"
        if card.role == "assistant":
            self._uncalled[self._depth] = list(card.steps)
        if card.text or card.steps or card.role == "assistant":
            self.cards.append(card)

    def _call(self, block: Json, card: Card) -> None:
        step = Step(str(block.get("name")), {})
        if isinstance(block.get("input"), dict):
            step.input = block["input"]
        card.steps.append(step)
        self._steps[self._depth, str(block.get("id"))] = step

    def _result(self, block: Json, card: Card, index: int) -> None:
        step = self._steps.get((self._depth, str(block.get("tool_use_id"))))
        if step is None:
            step = Step("(no such call)", {})
            card.steps.append(step)
        step.result = text_of(block.get("content"))
        step.failed = bool(block.get("is_error"))
        step.index = index
        step.fate = ""
        card.follows_results = True
        self._outgoing.append(step)

    def _response(self, record: kinds.Response) -> None:
        sent = self._sent.get(record["n"])
        if sent is None:
            return  # its request came before this story began
        message = record["message"]
        if record["n"] == self.awaited:
            self.end_wait()
        if message.get("usage"):
            self._bar(message["usage"], sent)
            self._pay(record["dollars"])
            if message.get("model") == cost.STAND_IN:
                self.estimated = True
        if record["error"]:
            self._failure(record["status"], record["error"])
            return
        sent.replied = True
        self._message({**message, "role": "assistant"}, len(sent.sizes))
        if message.get("stop_reason") not in ("end_turn", "tool_use"):
            self.note(f"stop_reason: {message.get('stop_reason')}")

    def _failure(self, status: int, error: str) -> None:
        if status == 0:
            self.withdraw("in a request that got no answer")
        elif status == 402:  # the status with which our own cap holds a request back
            self.withdraw()
        if status >= 300:
            error = f"HTTP {status}: {error}"
        self.note(error, "error")

    def _bar(self, usage: Json, sent: Sent) -> None:
        parts = [*sent.split(cost.input_tokens(usage)), usage.get("output_tokens") or 0]
        cached = usage.get("cache_read_input_tokens") or 0
        bar = Bar(len(self.bars) + 1, parts, cached, self._depth, self._mark)
        if self._summarising:
            bar.mark = "the request for a summary"
        self._mark = ""
        self.bars.append(bar)
        if bar.mark:
            self.marked.append(bar)
        if bar.depth:
            self.delegated += bar.total
        self.tallest = max(self.tallest, bar.total)
        self.cached += cached
        for place, tokens in enumerate(parts):
            self.totals[place] += tokens

    def _pay(self, dollars: float | None) -> None:
        if self.dollars is None or dollars is None:
            self.dollars = None
        else:
            self.dollars += dollars

    def summary(self) -> str:
        requests = f"{len(self.bars):,} requests"
        if len(self.bars) == 1:
            requests = "1 request"
        unit = "tokens"
        price = cost.money(self.dollars)
        if self.estimated:
            unit = "estimated tokens"
        if self.estimated and self.dollars is not None:
            price += f" if this were {cost.DEFAULT_MODEL}"
        return f"{requests} · {sum(self.totals):,} {unit} · {price}"

    def delegation(self) -> str:
        return f"Sub-agents used {self.delegated:,} of these, and kept {self.kept_out:,} out of the parent's history."

    def sample(self, most: int = 16) -> list[Bar]:
        """At most about `most` bars, evenly spread, with the latest compactions and the peak before each."""
        if len(self.bars) <= most:
            return self.bars
        last = len(self.bars) - 1
        picks = {round(i * last / (most - 1)) for i in range(most)}
        for bar in self.marked[-5:]:
            place = bar.number - 1
            picks.add(place)
            picks.add(max(0, place - 1))
        return [self.bars[i] for i in sorted(picks)]

    def outline(self, most: int) -> list[Card]:
        """The first and last cards of a long run, with a note for the rest."""
        if len(self.cards) <= most:
            return self.cards
        gap = Card("note", f"{len(self.cards) - 6:,} more cards are left out here. The inspector has every request.")
        return [*self.cards[:3], gap, *self.cards[-3:]]


def measure(request: kinds.Request, base: Sent) -> Sent:
    """Estimate the parts of a request, given those of the request that it builds on."""
    keep = request["keep"]
    added = as_messages(request["add"])
    sent = Sent(base.fixed, base.sizes[:keep], 0)
    if "settings" in request:
        sent.fixed = fixed_size(request["settings"])
    if sent.fixed == base.fixed:
        sent.fixed_share = base.fixed_share
    if not added:
        sent.new = min(base.new, sum(sent.sizes))
    for message in added:
        size = size_of(message)
        sent.sizes.append(size)
        sent.new += size
        if message.get("role") == "assistant":  # only what follows the model's last reply is new to it
            sent.new = 0
    return sent
