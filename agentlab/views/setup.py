"""Lesson 00's two small widgets: a button that proves that clicks arrive, and a form that chooses the source."""

import os
from typing import Any

import ipywidgets as widgets
from dotenv import set_key

from agentlab.settings import env_file, env_text
from agentlab.views import style
from agentlab.views.panel import button, canvas, row
from agentlab.wire.connect import connect

CHOICES = {"Scripted stand-in": "scripted", "Claude": "claude", "Local server": "url", "Recording": "path"}


def click_test() -> Any:
    answer = canvas()
    arrived = style.box(style.GREEN, "Your click reached Python. Buttons will work.")
    return widgets.VBox([row(button("Click me", lambda: setattr(answer, "value", arrived), "primary")), answer])


def choose(source: str, model: str, key: str) -> str:
    """Save a choice in .env. The next `lesson()` or `connect()` reads it from there."""
    values = {"AGENTLAB_SOURCE": source, "AGENTLAB_MODEL": model, **({"ANTHROPIC_API_KEY": key} if key else {})}
    if not key:
        connect(source)  # sends nothing, but says what is wrong before anything is saved
    file, text = env_file(), env_text()
    file.touch(mode=0o600)
    file.write_text(text, encoding="utf-8", newline="")
    for name, value in values.items():
        set_key(file, name, value, encoding="utf-8")
    rivals = "".join(f" {name} is also set in the environment, which wins." for name in values if os.environ.get(name))
    return f"Saved in {file}. Run a lesson's first cell again to use it.{rivals}"


def source_form() -> Any:
    kind = widgets.Dropdown(options=list(CHOICES.items()), description="Source")
    where = widgets.Text(description="Where", placeholder="http://127.0.0.1:8080, or a path")
    model = widgets.Text(description="Model", placeholder="empty for the default")
    key = widgets.Password(description="API key")  # Jupyter leaves a Password out of saved widget state
    fields, status = row(kind), canvas()
    extra = {"scripted": [], "claude": [key, model], "url": [where, model], "path": [where]}
    kind.observe(lambda _: setattr(fields, "children", [kind, *extra[kind.value]]), "value")

    def save() -> None:
        typed = {field: field.value.strip() for field in extra[kind.value]}
        key.value = ""
        try:
            if typed.get(where) == "":
                raise ValueError("Fill in where the server or the recording is.")
            said, colour = (
                choose(typed.get(where, kind.value), typed.get(model, ""), typed.get(key, "")),
                style.GREEN,
            )
        except (ValueError, OSError) as error:
            said, colour = str(error), style.RED
        status.value = style.box(colour, style.escape(said))

    return widgets.VBox([row(fields, button("Save", save, "primary")), status])
