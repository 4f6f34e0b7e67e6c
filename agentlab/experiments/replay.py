"""One scripted job under several context strategies: what each sends, and what that would cost."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from agentlab import cost
from agentlab.agent.context import Context
from agentlab.agent.limits import Limits
from agentlab.agent.loop import Agent
from agentlab.agent.tools import Tool
from agentlab.trace import Trace, request_bodies
from agentlab.views import style
from agentlab.views.story import Story
from agentlab.wire import standin
from agentlab.wire.connect import connect
from agentlab.wire.scripts import Script


@dataclass(frozen=True)
class Bill:
    trace: Trace
    stop: str
    tokens: int
    largest: int  # one request's input and output, as in a bar of the panel
    dollars: float


def bill(context: Context, prompt: str, tools: list[Tool], scripts: Iterable[Script]) -> Bill:
    link = connect("scripted", cost.DEFAULT_MODEL, scripts=scripts, max_requests=10_000)
    limits = Limits(steps=None, seconds=None, tokens=None, dollars=None)
    agent = Agent(link.client, link.model, tools, context=context, limits=limits, on_event=link.trace.add)
    result = agent.run(prompt)
    largest = Story(link.trace.records).tallest
    return Bill(link.trace, result.stop, result.tokens, largest, result.dollars or 0)


def chart(bills: dict[str, Bill], look_for: list[str]) -> style.Picture:
    tokens = []
    prices = []
    rows = []
    for name, b in bills.items():
        label = name
        if b.stop != "done":
            label = f"{name} (stopped: {b.stop})"
        tokens.append((label, b.tokens, f"{b.tokens:,}"))
        prices.append((label, b.dollars, cost.money(b.dollars)))
        last = json.dumps([*request_bodies(b.trace.records).values()][-1], ensure_ascii=False)
        row = [name, f"{b.largest:,}"]
        for text in look_for:
            as_sent = json.dumps(text, ensure_ascii=False)[1:-1]
            if as_sent in last:
                row.append("yes")
            else:
                row.append("no")
        rows.append(row)
    table = style.table(["strategy", "largest request", *(f'still sends "{text}"' for text in look_for)], rows)
    charts = [
        style.bar_chart("estimated tokens in all", tokens, (120, 70)),
        style.bar_chart(f"cost at {cost.DEFAULT_MODEL} prices", prices, (120, 60)),
    ]
    page = style.chip(standin.LABEL, style.AMBER), style.columns(*charts), style.div("margin-top:10px;", table.html)
    return style.Picture(style.frame(*page), "\n\n".join([f"[{standin.LABEL}]", *(p.text for p in [*charts, table])]))
