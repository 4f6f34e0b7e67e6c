"""Lesson 00's two small widgets: a button that proves that clicks arrive, and a form that chooses the source."""

import os
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from agentlab import background
from agentlab.settings import SetupError, env_file, env_with, setting
from agentlab.toolbox.workspace import replace
from agentlab.views import style
from agentlab.views.panel import button, canvas, row
from agentlab.wire.connect import connect
from agentlab.wire.ollama import RECOMMENDATION, RECOMMENDED, Ollama

CHOICES = {
    "Scripted stand-in": "scripted",
    "Ollama": "ollama",
    "Claude": "claude",
    "Local server": "url",
    "Recording": "path",
}


def click_test() -> Any:
    answer = canvas()

    def arrived() -> None:
        answer.value = style.box(style.GREEN, "Your click reached Python. Buttons will work.")

    return widgets.VBox([row(button("Click me", arrived, "primary")), answer])


def choose(source: str, model: str, key: str) -> str:
    """Save a choice in .env. The next `lesson()` or `connect()` reads it from there."""
    values = {"AGENTLAB_SOURCE": source, "AGENTLAB_MODEL": model}
    if key:
        if not key.isascii() or len(key.split()) > 1:
            raise SetupError("The API key holds a character that no key has. Paste it again.")
        values["ANTHROPIC_API_KEY"] = key
    else:
        connect(source, model)  # runs no model, but says what is wrong before anything is saved
    file = env_file()
    data = env_with(values)
    if key or not file.exists():
        keep_private(file)
    replace(file.resolve(), data)
    said = f"Saved in {file}. Run a lesson's first cell again to use it."
    for name in values:
        if os.environ.get(name):
            said += f" {name} is also set in the environment, which wins."
    return said


def keep_private(file: Path) -> None:
    file.touch(mode=0o600)
    file.chmod(0o600)


def kind_of(source: str) -> str:
    if source in ("scripted", "ollama", "claude"):
        return source
    if source.startswith(("http://", "https://")):
        return "url"
    return "path"


class SourceForm:
    """It opens on what is saved now."""

    def __init__(self) -> None:
        source = setting("AGENTLAB_SOURCE") or "scripted"
        self.saved_model = setting("AGENTLAB_MODEL") or ""
        self.kind = widgets.Dropdown(options=list(CHOICES.items()), value=kind_of(source), description="Source")
        self.where = widgets.Text(description="Where", placeholder="http://127.0.0.1:8080, or a path")
        if self.kind.value in ("url", "path"):
            self.where.value = source
        self.model = widgets.Text(self.saved_model, description="Model", placeholder="empty for the default")
        self.key = widgets.Password(description="API key")  # Jupyter leaves a Password out of saved widget state
        for field in (self.where, self.model, self.key):
            field.continuous_update = False  # one message, ahead of the click. Key by key, Save could overtake them
        self.installed = widgets.Dropdown(description="Model")
        self.pull_button = button(f"Pull {RECOMMENDATION}", self.start_pull)
        self.progress = widgets.FloatProgress(max=1)
        self.fields = row()
        self.offers = row()
        self.status = canvas()
        self.box = widgets.VBox([row(self.fields, button("Save", self.save, "primary")), self.offers, self.status])
        self.kind.observe(self.change_kind, "value")
        self.show_fields()

    def say(self, text: str, colour: style.Colour) -> None:
        self.status.value = style.box(colour, style.escape(text))

    def change_kind(self, _: Any) -> None:
        self.model.value = ""  # one source's model means nothing to another
        self.show_fields()

    def show_fields(self) -> None:
        needed = {
            "scripted": [],
            "ollama": [self.installed],
            "claude": [self.key, self.model],
            "url": [self.where, self.model],
            "path": [self.where],
        }
        self.fields.children = [self.kind, *needed[self.kind.value]]
        self.offers.children = []
        self.status.value = ""
        if self.kind.value == "ollama":
            self.list_models(self.saved_model)

    def list_models(self, preferred: str = "") -> None:
        offers = [button("Look again", self.list_models)]
        self.status.value = ""
        try:
            names = Ollama().tool_models()
        except SetupError as error:
            names = []
            self.say(str(error), style.RED)
        else:
            if RECOMMENDED not in names:
                offers.append(self.pull_button)
            if not names:
                self.say("Ollama is running, but has no model that can call tools. Pull one.", style.AMBER)
        self.installed.options = names
        for name in [preferred, RECOMMENDED, *names]:
            if name in names:
                self.installed.value = name
                break
        self.offers.children = offers

    def start_pull(self) -> None:
        if self.pull_button.disabled:
            return  # the second half of a double click
        self.pull_button.disabled = True
        self.offers.children = [self.pull_button, self.progress]
        background.start(self.pull)  # the kernel stays free for the lesson

    def pull(self) -> None:
        try:
            for report in Ollama().pull(RECOMMENDED):
                said = str(report.get("status"))
                if report.get("total"):
                    done = report.get("completed", 0)
                    self.progress.value = round(done / report["total"], 2)
                    said = f"Downloading: {done / 1e9:.2f} of {report['total'] / 1e9:.2f} GB"
                self.say(said, style.GREY)
        except SetupError as error:
            self.say(str(error), style.RED)
        else:
            self.list_models(RECOMMENDED)
            self.say(f"{RECOMMENDED} is installed. Press Save to use it.", style.GREEN)
        finally:
            self.pull_button.disabled = False

    def save(self) -> None:
        source = self.kind.value
        model = ""
        key = ""
        if source == "ollama":
            model = self.installed.value or ""
        if source in ("claude", "url"):
            model = self.model.value.strip()
        if source == "claude":
            key = self.key.value.strip()
        if source in ("url", "path"):
            source = self.where.value.strip()
        self.key.value = ""
        if not source:
            self.say("Fill in where the server or the recording is.", style.RED)
            return
        try:
            self.say(choose(source, model, key), style.GREEN)
        except (ValueError, OSError) as error:
            self.say(str(error), style.RED)


def source_form() -> Any:
    return SourceForm().box
