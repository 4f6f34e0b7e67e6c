"""`start.py book`: the pages, and the lessons running in a browser tab."""

import json
import os
import re
import shutil
import sys
from urllib.parse import urlsplit

import pytest
from filelock import FileLock
from playwright.sync_api import expect

from agentlab.course import browser as edition
from tests.browser import CHROMIUM, chromium, click, type_into
from tests.conftest import need
from tests.helpers import ROOT, run
from tests.lite import ONLY_LOOPBACK, ROOM, Tab, said, static_server

LESSONS = sorted((ROOT / "notebooks").glob("*.ipynb"))
LIVE = [lesson for lesson in LESSONS if not edition.install_note(lesson.stem)]
WIDGETS = ("lab.inspect", "lab.chat", "lab.click_test", "lab.choose_source")  # a headless run has none to save
READ_FILE = """def read_file(folder, path):
    my_own_file = inside(folder, path)
    return my_own_file.read_text(encoding="utf-8")

lab.check(read_file)"""


def build(folder, **options):
    return run([sys.executable, "-m", "scripts.book", folder], cwd=ROOT, **options)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """Built once, however many processes run the tests."""
    need(shutil.which("npm"), "npm")
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    folder = shared / "site/under/a path"
    with FileLock(shared / "site.lock"):
        if not folder.exists():
            done = build(folder)
            assert done.returncode == 0 and "not run" not in done.stdout, done.stdout + done.stderr
    return folder


@pytest.fixture
def visit(site):
    """Follow a lesson's link, as a reader does. Afterwards, nothing may have been asked of any other host."""
    need(CHROMIUM, "Chromium")
    hosts = set()
    with static_server(site.parents[1]) as (url, _), chromium(ONLY_LOOPBACK) as browser:
        context = browser.new_context()
        context.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))

        def follow(stem, host="127.0.0.1"):
            page = context.new_page()
            page.goto(f"{url.replace('127.0.0.1', host)}/under/a path/{stem}.html")
            return Tab(page, page.locator("a.live").evaluate("link => link.href"))

        yield follow
    assert hosts <= {"127.0.0.1", ROOM, None}


def lines_of(cell):
    """Without what only a browser says: its notices, and the questions that were typed at."""
    return [line for line in said(cell) if not line.startswith(("In your browser.", "Allow edit_file?"))]


def check_against_the_desk(cells, lesson):
    saved = json.loads(lesson.read_bytes())["cells"]
    for cell, expected in zip(cells, saved, strict=True):
        source = "".join(expected["source"])
        assert cell["source"] == source
        if any(widget in source for widget in WIDGETS):
            assert cell["execution_count"] and "ERROR" not in "".join(said(cell)), source
        elif "lab.write_agent" in source:
            assert lines_of(cell)[-1] == said(expected)[-1]  # before it, lesson 07 reports a backup of 05's file
        else:
            assert lines_of(cell) == said(expected), f"{lesson.name}: {source}"


def test_each_page_links_to_its_lesson(site):
    assert [lesson.name[:2] for lesson in LIVE[:10]] == [f"{number:02}" for number in range(10)]
    for lesson in LESSONS:
        page = (site / f"{lesson.stem}.html").read_text(encoding="utf-8")
        assert f'path={lesson.name}"' in page and (site / "live/files" / lesson.name).is_file()
        assert not re.search(r'(src|<link[^>]*href)="(https?:)?//', page)
        assert ("you need the installed workbook, since" in page) == (lesson not in LIVE)


def test_without_npm_the_book_is_still_built_to_read(tmp_path):
    done = build(tmp_path / "site", env={**os.environ, "PATH": str(tmp_path)})
    assert done.returncode == 0, done.stderr
    assert "can be read, but not run: npm is not installed" in done.stdout
    page = (tmp_path / "site/01_chat.html").read_text(encoding="utf-8")
    assert "re-sent history" in page and 'href="02_tools.html"' in page and "live/lab" not in page
    assert len(list(tmp_path.glob("site/[01]*.html"))) == len(LESSONS)
    assert (tmp_path / "site/_images/resend.svg").exists()


def test_every_lesson_gives_what_it_gives_when_installed(visit):
    tab = visit("00_start")
    for lesson in LIVE:
        if lesson != LIVE[0]:
            tab.go_on_to(lesson.name)
        answers = {"06_confirmation": ["Make it 4.20", "y"]}.get(lesson.stem, [])
        check_against_the_desk(tab.run_all(answers), lesson)
        if lesson.stem == "00_start":
            expect(tab.output("lab.choose_source")).to_contain_text("you need no key")
            expect(tab.page.locator("input[type=password]")).to_have_count(0)
            click(tab.output("lab.click_test"), "Click me")
            expect(tab.output("lab.click_test")).to_contain_text("Your click reached Python")
        if lesson.stem == "06_confirmation":
            chat = tab.output("lab.chat")
            type_into(chat, "Type a message", "In prices.csv, add 1 to every price.").press("Enter")
            click(chat, "Always allow this tool")
            expect(chat).to_contain_text("I changed 3 of 3 prices")
    tab.go_on_to("12_feedback.ipynb")
    assert "since it starts pytest and ruff" in json.dumps(tab.run_all()[2]["outputs"])


def test_a_stage_survives_a_reload_and_can_be_taken_away(visit):
    tab = visit("03_read_file")
    tab.cell("def read_file").locator(".cm-content").fill(READ_FILE)
    tab.run_all()
    expect(tab.output("agentlab.lesson")).to_contain_text("in this browser's storage")
    expect(tab.output("def read_file")).to_contain_text("my.read_file is yours")
    tab.page.wait_for_function("!window.jupyterapp.shell.currentWidget.context.model.dirty")  # nobody pressed Save

    tab.page.reload()
    tab.wait_until_idle()
    assert READ_FILE in [cell["source"] for cell in tab.cells()]
    tab.go_on_to("05_edit_file.ipynb")
    assert "your read_file" in json.dumps(tab.run_all())
    with tab.page.expect_download() as arriving:
        tab.output("lab.write_agent").get_by_text("Download my_agent.py").click()
    assert arriving.value.suggested_filename == "my_agent.py"
    taken = arriving.value.path().read_text(encoding="utf-8")
    assert "my_own_file" in taken and re.search(r"^def main\(", taken, re.MULTILINE)


def test_on_plain_http_a_lesson_runs_and_says_what_it_lacks(visit):
    cells = visit("06_confirmation", ROOM).run_all()
    assert "Python cannot reach it from this page" in "".join(said(cells[1]))
    check_against_the_desk(cells, ROOT / "notebooks/06_confirmation.ipynb")
