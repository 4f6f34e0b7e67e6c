"""The widgets under real keys, double clicks, silent servers, reloads and restarts. Each test makes its notebook."""

import re
import socket
import threading

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser import CHROMIUM, Notebook, chromium, click, jupyterlab, type_into
from tests.conftest import need

START = """\
import agentlab
from agentlab import Agent, file_tools
from agentlab.course.stages import loop, user
lab = agentlab.lesson("confirmation")
tools = file_tools(lab.workspace)
def new_agent(approve=lab.ask):
    return Agent(lab.client, lab.model, tools, approve=approve, on_event=lab.trace.add)
"""
RAISE_RYE = "In prices.csv, raise rye to 9.50."
RAISE_ALL = "In prices.csv, add 1 to every price."
CHAT = "agent = new_agent()\nlab.chat(agent.run, tools)"
QUESTION = "May the agent do this?"


@pytest.fixture
def prices(tmp_path):
    return tmp_path / "lessons/practice/06_confirmation/prices.csv"


@pytest.fixture
def open_cells(tmp_path):
    """Gives a function that opens a notebook of START and some more cells, and runs START."""
    need(CHROMIUM, "Chromium")
    with chromium() as browser, jupyterlab(tmp_path) as (url, folder):

        def open_cells(*sources):
            cells = [nbformat.v4.new_code_cell(source) for source in [START, *sources]]
            kernel = {"name": "python3", "display_name": "Python 3"}
            nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), folder / "t.ipynb")
            page = browser.new_page(viewport={"width": 1280, "height": 1400})
            notebook = Notebook(page, f"{url}/lab/tree/t.ipynb?token=test")
            notebook.run("agentlab.lesson")
            notebook.finished("agentlab.lesson")
            return notebook

        yield open_cells


class SilentServer:
    """Reads each request and says nothing, as a local model does while it loads."""

    def __init__(self, listener):
        self.listener = listener
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"

    def take_request(self):
        """Wait for a request. Gives an event that is set when its client hangs up."""
        self.listener.settimeout(90)
        connection, _ = self.listener.accept()
        hung_up = threading.Event()

        def read():
            with connection:
                while connection.recv(65536):
                    pass
            hung_up.set()

        threading.Thread(target=read, daemon=True).start()
        return hung_up


@pytest.fixture
def silent():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield SilentServer(listener)


def run_cell(prompt):
    return f"await lab.run(lambda: new_agent().run({prompt!r}))"


def start(notebook, text):
    notebook.run(text)
    return notebook.output(text)


def say(chat, text):
    expect(chat.get_by_role("button", name="Send")).to_be_enabled()
    type_into(chat, "Type a message", text).press("Enter")


def shows(place, text):
    """Only what can be seen counts: a widget's output also holds a hidden picture."""
    expect(place).to_contain_text(text, use_inner_text=True)


def test_two_reasons_typed_key_by_key_arrive_whole(open_cells):
    notebook = open_cells(
        "from agentlab.agent.approval import Call\n"
        "heard = []\n"
        "def work():\n"
        "    heard.append(lab.ask(Call('1', 'first', {})))\n"
        "    heard.append(lab.ask(Call('2', 'second', {})))\n"
        "    print('Printed after a click')\n"
        "await lab.run(work)\n"
        "print('Heard', heard)"
    )
    panel = start(notebook, "await lab.run")
    for name, reason in [("first", "Make it 4.20"), ("second", "No, add a <b>bad</b> idea")]:
        shows(panel, f"{QUESTION} {name}")
        type_into(panel, "Your reason", reason)
        click(panel, "Deny")
    shows(panel, "Heard ['Make it 4.20', 'No, add a <b>bad</b> idea']")
    shows(panel, "Printed after a click")


def test_a_chat_message_typed_while_a_cell_awaits_arrives_whole(open_cells):
    notebook = open_cells(CHAT, run_cell(RAISE_RYE))
    chat = start(notebook, "lab.chat")
    shows(start(notebook, "await lab.run"), QUESTION)
    say(chat, "read prices.csv")
    shows(chat, 'read_file(path="prices.csv")')


def test_a_double_click_approves_one_edit(open_cells, prices):
    notebook = open_cells(run_cell(RAISE_ALL))
    before = prices.read_text(encoding="utf-8").splitlines()
    panel = start(notebook, "await lab.run")
    approve = panel.get_by_role("button", name="Approve")
    approve.hover()
    expect(approve).to_be_enabled()
    mouse = notebook.page.mouse
    for count in [1, 2]:
        mouse.down(click_count=count)
        mouse.up(click_count=count)
        notebook.page.wait_for_timeout(300)
    shows(panel, QUESTION)
    notebook.page.wait_for_timeout(1000)
    click(panel, "Stop")
    notebook.finished("await lab.run")
    after = prices.read_text(encoding="utf-8").splitlines()
    assert len(set(after) - set(before)) == 1


def test_a_waiting_chat_takes_in_no_other_run_and_hears_interrupt(open_cells, prices):
    other = "with lab.watch():\n    new_agent(agentlab.read_only).run('replace noon with ten in notes.md')"
    notebook = open_cells(CHAT, other)
    chat = start(notebook, "lab.chat")
    chat.get_by_placeholder("Type a message").fill(RAISE_RYE)
    click(chat, "Send")
    shows(chat, QUESTION)
    shows(start(notebook, "lab.watch"), "denied")
    notebook.finished("lab.watch")
    assert "notes.md" not in chat.inner_text()
    notebook.command("notebook:interrupt-kernel")
    shows(chat, "Stopped: interrupted")
    expect(chat.get_by_role("button", name="Approve")).to_have_count(0)
    assert b"rye,4.00" in prices.read_bytes()


@pytest.mark.parametrize("work", ["Agent(link.client, 'm').run('Hi')", "loop(link.client, 'm', [], [user('Hi')])"])
def test_stop_and_interrupt_end_the_wait_for_a_silent_server(open_cells, silent, work):
    notebook = open_cells(
        f"link = agentlab.connect({silent.url!r}, 'm', trace=lab.trace)\ndef work(_=None):\n    {work}",
        "await lab.run(work)",
        "with lab.watch():\n    work()",
        "lab.chat(work)",
        "print('Run All went ' + 'on')",
    )
    notebook.run("agentlab.connect")
    for cell, ending in [
        ("lab.run", "Stop"),
        ("lab.run", "Interrupt"),
        ("lab.watch", "Interrupt"),
        ("lab.chat", "Stop"),
        ("lab.chat", "Interrupt"),
    ]:
        panel = start(notebook, cell)
        if cell == "lab.chat":
            notebook.finished(cell)
            say(panel, "Hi")
        elif ending == "Interrupt":
            notebook.run("Run All went")  # it queues, as under Run All
        hung_up = silent.take_request()
        shows(panel, re.compile(r"Waiting for the model: \d+ s"))
        if ending == "Stop":
            click(panel, "Stop")
        else:
            notebook.command("notebook:interrupt-kernel")
        shows(panel, "Stopped: interrupted")
        assert hung_up.wait(30), (cell, ending)
        notebook.wait_until_idle()
        page = notebook.page.locator(".jp-Notebook").inner_text()
        assert not re.search("Traceback|Waiting for the model|Run All went on", page), (cell, ending)


def test_after_a_restart_the_chat_is_a_picture_and_the_rest_need_running(open_cells):
    watched = "with lab.watch():\n    new_agent().run('list')"
    widgets = ["lab.inspect()", "lab.click_test()", "lab.choose_source()"]
    notebook = open_cells(watched, *widgets, CHAT)
    notebook.command("notebook:run-all-cells")
    chat = notebook.output("lab.chat")
    notebook.finished("lab.chat")
    chat.get_by_placeholder("Type a message").fill("read prices.csv")
    click(chat, "Send")
    shows(chat, "2 requests")
    expect(chat.get_by_role("button", name="Stop")).to_have_count(0)
    expect(chat.get_by_role("button", name="Send")).to_be_enabled()
    assert "needs running" not in notebook.page.locator(".jp-Notebook").inner_text()
    notebook.save()
    notebook.restart()
    notebook.page.reload()
    notebook.wait_until_idle()
    shows(chat, re.compile(r"read prices\.csv.*rye,4\.00", re.DOTALL))
    for cell in [*widgets, "lab.chat"]:
        shows(notebook.output(cell), "This cell needs running")
    assert not re.search("model not found|Loading widget", notebook.page.locator(".jp-Notebook").inner_text())


@pytest.mark.parametrize("saved", [False, True])
def test_a_question_can_be_answered_after_a_reload(open_cells, prices, saved):
    notebook = open_cells(run_cell(RAISE_RYE))
    shows(start(notebook, "await lab.run"), QUESTION)
    if saved:
        notebook.save()
    notebook.page.on("dialog", lambda dialog: dialog.accept())  # "Leave this page?"
    notebook.page.reload()
    page = notebook.page.locator("body")
    shows(page, "+rye,9.50")
    click(page, "Approve")
    shows(page, re.compile("run (the|its own) cell again"))
    assert b"rye,9.50" in prices.read_bytes()


def test_undo_takes_back_one_edit_and_earlier_cards_open(open_cells, prices):
    notebook = open_cells(
        "agent = new_agent(agentlab.allow_all)\nlab.chat(agent.run, tools, undo=lab.workspace.undo)",
        "agent.messages[-1]",
    )
    chat = start(notebook, "lab.chat")
    for old, new in [("4.00", "4.10"), ("4.10", "4.20"), ("4.20", "4.30"), ("4.30", "4.40")]:
        say(chat, f"replace rye,{old} with rye,{new} in prices.csv")
        shows(chat, f"+rye,{new}")
    chat.get_by_role("button", name="Undo").dblclick(delay=100)
    shows(chat, "Undid the last edit to prices.csv")
    shows(start(notebook, "agent.messages"), "take an edit back. Undid the last edit to prices.csv")
    assert b"rye,4.30" in prices.read_bytes()
    assert "replace rye,4.00" not in chat.inner_text()
    chat.get_by_text("earlier cards").click()
    shows(chat, "replace rye,4.00")
