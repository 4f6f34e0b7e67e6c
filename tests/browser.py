"""Real JupyterLab on 127.0.0.1, in a real Chromium."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx2
import psutil
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
expect.set_options(timeout=90_000)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(argv, url, log, **options):
    """Start a server, wait until `url` answers, and afterwards end it and its children."""
    with open(log, "wb") as output:
        process = subprocess.Popen(argv, stdout=output, stderr=output, stdin=subprocess.DEVNULL, **options)
    try:
        for _ in range(1200):
            assert process.poll() is None, log.read_text(encoding="utf-8")
            with suppress(httpx2.TransportError):
                if httpx2.get(url, trust_env=False).is_success:
                    break
            time.sleep(0.1)
        yield process
    finally:
        with suppress(psutil.Error):
            for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                with suppress(psutil.Error):
                    member.kill()
        process.wait()


@contextmanager
def jupyterlab(tmp, theme="Light"):
    """Start the workbook as a learner does. Yields its address and the learner's folder."""
    port, folder, config = free_port(), tmp / "lessons", tmp / "config"
    settings = {
        "apputils-extension/themes": {"theme": f"JupyterLab {theme}"},
        "apputils-extension/notification": {"fetchNews": "false"},
        "notebook-extension/tracker": {"windowingMode": "none"},  # so that cells off the screen can be found
    }
    for name, values in settings.items():
        file = config / f"lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values), encoding="utf-8")
    server = {
        "ServerApp": {"ip": "127.0.0.1", "port": port, "open_browser": False},
        "IdentityProvider": {"token": "test"},
        "LabApp": {"expose_app_in_browser": True, "open_browser": False, "extension_manager": "readonly"},
    }
    (config / "jupyter_server_config.json").write_text(json.dumps(server), encoding="utf-8")
    env = {**os.environ, "JUPYTER_CONFIG_DIR": str(config), "JUPYTER_DATA_DIR": str(tmp / "data")}
    env["AGENTLAB_ENV_FILE"] = str(folder / ".env")
    url = f"http://127.0.0.1:{port}"
    argv = [sys.executable, "-m", "agentlab", "--dir", folder]
    with serving(argv, f"{url}/api", tmp / "log", env=env, cwd=tmp):
        yield url, folder


@contextmanager
def chromium(*flags):
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[*quiet, *flags])
        yield browser
        browser.close()


def click(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def type_into(place, placeholder, text):
    """Key by key, as a person does. Playwright's `fill` is more like a paste, and hides lost keys."""
    box = place.get_by_placeholder(placeholder)
    box.click()
    box.press_sequentially(text, delay=15)
    return box


class Notebook:
    def __init__(self, page, url):
        self.page = page
        page.set_default_timeout(90_000)
        page.goto(url)
        self.wait_until_idle()

    def wait_until_idle(self):
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
        )

    def save(self):
        self.page.evaluate("window.jupyterapp.shell.currentWidget.context.save()")

    def restart(self):
        self.page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")

    def command(self, name):
        self.page.evaluate("name => { window.jupyterapp.commands.execute(name) }", name)

    def cell(self, text):
        return self.page.locator(".jp-CodeCell", has=self.page.locator(".cm-content", has_text=text)).first

    def output(self, text):
        return self.cell(text).locator(".jp-OutputArea").first

    def run(self, text, command="notebook:run-cell"):
        self.cell(text).locator(".jp-InputPrompt").click()
        self.command(command)

    def finished(self, text):
        expect(self.cell(text).locator(".jp-InputPrompt")).to_contain_text(re.compile(r"\d"))
