import io
import socket
import subprocess
import sys
import uuid

import psutil
import pytest

from agentlab import Approval, ToolError, Workspace, allow_all, command_tool
from agentlab.agent.approval import ALWAYS
from agentlab.course.exercise import fill
from agentlab.toolbox.commands import Ends
from agentlab.toolbox.sandbox import JOBS_ENDED
from agentlab.toolbox.shells import windows_shell
from tests.helpers import EDIT, scripted

pytestmark = pytest.mark.usefixtures("posix")


@pytest.fixture(params=["sandboxed", "unsandboxed"])
def options(request):
    if request.param == "sandboxed":
        request.getfixturevalue("sandbox")
        return {}
    return {"sandbox": None, "unsandboxed": True}


def test_no_input_no_secrets_and_capped_output(folder, options, monkeypatch):
    monkeypatch.setenv("ODDLY_NAMED", "made-up-secret")
    run = command_tool(Workspace(folder), **options)
    assert run("cat; cat a.txt") == "one\ntwo" and "made-up-secret" not in run("env")
    output = run("seq 1000000")
    assert (
        output.startswith("1\n2\n") and output.endswith("\n1000000") and "bytes cut" in output and len(output) < 13_000
    )
    with pytest.raises(ToolError, match=r"Exit status 3\.\noops"):
        run("echo oops >&2; exit 3")


@pytest.mark.parametrize("shape", ["{0} & {0}", "trap '' TERM; ({0} &); {0}", "{1} & {0}", "{0} & sleep 1"])
def test_no_process_is_left_behind(folder, options, shape):
    name = uuid.uuid4().hex
    sleeper = f'python -c \'import os, time; %s open("started", "w"); time.sleep(60)\' {name}'
    run = command_tool(Workspace(folder), timeout=2, **options)
    try:
        run(shape.format(sleeper % "", sleeper % "os.setsid();"))
        assert shape.endswith("sleep 1")
    except ToolError as error:
        assert "timed out" in str(error)
    left = [process for process in psutil.process_iter(["cmdline"]) if name in (process.info["cmdline"] or [])]
    assert (folder / "started").exists()
    assert not [p for p in psutil.wait_procs(left, timeout=5)[1] if p.status() != psutil.STATUS_ZOMBIE]


def test_what_works_unguarded_fails_in_the_sandbox(folder, sandbox, monkeypatch):
    fill(folder, {"../home/s": "x", ".env": "x", "sub/.env.local": "x", ".git/config": "x", "keys/k": "x"})
    monkeypatch.setenv("HOME", str(folder.parent / "home"))
    (folder / "out").symlink_to(folder.parent / "home/s")
    workspace = Workspace(folder, closed=[".env*", ".git", "/keys/k"])
    inside, outside = command_tool(workspace), command_tool(workspace, sandbox=None)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f'python -c "import socket; socket.create_connection({listener.getsockname()})"'
        reads = [f"cat {path}" for path in ("../home/s", "~/s", "out", ".env", "sub/.env.local", ".git/config")]
        for command in [*reads, connect, "touch ../new", "touch .git/hook", "ln .env twin", "mv keys moved"]:
            with pytest.raises(ToolError):
                inside(command)
            outside(command)


def test_the_workspaces_tests_run_in_the_sandbox(folder, sandbox):
    fill(folder, {"test_it.py": "def test_it(tmp_path):\n    open('made', 'w')\n"})
    assert "1 passed" in command_tool(Workspace(folder))("pytest") and (folder / "made").exists()


def test_the_sandbox_keeps_to_the_allow_lists(folder, sandbox):
    fill(folder, {"src/m.py": "", "src/frozen.py": "", "tests/t.py": "", "hidden.md": "x"})
    run = command_tool(Workspace(folder, read=["*", "!*.md"], write=["/src/", "!frozen.py", "/a.txt"]))
    run("echo x > src/m.py && touch src/new && echo x >> a.txt")
    for command in ["echo x > tests/t.py", "touch conftest.py", "rm src/frozen.py", "mv tests t", "cat hidden.md"]:
        with pytest.raises(ToolError):
            run(command)


def test_without_a_sandbox_each_command_needs_a_yes(folder):
    def missing(workspace, argv):
        return ["no-such-sandbox", *argv]

    asked = []
    tool = command_tool(Workspace(folder), sandbox=missing)
    scripted([tool], approve=allow_all)[0].run("run touch made")
    scripted([tool], approve=Approval(asked.append, "allow-all"))[0].run("run touch made")
    assert not (folder / "made").exists() and "NOT SANDBOXED (no-such-sandbox is not installed)" in asked[0].preview
    scripted([command_tool(Workspace(folder), sandbox=missing, unsandboxed=True)], approve=allow_all)[0].run(
        "run touch made"
    )
    assert (folder / "made").exists()


def test_a_denied_edit_cannot_be_made_by_a_command_unasked(folder, tools, options):
    answers = [ALWAYS, False, False]
    agent, _ = scripted(
        [*tools, command_tool(Workspace(folder), **options)], approve=Approval(lambda _: answers.pop(0))
    )
    for prompt in ["run ls", EDIT, "run echo 1 > a.txt"]:
        agent.run(prompt)
    assert not answers and (folder / "a.txt").read_bytes() == b"one\ntwo\n"


def test_commands_run_in_bash_and_the_description_says_so(folder, options):
    run = command_tool(Workspace(folder), **options)
    assert run.description.endswith("use the tools for that. The shell is bash.")
    assert run("echo {a,b}; [[ 1 ]]") == "a b"
    with pytest.raises(ToolError, match="Exit status 1"):
        run("false &> log")


def test_a_sandbox_without_bash_gets_sh(folder):
    def small(workspace, argv):
        if argv[0] != "/bin/sh":
            return ["false"]
        return argv

    run = command_tool(Workspace(folder), sandbox=small)
    assert run.description.endswith(" The shell is /bin/sh, which is POSIX and not bash.")
    assert not run.always_ask and run("echo $0") == "/bin/sh"


def test_on_windows_the_bash_of_git_is_used_and_the_launcher_of_wsl_is_not(folder, monkeypatch):
    for name in ["System32/bash.exe", "Git/cmd/git.exe", "Git/bin/bash.exe"]:
        fill(folder.parent, {name: ""})
        (folder.parent / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder.parent}/System32")
    assert windows_shell(folder).name == "cmd.exe"
    monkeypatch.setenv("PATH", f"{folder.parent}/System32:{folder.parent}/Git/cmd")
    assert windows_shell(folder).program == f"{folder.parent}/Git/bin/bash.exe"


@pytest.mark.parametrize("job", ["sleep 9 &", "nohup sleep 9 &> log &", "(sleep 9 &);", "set -m; sleep 9 &"])
def test_the_model_is_told_of_a_job_that_was_ended(folder, options, job):
    assert command_tool(Workspace(folder), **options)(f"{job} echo up") == f"up\n{JOBS_ENDED}"


@pytest.mark.parametrize("job", ["sleep 0.2 & wait;", "sleep 9 & kill $!;", "cat <(true);"])
def test_nothing_is_said_of_a_job_that_was_over(folder, options, job):
    assert command_tool(Workspace(folder), **options)(f"{job} echo up") == "up"


@pytest.mark.parametrize("chunk", [7, 65_536])
@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        (b"\x1b[1;31mFAILED\x1b(B\x1b[m\r\nnext\r\n", "FAILED\nnext"),
        (b"\x1b]8;;file:///a\x1b\\a.py\x1b]8;;\x07", "a.py"),
        (b"first\n" + b"\x1b[K 10%\r" * 30_000 + b"error\nlast", "first\nerror\nlast"),
        (b"1%\x1b[2K\x1b[1G100%\r", "100%"),
        (b"top\na 1%\nb 1%\n\x1b[2Aa done\nb done\n", "top\na done\nb done"),
        ("wait ⠋\b⠙\bok".encode(), "wait ok"),
        (b"\x1b[38;2;100;100;100m.\x1b[0m" * 5_000, "." * 5_000),
    ],
    ids=["colour", "link", "bar", "column", "bars", "spinner", "long line"],
)
def test_codes_and_redrawn_lines_go_before_the_output_is_clipped(printed, shown, chunk):
    class Pipe(io.BytesIO):
        def read(self, size):
            return super().read(chunk)

    ends = Ends()
    ends.drain(Pipe(printed))
    assert ends.text() == shown


def test_where_no_program_can_start_there_is_no_sandbox_and_no_need_of_psutil():
    code = "import sys; sys.modules['psutil'] = None\nfrom agentlab.toolbox import commands\n"
    code += "sys.platform = 'emscripten'\nprint(commands.why_not())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "there is no sandbox here\n"
