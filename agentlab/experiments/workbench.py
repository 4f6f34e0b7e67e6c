"""Edit descriptions, switch tools on and off, and see each result beside the one before."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import ipywidgets as widgets
from IPython.display import display

from agentlab.experiments.compare import Case, Tools, compare, spec
from agentlab.experiments.report import Report
from agentlab.experiments.wording import OWN, load_changes, reworded, save_changes, wording_of
from agentlab.jsonl import write_whole
from agentlab.messages import Json
from agentlab.toolbox.workspace import back_up
from agentlab.views import comparison, style
from agentlab.views.kept import Kept, needs_running
from agentlab.views.panel import attended, button, canvas, row

WIDE = {"width": "calc(100% - 4px)"}


class Editor:
    """One tool: a switch, and a box for each of its descriptions."""

    def __init__(self, tool: Json, change: Json) -> None:
        self.tool = tool
        self.switch = widgets.Checkbox(change.get("on", True), description=tool["name"], indent=False, layout=WIDE)
        self.boxes: dict[str, Any] = {}
        lines = []
        for place, words in wording_of(tool).items():
            words = change.get("wording", {}).get(place, words)
            # Each box reports once, when it is left. Key by key, a click on Run could overtake the last keys.
            if place == OWN:
                self.boxes[place] = widgets.Textarea(words, rows=2, continuous_update=False, layout=WIDE)
                lines.append(self.boxes[place])
            else:
                self.boxes[place] = widgets.Text(words, continuous_update=False, layout={"flex": "1"})
                lines.append(row(label(place), self.boxes[place]))
        self.box = widgets.VBox([self.switch, *lines], layout={"margin": "0 0 8px 0"})

    def change(self) -> Json:
        """Only what differs is kept, so that the rest follows the tools when they are next changed at the source."""
        original = wording_of(self.tool)
        wording = {place: box.value for place, box in self.boxes.items() if box.value != original[place]}
        return {"on": self.switch.value, "wording": wording}


def label(text: str) -> Any:
    """A widget's own label would cut a long name short."""
    return widgets.HTML(style.div(f"{style.MONO}margin-left:24px;", style.escape(text)))


class Workbench:
    """`file` keeps the wording as it is typed, for the next time. `runs` has the report of each run."""

    def __init__(self, tools: Tools, cases: Iterable[Case], picker: Any, file: str | Path = "workbench.json") -> None:
        self.original = [spec(tool) for tool in tools]
        self.last = self.original
        self.cases = list(cases)
        self.picker = picker
        self.file = Path(file).resolve()
        self.runs: list[Report] = []
        self._pages: list[str] = []
        self._measured: list[Json] | None = None  # the tools of the last run in which nothing failed
        self.status = canvas()
        self.result = canvas()
        self.log = widgets.Output()

        changes = self._saved_changes()
        self.editors = [Editor(tool, changes.get(tool["name"], {})) for tool in self.original]
        for editor in self.editors:
            for field in [editor.switch, *editor.boxes.values()]:
                field.observe(lambda _: self._keep(), "value")
        self.go = button("Run", self.run, "primary")
        hint = f"Your wording is kept in {self.file.name}. A prompt whose tool is switched off counts as missed."
        top = widgets.VBox([editor.box for editor in self.editors])
        below = [canvas(style.div(style.SMALL, style.escape(hint))), row(self.go), self.status, self.log, self.result]
        self.box = widgets.VBox([top, *below])

    def _ipython_display_(self) -> None:
        if attended():
            display(Kept(self.box, needs_running("the workbench")))
        else:
            print("Run this cell in JupyterLab to get the workbench.")

    @property
    def tools(self) -> list[Json]:
        """The tools as they stand in the boxes."""
        switched_on = [editor for editor in self.editors if editor.switch.value]
        return [reworded(editor.tool, editor.change()["wording"]) for editor in switched_on]

    def save(self, path: str | Path) -> None:
        """Write those tools alone as JSON."""
        text = json.dumps({"tools": self.tools}, indent=1, ensure_ascii=False)
        write_whole(Path(path), text.encode("utf-8", "replace"))

    def _say(self, text: str, colour: style.Colour) -> None:
        self.status.value = style.box(colour, style.escape(text))

    def _saved_changes(self) -> Json:
        try:
            return load_changes(self.file)
        except (ValueError, OSError) as error:
            self._say(f"{error} It will be moved to backups/ when you first change something.", style.AMBER)
            return {}

    def _keep(self) -> None:
        try:
            try:
                changes = load_changes(self.file)  # which may hold other tools', from another workbench
            except ValueError:
                changes = {}
                self._say(f"The file that was here is now {back_up(self.file)}", style.AMBER)
            for editor in self.editors:
                changes[editor.tool["name"]] = editor.change()
            save_changes(self.file, changes, self.tools)
        except OSError as error:
            self._say(f"Your wording could not be saved: {error}", style.RED)

    def run(self) -> None:
        tools = self.tools
        if tools == self._measured:
            return  # a double click. Comparing the wording with itself would push the real result down
        self.go.disabled = True
        self.status.value = ""
        self.log.clear_output()
        known = {tool["name"]: tool["name"] for tool in self.original}  # even those that are off in both
        with self.log:
            try:
                self._show(compare({"last": self.last, "new": tools}, self.cases, self.picker, same_as=known), tools)
            except Exception as error:  # there is no running cell to show a traceback in
                self._say(f"That run failed: {error}", style.RED)
            finally:
                self.go.disabled = False

    def _show(self, report: Report, tools: list[Json]) -> None:
        self.runs.append(report)
        if not any(report.failed.values()):  # otherwise Run tries the same comparison again
            self.last = tools
            self._measured = tools
        wording = json.dumps(tools, indent=1, ensure_ascii=False)
        used = style.details("The tools of this run, as JSON", style.div(style.MONO, style.escape(wording)))
        self._pages.append(report._repr_html_() + comparison.misses(report, "new") + used)
        html = style.heading(f"run {len(self._pages)}") + self._pages[-1]
        for number in range(len(self._pages) - 1, 0, -1):
            html += style.details(f"Run {number}", self._pages[number - 1])
        self.result.value = html
