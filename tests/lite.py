"""The built site on a plain static server, under a sub-path, in a Chromium that can reach no other host."""

import functools
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.browser import Notebook

ROOM = "room.test"  # the same server by a name that a browser does not trust, like an instructor's laptop
ONLY_LOOPBACK = f"--host-resolver-rules=MAP {ROOM} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@contextmanager
def static_server(folder):
    """Yields its address, and a list that gets the size of each file sent. Nothing is compressed."""
    sent = []

    class Handler(SimpleHTTPRequestHandler):
        def copyfile(self, source, output):
            data = source.read()
            sent.append((self.path, len(data)))
            output.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", sent
        finally:
            server.shutdown()


class Tab(Notebook):
    """A lesson in JupyterLite."""

    def cells(self):
        return self.page.evaluate("window.jupyterapp.shell.currentWidget.model.toJSON().cells")

    def go_on_to(self, name):
        """Open another lesson on the same kernel, wiped. A new one would take half a minute to import the SDK."""
        self.page.evaluate(
            """async path => {
                const last = window.jupyterapp.shell.currentWidget;
                const kernel = last.sessionContext.session.kernel;
                await kernel.requestExecute({ code: "%reset -f" }).done;
                const options = { path, kernel: kernel.model };
                const next = await window.jupyterapp.commands.execute("docmanager:open", options);
                await next.sessionContext.ready;
                window.jupyterapp.shell.activateById(next.id);
            }""",
            name,
        )
        self.page.wait_for_function("path => window.jupyterapp.shell.currentWidget.context.path == path", arg=name)
        self.wait_until_idle()

    def cell(self, text):
        """Scroll to it first, since JupyterLab draws only the cells that are in view."""
        self.page.evaluate(
            """async text => {
                const notebook = window.jupyterapp.shell.currentWidget.content;
                const holds = cell => cell.model.type == "code" && cell.model.sharedModel.source.includes(text);
                await notebook.scrollToItem(notebook.widgets.findIndex(holds), "start");
            }""",
            text,
        )
        shown = self.page.locator(".jp-NotebookPanel:not(.lm-mod-hidden) .jp-CodeCell")
        return shown.filter(has=self.page.locator(".cm-content", has_text=text)).first

    def answer(self, text):
        """Type at the next `input()`, key by key."""
        box = self.page.locator("input.jp-Stdin-input")
        box.click()
        box.press_sequentially(text, delay=15)
        asked = box.element_handle()
        box.press("Enter")
        asked.wait_for_element_state("hidden")

    def run_all(self, answers=()):
        self.page.evaluate("() => { window.ran = window.jupyterapp.commands.execute('notebook:run-all-cells') }")
        for text in answers:
            self.answer(text)
        self.page.evaluate("window.ran")
        return self.cells()


def said(cell):
    """What a cell printed or showed, as text. A widget has none."""
    texts = []
    for output in cell.get("outputs", []):
        if output["output_type"] == "error":
            texts.append(f"ERROR {output['ename']}: {output['evalue']}")
        elif "application/vnd.jupyter.widget-view+json" not in output.get("data", {}):
            texts.append("".join(output.get("text") or output["data"].get("text/plain", "")))
    return [line for text in texts for line in text.splitlines()]
