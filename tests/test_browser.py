import os
import re
import shutil
import stat
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser import CHROMIUM, Notebook, chromium, click, free_port, jupyterlab, serving, type_into
from tests.conftest import need
from tests.helpers import ROOT

ASKS = "await lab.run"


@pytest.fixture
def browser():
    need(CHROMIUM, "Chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_lesson(browser, tmp_path):
    with jupyterlab(tmp_path) as (url, folder):
        yield lambda name: (Notebook(browser.new_page(), f"{url}/lab/tree/{name}.ipynb?token=test"), folder)


def test_lesson_06(open_lesson):
    notebook, folder = open_lesson("06_confirmation")
    prices, panel = folder / "practice/06_confirmation/prices.csv", notebook.output(ASKS)
    notebook.command("notebook:run-all-cells")
    expect(panel).to_contain_text("May the agent do this?")
    expect(panel).to_contain_text(re.compile(r"2 requests.*read_file.*re-sent history", re.DOTALL))
    expect(notebook.cell(ASKS).locator(".jp-InputPrompt")).to_contain_text("*")
    before = prices.read_bytes()
    type_into(panel, "Your reason", "Make it 4.35")
    click(panel, "Deny")
    expect(panel).to_contain_text(re.compile(r"May the agent.*\+rye,4\.35.*Approve.*3 requests", re.DOTALL))
    assert b"rye,4.00" in before == prices.read_bytes()
    click(panel, "Approve")
    expect(notebook.cell("def notes_only")).to_contain_text("Not tried")  # Run All went on
    expect(
        notebook.page.locator(".jp-OutputArea", has_text=re.compile(r"^\W*\d*\W*prices\.csv.*rye,4\.35", re.DOTALL))
    ).to_have_count(1)
    expect(panel).to_contain_text("The price of rye is now 4.35")
    expect(panel.get_by_role("button")).to_have_count(0)

    chat = notebook.output("lab.chat")
    click(chat, "In prices.csv, add 1 to every price.")
    expect(chat.get_by_placeholder("Type a message")).to_have_value(re.compile("add 1"))
    chat.get_by_placeholder("Type a message").press("Enter")
    click(chat, "Always allow this tool")
    expect(chat).to_contain_text("I changed 3 of 3 prices")
    assert b"focaccia,6.00" in prices.read_bytes()

    for ending in ["Deny", "Stop", "Interrupt", "Approve"]:
        notebook.run(ASKS)
        expect(panel).to_contain_text("May the agent do this?")
        notebook.command("notebook:interrupt-kernel") if ending == "Interrupt" else click(panel, ending)
        notebook.finished(ASKS)
        expect(panel).to_contain_text(
            {"Deny": "was refused", "Approve": "is now 9.50"}.get(ending, "Stopped: interrupted")
        )
        assert prices.read_bytes() == (before.replace(b"4.00", b"9.50") if ending == "Approve" else before)


def test_lesson_00(open_lesson):
    notebook, folder = open_lesson("00_start")
    notebook.command("notebook:run-all-cells")
    notebook.finished("def tools_used")
    click(notebook.output("lab.click_test"), "Click me")
    expect(notebook.output("lab.click_test")).to_contain_text("Your click reached Python")
    click(notebook.output("lab.inspect"), "Next ▶")
    expect(notebook.output("lab.inspect")).to_contain_text(re.compile(r"tool_result.*Request 2 of 5", re.DOTALL))
    form = notebook.output("lab.choose_source")
    form.get_by_role("combobox").select_option("Claude")
    form.get_by_label("API key").press_sequentially("made-up-secret")
    click(form, "Save")
    expect(form).to_contain_text("Saved in")
    notebook.save()
    saved = (folder / "00_start.ipynb").read_bytes()
    assert b"made-up-secret" in (folder / ".env").read_bytes() and b"made-up-secret" not in saved
    assert b"The bug is fixed" in saved


def test_the_workbench(embedding, open_lesson):
    notebook, folder = open_lesson("10_descriptions")
    notebook.command("notebook:run-all-cells")
    notebook.finished("def accuracy")
    bench = notebook.output("lab.workbench")
    words = "Put a cheque that arrived in the books, and mark its invoice as settled."
    bench.locator("textarea").nth(7).clear()
    bench.locator("textarea").nth(7).press_sequentially(words)
    bench.get_by_role("button", name="Run", exact=True).dblclick()
    expect(bench).to_contain_text(re.compile(r"RUN 1.*new against last.*better on [1-9]", re.DOTALL))
    assert words in (folder / "workbench.json").read_text(encoding="utf-8")
    bench.get_by_label("record_payment").uncheck()
    click(bench, "Run")
    expect(bench).to_contain_text(
        re.compile(r"RUN 2.*worse on [1-9].*- A cheque arrived.*still missed.*Run 1", re.DOTALL)
    )
    notebook.run("lab.workbench")
    expect(bench).not_to_contain_text("RUN 2")
    expect(bench.locator("textarea").nth(7)).to_have_value(words)


def with_two_learners(tmp, argv):
    """Run a command with its own /etc and /home, so that the accounts it makes never exist on this machine."""
    shutil.copytree("/etc", tmp / "etc", symlinks=True)
    (tmp / "home").mkdir(mode=0o755)
    mounts = ["--dev-bind", "/", "/", "--bind", tmp / "etc", "/etc", "--bind", tmp / "home", "/home"]
    mounts += ["--perms", "1777", "--tmpfs", "/tmp", "--perms", "0755", "--tmpfs", Path.home()]
    proxy = Path(shutil.which("configurable-http-proxy")).parents[1]
    needed = [Path(sys.base_prefix), Path(sys.prefix), ROOT, proxy, Path(shutil.which("node")).parent]
    for parent in sorted({parent for path in needed for parent in path.parents[:-1]}):  # a learner must pass through
        mounts += ["--perms", "0755", "--dir" if parent.stat().st_mode & stat.S_IXOTH else "--tmpfs", parent]
    for path in needed:
        mounts += ["--ro-bind", path, path]
    accounts = """groupadd agentlab; mkdir -m 700 /tmp/hub; cd /tmp/hub
        for name in learner1 learner2; do
            useradd -m -K HOME_MODE=0700 -G agentlab $name; echo $name:test-$name | chpasswd
        done; exec "$@"
    """
    return ["bwrap", *mounts, "--cap-add", "ALL", "--die-with-parent", "sh", "-ec", accounts, "sh", *argv]


def test_two_learners_on_a_real_hub(browser, sandbox, tmp_path):
    need(os.geteuid() == 0 and shutil.which("configurable-http-proxy"), "root and configurable-http-proxy")
    url = f"http://127.0.0.1:{(port := free_port())}"
    argv = [sys.executable, "-m", "jupyterhub", "-f", ROOT / "deploy/jupyterhub_config.py", f"--port={port}"]
    argv += [f"--JupyterHub.hub_port={free_port()}", f"--ConfigurableHTTPProxy.api_url=http://127.0.0.1:{free_port()}"]
    argv += ["--Spawner.default_url=/lab/tree/06_confirmation.ipynb"]
    with serving(with_two_learners(tmp_path, argv), f"{url}/hub/api", tmp_path / "log"):
        pages = {}
        for name in ["learner1", "learner2"]:
            pages[name] = page = browser.new_context(viewport={"width": 1280, "height": 7000}).new_page()
            page.set_default_timeout(120_000)
            page.goto(f"{url}/hub/login")
            page.get_by_label("Username").fill(name)
            page.get_by_label("Password").fill(f"test-{name}")
            page.get_by_role("button", name="Sign in").click()
            page.get_by_text(re.compile(r"\| Idle")).wait_for()
            page.get_by_role("menuitem", name="Run", exact=True).click()
            page.get_by_text("Run All Cells", exact=True).click()
        for page, choice in zip(pages.values(), ["Approve", "Deny"], strict=True):
            click(page, choice)
            expect(page.locator("body")).to_contain_text("Not tried")  # the last cell has run
        edited = ["The price of rye is now 9.50" in page.locator("body").inner_text() for page in pages.values()]
        assert edited == [True, False]
        homes = [tmp_path / "home" / name / "lessons" for name in pages]
        assert len({(home / "00_start.ipynb").stat().st_uid for home in homes} - {0}) == 2
        assert pages["learner2"].request.get(f"{url}/user/learner1/api/contents").status in (403, 404)
