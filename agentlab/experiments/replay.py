"""One scripted job under several context strategies: what each sends, and what that would cost."""

import itertools
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace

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


def bills(strategies: dict[str, Context], prompt: str, tools: list[Tool], scripts: list[Script]) -> dict[str, Bill]:
    """If no tool changes anything, later strategies get the first one's results. In a browser, reading is slow."""
    results: dict[str, str] = {}
    made = {}
    for name, context in strategies.items():
        offered = tools
        if all(tool.read_only for tool in tools):
            offered = [remembering(tool, results) for tool in tools]
        made[name] = bill(context, prompt, offered, scripts)
    return made


def remembering(tool: Tool, results: dict[str, str]) -> Tool:
    calls = itertools.count()  # the same call may give something else later in the job

    def function(**arguments: object) -> str:
        key = json.dumps([tool.name, next(calls), arguments])
        if key not in results:
            results[key] = tool.run(arguments)
        return results[key]

    return replace(tool, function=function)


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
