"""Edit descriptions, switch tools on and off, and see each result beside the one before."""

from typing import Any

import ipywidgets as widgets

from agentlab.experiments.compare import Case, Tools, compare, spec
from agentlab.messages import Json
from agentlab.views import comparison, style
from agentlab.views.panel import button, canvas, row


class Workbench:
    def __init__(self, tools: Tools, cases: list[Case], picker: Any) -> None:
        self.last, self.cases, self.picker = [spec(tool) for tool in tools], cases, picker
        self.original, self.result, self.log = self.last, canvas(), widgets.Output()
        self.editors = [
            (
                widgets.Checkbox(True, description=tool["name"], indent=False, layout={"width": "190px"}),
                widgets.Textarea(tool["description"], rows=2, continuous_update=False, layout={"flex": "1"}),
            )
            for tool in self.last
        ]
        self.go = button("Run", self.run, "primary")
        hint = canvas(style.div(style.SMALL, "A prompt whose tool is switched off counts as missed."))
        editors = widgets.VBox([row(*pair) for pair in self.editors])
        self.box = widgets.VBox([editors, hint, row(self.go), self.log, self.result])

    @property
    def tools(self) -> list[Json]:
        """The tools as they stand in the boxes."""
        pairs = zip(self.original, self.editors, strict=True)
        return [{**tool, "description": text.value} for tool, (on, text) in pairs if on.value]

    def run(self) -> None:
        self.go.disabled, tools = True, self.tools
        self.log.clear_output()
        known = {tool["name"]: tool["name"] for tool in self.original}  # even those that are off in both
        with self.log:
            try:
                report = compare({"last": self.last, "new": tools}, self.cases, self.picker, same_as=known)
                self.result.value, self.last = report._repr_html_() + comparison.misses(report, "new"), tools
            except Exception as error:
                self.result.value = style.box(style.RED, style.escape(str(error)))
            finally:
                self.go.disabled = False
