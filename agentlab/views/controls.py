"""The two widgets that take typed text. Their other halves, which run in the browser, are in js/.

An ipywidgets text box reports its keys in messages of their own, which a click can overtake, and which stall while a
cell awaits. These send one message that holds both the click and the text.
"""

from collections.abc import Callable
from pathlib import Path

import anywidget
import traitlets

from agentlab.messages import Json


def script(name: str) -> str:
    folder = Path(__file__).parent / "js"
    shared = (folder / "parts.js").read_text(encoding="utf-8")
    return shared + (folder / name).read_text(encoding="utf-8")


class Control(anywidget.AnyWidget):
    def __init__(self, hear: Callable[[Json], None], **state: object) -> None:
        super().__init__(**state)
        self.on_msg(lambda _widget, message, _buffers: hear(message))


class Answers(Control):
    """Stop, and a question with Approve and Deny. Its events are "shown", "stop" and "answer"."""

    _esm = script("answers.js")
    running = traitlets.Bool(False).tag(sync=True)
    # The words and the number travel together, so an answer always names the question that was on the screen.
    question: "traitlets.Dict[str, object]" = traitlets.Dict().tag(sync=True)


class Entry(Control):
    """Suggested prompts, a line to type in, Send and Undo. Its events are "send" and "undo"."""

    _esm = script("entry.js")
    prompts = traitlets.List(traitlets.Unicode()).tag(sync=True)
    can_undo = traitlets.Bool(False).tag(sync=True)
    busy = traitlets.Bool(False).tag(sync=True)
