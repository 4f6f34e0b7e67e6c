"""From nothing to lesson 00's first panel: by a link, and by `python3 start.py`. Chromium's cache is empty."""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect

from tests.browser import Notebook, chromium, jupyterlab
from tests.helpers import ROOT, run
from tests.lite import ONLY_LOOPBACK, static_server

ROUNDS = 3
PANEL = "The till gets totals wrong"


def wait_for_panel(page, url):
    """Press Shift+Enter down to the agent's cell, as soon as the kernel is ready."""
    notebook = Notebook(page, url)
    for _ in range(7):
        notebook.command("notebook:run-cell-and-select-next")
    expect(page.locator(".jp-OutputArea", has_text=PANEL).first).to_be_attached()


def by_link(site):
    with static_server(site) as (url, sent), chromium(ONLY_LOOPBACK) as browser:
        page = browser.new_page()
        start = time.perf_counter()
        wait_for_panel(page, f"{url}/live/lab/index.html?workspace=00&path=00_start.ipynb")
        print(f"by link: {time.perf_counter() - start:.1f} s, {sum(size for _, size in sent) / 1e6:.1f} MB fetched")


def by_install(folder):
    """With pip and no cache, as on a laptop that has only Python. The wait depends on the package index."""
    checkout = folder / "checkout"
    assert run(["git", "clone", ROOT, checkout]).returncode == 0
    places = [place for place in os.environ["PATH"].split(os.pathsep) if not shutil.which("uv", path=place)]
    env = {**os.environ, "PATH": os.pathsep.join(places), "PIP_NO_CACHE_DIR": "1"}
    start = time.perf_counter()
    done = run([sys.executable, "start.py", "--help"], cwd=checkout, env=env)
    assert done.returncode == 0, done.stderr
    installing = time.perf_counter() - start
    size = sum(file.lstat().st_size for file in (checkout / ".venv").rglob("*"))

    with chromium() as browser:
        start = time.perf_counter()
        with jupyterlab(folder) as (url, _):
            wait_for_panel(browser.new_page(), f"{url}/lab/tree/00_start.ipynb?token=test")
            opening = time.perf_counter() - start
    print(f"by start.py: {installing:.0f} s to install, then {opening:.1f} s. {size / 1e6:.0f} MB on disk")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        site = Path(scratch, "site")
        done = run([sys.executable, "-m", "scripts.book", site], cwd=ROOT)
        assert (site / "live").is_dir(), done.stdout + done.stderr
        for _ in range(ROUNDS):
            by_link(site)
        by_install(Path(scratch))
