"""How `agentlab record` ends when it has nothing good to save."""

import signal
import subprocess
import time

import nbformat
import psutil
import pytest

from tests.helpers import command, in_turn, server
from tests.terminal import cli as cli


def write_lesson(folder, code):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    nbformat.write(notebook, folder / "01_chat.ipynb")


@pytest.mark.parametrize(("name", "why"), [("nowhere", "no folder"), (".", "no lessons")])
def test_a_wrong_folder_is_an_error(cli, folder, name, why):
    status, said = cli("record", "--dir", name)
    assert status == 2 and why in said and not (folder / "recordings").exists()


@pytest.mark.parametrize(
    ("code", "why"),
    [("import agentlab; agentlab.lesson('chat')", "nothing to save"), ("import os; os._exit(1)", "FAILED")],
)
def test_saving_nothing_fails_and_keeps_the_earlier_recording(cli, folder, code, why):
    write_lesson(folder, code)
    (folder / "01_chat.jsonl").write_bytes(b"good")
    with server(in_turn()) as (url, _):
        status, said = cli("record", "--dir", ".", "--out", ".", "--source", url)
    assert status == 1 and why in said and "To replay" not in said
    assert (folder / "01_chat.jsonl").read_bytes() == b"good"


@pytest.mark.parametrize("moment", ["as the kernel starts", "in a cell"])
def test_ctrl_c_ends_it_quietly_and_leaves_no_kernel(folder, posix, moment):
    begun = folder / "begun"
    write_lesson(folder, f"import time; open({str(begun)!r}, 'wb').close(); time.sleep(600)")
    with server(in_turn()) as (url, _):
        argv = command("record", "--dir", ".", "--source", url)
        pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", cwd=folder)
        with psutil.Popen(argv, **pipes, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)) as record:
            record.stdout.readline()
            while not record.children() or (moment == "in a cell" and not begun.exists()):
                assert record.poll() is None
                time.sleep(0.02)
            kernels = record.children()
            record.send_signal(signal.SIGINT)
            said = record.communicate(timeout=60)
    assert (record.returncode, said) == (130, ("", ""))
    assert not any(kernel.is_running() for kernel in kernels)
