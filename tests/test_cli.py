import json
import socket

import pytest

from agentlab.commands import workbook
from agentlab.toolbox import sandbox
from agentlab.wire import sse
from tests.helpers import EDIT, ROOT, command, run, server
from tests.terminal import cli as cli


@pytest.mark.parametrize(
    ("flags", "typed", "written"),
    [
        ([], "y\n", True),
        ([], "\n", False),
        ([], "", False),
        (["--yes"], "", True),
        (["--yes", "--read-only"], "", False),
    ],
)
def test_run_shows_the_diff_and_no_answer_means_no(cli, folder, flags, typed, written):
    _, said = cli("run", EDIT, *flags, typed=typed)
    assert all(part in said for part in ("-one", "+1", "scripted stand-in", "estimated tokens", "$"))
    assert (folder / "a.txt").read_bytes().startswith(b"1") == written


def test_run_exits_with_0_only_when_done(cli):
    assert (cli("run", "read a.txt")[0], cli("run", "read a.txt", "--steps", 1)[0]) == (0, 1)
    assert cli("run", "list", "--unsandboxed", "--verify", "exit 1")[0] == 1


def test_yes_does_not_cover_unsandboxed_commands_unless_told(cli, folder, monkeypatch):
    monkeypatch.setattr("agentlab.commands.terminal_agent.bubblewrap", lambda workspace, argv: ["no-such-sandbox"])
    _, said = cli("run", "run echo > made", "--yes")
    assert "NOT sandboxed" in said and sandbox.REMEDY in said and not (folder / "made").exists()
    assert cli("run", "run echo > made", "--yes", "--unsandboxed")[0] == 0 and (folder / "made").exists()


@pytest.mark.parametrize(("status", "remedy"), [(401, "Check ANTHROPIC_API_KEY"), (404, "--model")])
def test_a_wrong_key_or_model_gets_one_line(cli, status, remedy):
    with server(lambda _: sse.error_response(status, "error", "No.")) as (url, _):
        code, said = cli("run", "Hi", "--source", url)
    assert code == 2 and remedy in said.splitlines()[-1] and "Traceback" not in said


def test_other_set_up_faults_get_one_line(cli, no_waits):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = cli("run", "Hi", "--source", f"http://127.0.0.1:{unused.getsockname()[1]}")
    assert dead[0] == 2 and "Start the server" in dead[1]
    for arguments, remedy in [
        (["--dir", "nowhere"], "no folder"),
        (["--resume"], "no saved"),
        (["--agent", "x"], "no file"),
    ]:
        status, said = cli("chat", *arguments)
        assert status == 2 and remedy in said and said.count("\n") == 1


def test_slash_commands(cli, folder):
    (folder / "b.txt").write_bytes(b"word " * 500)
    _, said = cli(
        "chat", "--yes", typed=f"{EDIT}\n/undo\nread b.txt\n/cost\n/compact\n/mode read-only\n{EDIT}\n/what\n"
    )
    assert all(part in said for part in ("Undid", "4 requests", "Compacted.", "may look", "There is no /what"))
    assert (folder / "a.txt").read_bytes() == b"one\ntwo\n"


def test_a_version_1_copy_of_the_lessons_is_updated(cli, folder):
    (folder / "00_start.ipynb").write_bytes(b"old")
    (folder / ".agentlab.json").write_bytes((ROOT / "tests/data/copy-v1.json").read_bytes())
    assert "Kept" not in cli("--no-open", "--dir", str(folder))[1]
    assert json.loads((folder / "00_start.ipynb").read_bytes())["cells"]


def test_updating_and_resetting_never_lose_work(cli, folder, tmp_path, monkeypatch):
    cli("--no-open")
    mine, untouched = (folder / "agentlab-lessons" / name for name in ("01_chat.ipynb", "02_tools.ipynb"))
    assert not any(cell.get("outputs") for cell in json.loads(mine.read_bytes())["cells"])
    assert (mine.parent / "pictures/agent.svg").exists()
    mine.write_bytes(b"my work")
    assert "Kept" not in cli("--no-open")[1]
    fresh = workbook.fresh
    monkeypatch.setattr(workbook, "fresh", lambda path: fresh(path) + b"newer")
    assert "agentlab reset 01_chat.ipynb" in cli("--no-open")[1]
    assert mine.read_bytes() == b"my work" and untouched.read_bytes().endswith(b"newer")
    cli("reset", "1")
    cli("reset", "chat")
    assert mine.read_bytes().endswith(b"newer") and (mine.parent / "backups/01_chat-1.ipynb").read_bytes() == b"my work"


def test_doctor(cli, monkeypatch):
    status, said = cli("doctor")
    assert status == 0 and [line.split()[1] for line in said.splitlines()][:5] == [
        "versions",
        "kernel",
        "widgets",
        "source",
        "model",
    ]
    monkeypatch.setenv("AGENTLAB_EMBEDDING_DIR", "nowhere")
    monkeypatch.setattr("agentlab.commands.doctor.jupyter_path", lambda _: [])
    monkeypatch.setattr("agentlab.commands.doctor.metadata.requires", lambda _: ["anthropic>=99"])
    with server(lambda _: sse.error_response(404, "not_found_error", "No.")) as (url, _):
        status, said = cli("doctor", "--source", url)
    assert status == 1 and all(f in said for f in ("MEND  versions", "MEND  widgets", "MEND  model", "note  embedding"))


def test_a_real_model_reads_a_file(real_model, folder):
    (folder / "notes.txt").write_bytes(b"The heron stands in the reeds.\n")
    done = run(command("run", "--source", real_model, "Read the file notes.txt"), cwd=folder)
    asked, answered = done.stdout.split("←")
    assert done.returncode == 0 and 'read_file(path="notes.txt")' in asked
    assert "heron stands in the reeds" in answered.split("\n", 1)[1]
