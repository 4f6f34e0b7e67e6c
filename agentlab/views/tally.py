"""The counting half of a story: a bar for each request, and the totals."""

import json

from agentlab import cost
from agentlab.messages import Json
from agentlab.views.cards import Bar, Sent
from agentlab.views.histories import size_of
from agentlab.views.requests import Request
from agentlab.wire.steady import steady


class Tally:
    def __init__(self) -> None:
        self.bars: list[Bar] = []
        self.marked: list[Bar] = []  # those at which the history was shortened, or the cache was lost
        self.totals = [0, 0, 0, 0]
        self.cached = 0
        self.tallest = 1
        self.dollars: float | None = 0.0
        self.delegated = 0  # tokens that sub-agents used
        self.kept_out = 0  # tokens that never reached a parent
        self.estimated = False

    def count(self, bar: Bar, dollars: float | None) -> None:
        self.bars.append(bar)
        if bar.mark or bar.lost_cache:
            self.marked.append(bar)
        if bar.depth:
            self.delegated += bar.total
        self.tallest = max(self.tallest, bar.total)
        self.cached += bar.cached
        for place, tokens in enumerate(bar.parts):
            self.totals[place] += tokens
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
        """At most about `most` bars, evenly spread, with the latest marked ones and the bar before each."""
        if len(self.bars) <= most:
            return self.bars
        last = len(self.bars) - 1
        picks = {round(i * last / (most - 1)) for i in range(most)}
        for bar in self.marked[-5:]:
            place = bar.number - 1
            picks.add(place)
            picks.add(max(0, place - 1))
        return [self.bars[i] for i in sorted(picks)]


def fixed_size(request: Request) -> int:
    """Estimated tokens of what goes ahead of the messages."""
    tools = request.preamble.tools
    size = cost.estimate(request.preamble.system)
    if tools:
        size += cost.estimate(steady(json.dumps(tools, separators=(",", ":"))))
    if "claude" in request.model:
        size += cost.hidden_prompt(tools)
    return size


def measure(fixed: int, base: Sent, keep: int, added: list[Json]) -> Sent:
    """Estimate the parts of a request, given those of the request that it builds on."""
    sent = Sent(fixed, base.sizes[:keep], 0)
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
