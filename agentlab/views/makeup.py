"""What the last request was made of: one folded line, which opens on the system prompt, the tools and their results."""

import json

from agentlab.messages import Json
from agentlab.views import style
from agentlab.views.requests import Request
from agentlab.views.shares import Shares, shares_of
from agentlab.views.style import AMBER, GREY, MONO, SMALL, div, escape

MOST_ROWS = 30  # of tools, and of results
SYSTEM_TIMES = 10  # the system prompt may be this many times as long as another text, before it is cut short


def headline(shares: Shares) -> str:
    return f"Last request (estimated): {shares.summary()}"


def makeup_html(request: Request, limit: int | None) -> str:
    shares = shares_of(request)
    if shares.history == shares.total:
        return ""  # a plain chat has no parts to tell apart
    rows = []
    if shares.system:
        system_limit = limit
        if limit is not None:
            system_limit = limit * SYSTEM_TIMES
        rows.append(opening(row("system prompt", shares.system, shares), request.preamble.system, system_limit))

    tools = first_rows(shares.each_tool, limit)
    for name in tools:
        label = row(f"tool: {name}", tools[name], shares)
        rows.append(opening(label, tool_text(request.preamble.by_name[name]), limit))
    if len(tools) < len(shares.each_tool):
        rest = shares.tools - sum(tools.values())
        rows.append(plain(row(f"{len(shares.each_tool) - len(tools)} smaller tools", rest, shares)))
    if shares.hidden:
        rows.append(plain(row("added by the API, for tools", shares.hidden, shares)))

    rows.append(plain(row("history", shares.history, shares, AMBER)))
    for name, tokens in first_rows(shares.results, limit).items():
        rows.append(plain(row(f"↳ results of {name}", tokens, shares, AMBER)))
    return div("margin-top:4px;", style.details(headline(shares), div("margin:4px 0 0 12px;", *rows)))


def first_rows(tokens: dict[str, int], limit: int | None) -> dict[str, int]:
    if limit is None:
        return tokens
    return {name: tokens[name] for name in list(tokens)[:MOST_ROWS]}


def row(name: str, tokens: int, shares: Shares, colour: style.Colour = GREY) -> str:
    cells = [
        div("flex:1;overflow-wrap:anywhere;", escape(name)),
        div("flex:1;", style.stack([(tokens / shares.total, colour)], 9)),
        div("width:60px;text-align:right;", f"{tokens:,}"),
        div(f"{SMALL}width:44px;text-align:right;", escape(shares.percent(tokens))),
    ]
    return div("display:inline-flex;align-items:center;width:90%;max-width:620px;font-size:12px;", *cells)


def plain(label: str) -> str:
    """A row with nothing to open, lined up with those that have a marker."""
    return div("padding-left:14px;", label)


def opening(label: str, text: str, limit: int | None) -> str:
    if limit is not None and len(text) > limit:
        text = f"{text[:limit]}\n[The inspector has the rest.]"
    inner = style.box(GREY, div(f"{MONO}max-height:320px;overflow-y:auto;", escape(text)))
    return f'<details><summary style="cursor:pointer;">{label}</summary>{inner}</details>'


def tool_text(tool: Json) -> str:
    """The description as it reads, and then the rest as JSON."""
    rest = {name: value for name, value in tool.items() if name not in ("name", "description")}
    return f"{tool.get('description', '')}\n\n{json.dumps(rest, ensure_ascii=False)}".strip()


def makeup_text(request: Request) -> list[str]:
    shares = shares_of(request)
    if shares.history == shares.total:
        return []
    lines = [headline(shares)]
    if shares.each_tool:
        lines.append(f"  tools: {listed(shares.each_tool, shares)}")
    if shares.results:
        lines.append(f"  results in the history: {listed(shares.results, shares)}")
    return lines


def listed(tokens: dict[str, int], shares: Shares) -> str:
    return ", ".join(f"{name} {shares.percent(size)}" for name, size in tokens.items())
