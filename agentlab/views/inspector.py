"""Stepping through a finished run, request by request, and saving one as a web page."""

import json
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from agentlab.jsonl import write_whole
from agentlab.messages import Json
from agentlab.trace import request_bodies
from agentlab.views import draw, style
from agentlab.views.kept import Kept, needs_running
from agentlab.views.panel import attended, button, canvas, row
from agentlab.views.story import Story


class Exchanges:
    def __init__(self, records: list[Json]) -> None:
        self.requests = [record for record in records if record["kind"] == "request"]
        self.responses = {record["n"]: record for record in records if record["kind"] == "response"}
        self.bodies = request_bodies(records)

    def picture(self, number: int, only_new: bool = False) -> style.Picture:
        """Request `number`, counted from 1, beside its reply."""
        if not 1 <= number <= len(self.requests):
            raise ValueError(f"There is no request {number}: this run has {len(self.requests)}.")
        request = self.requests[number - 1]
        body = self.bodies[request["n"]]
        if only_new and request["keep"]:
            body = {
                **request.get("settings", {}),
                "messages": [f"({request['keep']} sent before)", *request["add"]],
            }
        response = self.responses.get(request["n"], {})
        reply = response.get("message")
        if response.get("error"):
            reply = {"error": response["error"], **response["message"]}
        panes = [pane("sent", body), pane("received", reply)]
        return style.side_by_side(*panes, caption=f"Request {number} of {len(self.requests)} · {request['label']}")


def pane(title: str, value: Any) -> style.Picture:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    look = f"{style.MONO}max-height:380px;overflow-y:auto;"
    drawn = style.heading(title) + style.box(style.GREY, style.div(look, style.escape(text)))
    return style.Picture(drawn, f"{title}: {text}")


def inspector(records: list[Json], start: int = 1) -> Any:
    """A widget with a slider. Where nobody could move it, just the picture of one request."""
    exchanges = Exchanges(records)
    if not exchanges.requests:
        return style.Picture("", "There is nothing to inspect yet: no request has been sent.")
    start = min(start, len(exchanges.requests))
    first = exchanges.picture(start)
    if not attended():
        return first
    view = canvas(first.html)
    slider = widgets.IntSlider(start, min=1, max=len(exchanges.requests), description="Request")

    def show(change: Json) -> None:
        view.value = exchanges.picture(change["new"]).html

    def move(steps: int) -> None:
        slider.value += steps

    slider.observe(show, "value")
    back = button("◀ Back", lambda: move(-1))
    forward = button("Next ▶", lambda: move(1))
    kept = Kept(widgets.VBox([row(back, forward, slider), view]), needs_running("the inspector"))
    kept.keep(first)
    return kept


def export(records: list[Json], path: str | Path) -> None:
    """Write one HTML file that needs no script and no network."""
    exchanges = Exchanges(records)
    numbers = range(1, len(exchanges.requests) + 1)
    wire = "".join(style.details(f"Request {n}", exchanges.picture(n, only_new=True).html) for n in numbers)
    head = '<meta charset="utf-8"><meta name="color-scheme" content="light dark"><title>An agentlab run</title>'
    body = draw.picture(Story(records), whole=True).html + style.heading("the JSON of each request") + wire
    look = "font-family:system-ui,sans-serif;max-width:1130px;margin:24px auto;"
    page = f'<!doctype html><html lang="en">{head}<body style="{look}">{body}</html>'
    write_whole(Path(path), page.encode("utf-8"))
