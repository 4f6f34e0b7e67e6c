"""A widget with a picture behind it, for when the notebook is opened again and the widget's kernel has gone."""

from typing import Any

import ipywidgets as widgets
from IPython.display import display

from agentlab.views import style

WIDGET = "application/vnd.jupyter.widget-view+json"

# JupyterLab draws a dead widget as an error, even if its output also holds HTML. So the picture is a second output,
# and these rules hide one of the two. An untrusted notebook drops the rules, but it draws no widgets either.
OUTPUT = ".jp-OutputArea-child"
ALIVE = ".agentlab-live:not(.jupyter-widgets-disconnected)"
ONE_OR_THE_OTHER = f"""<style>
{OUTPUT}:has({ALIVE}) + {OUTPUT}:has(.agentlab-kept) {{ display: none; }}
{OUTPUT}:has(+ {OUTPUT} .agentlab-kept):not(:has({ALIVE})) {{ display: none; }}
body:not(:has({OUTPUT})):has({ALIVE}) .agentlab-kept {{ display: none; }}
</style>"""


def needs_running(what: str) -> str:
    return f"This cell needs running. Run the cells above it and then this one, to get {what}."


class Kept(widgets.VBox):  # type: ignore[misc]
    def __init__(self, inner: Any, advice: str) -> None:
        super().__init__([inner])
        self.add_class("agentlab-live")
        self._advice = advice
        self._picture = style.Picture("", "")
        self._live_outputs: list[Any] = []
        self._kept_outputs: list[Any] = []

    def _ipython_display_(self) -> None:
        live = {WIDGET: self.get_view_spec(), "text/plain": ""}
        self._live_outputs.append(display(live, raw=True, display_id=True))
        self._kept_outputs.append(display(self._kept(), raw=True, display_id=True))

    def _kept(self) -> dict[str, str]:
        advice = style.box(style.GREY, style.escape(self._advice), style="font-size:13px;")
        html = f'<div class="agentlab-kept">{ONE_OR_THE_OTHER}{advice}{self._picture.html}</div>'
        text = f"{self._advice}\n{self._picture!r}"
        return {"text/html": html, "text/plain": text.rstrip()}

    def keep(self, picture: style.Picture) -> None:
        """Have the notebook save this picture under the advice."""
        self._picture = picture
        for output in self._kept_outputs:
            output.update(self._kept(), raw=True)

    def erase(self) -> None:
        """Empty both outputs. `clear_output` would erase the learner's own prints too."""
        for output in [*self._live_outputs, *self._kept_outputs]:
            output.update({}, raw=True)
