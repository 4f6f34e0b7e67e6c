import asyncio
import io
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from agentlab import Agent, ToolError, allow_all, connect, mcp_tools
from agentlab.cli import main
from agentlab.course.lessons.l11_tool_zoo import SCRIPTS
from tests.conftest import need
from tests.helpers import call, command, in_turn, message, mocked, server

MOCK = Path(__file__).parent / "data/mcp_mock.py"


@pytest.fixture
def mock(tmp_path):
    """Gives a mock server's command. Afterwards, neither it nor its child may be running."""
    pid_file = tmp_path / "pids"
    yield lambda behaviour: [sys.executable, "-S", str(MOCK), behaviour, str(pid_file)]
    pids = [int(pid) for pid in pid_file.read_text(encoding="utf-8").split()]
    assert len(pids) == 2
    deadline = time.monotonic() + 3
    while any(map(running, pids)) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not any(map(running, pids))


def running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def result_of(tools, request, **options):
    """The result that an Agent sends back for one call, which a mock of the API asks for."""
    agent = Agent(mocked(in_turn(message(request))), "claude-haiku-5-5", tools, **options)
    agent.run("Go.")
    return agent.messages[2]["content"][0]


def test_every_page_is_printed_in_ascii(mock, capfd):
    assert main(["tools", "--", *mock("good")]) == 0
    out, err = capfd.readouterr()
    tools = json.loads(out)["tools"]
    assert out.isascii() and err == ""
    assert len(tools) == 7
    assert tools[0] == {"name": "orders.find", "description": "Café → 注文", "inputSchema": {"type": "object"}}


def test_a_variable_is_passed_on_by_name(mock, capfd, monkeypatch):
    assert main(["tools", "--env", "WORDING=secret", "--", *mock("good")]) == 2
    err = capfd.readouterr().err
    assert "Set WORDING first" in err and "secret" not in err
    monkeypatch.setenv("WORDING", "Mine")
    assert main(["tools", "--env", "WORDING", "--", *mock("good")]) == 0
    assert json.loads(capfd.readouterr().out)["tools"][0]["description"] == "Mine"


@pytest.mark.parametrize(
    ("behaviour", "timeout", "words"),
    [
        ("exits", "20", "exited before it answered"),
        ("junk", "20", "printed 'Listening on stdio'"),
        ("silent", "1.5", "within 1.5 s"),
        ("circles", "20", "never ends its list"),
        ("endless", "20", "never ends its list"),
    ],
)
def test_a_bad_server_gets_one_line(mock, capfd, behaviour, timeout, words):
    assert main(["tools", "--timeout", timeout, "--", *mock(behaviour)]) == 2
    out, err = capfd.readouterr()
    [line] = err.splitlines()
    assert words in line and line.endswith("last words") and out == ""


def test_a_missing_program_is_named(tmp_path, capfd):
    assert main(["tools", "--", str(tmp_path / "absent")]) == 2
    assert "absent' is not a program" in capfd.readouterr().err


def test_ctrl_c_leaves_nothing(mock, tmp_path, posix):
    with subprocess.Popen(command("tools", "--", *mock("silent")), stderr=subprocess.PIPE) as process:
        while not (tmp_path / "pids").exists() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=15)
    assert (process.returncode, err) == (130, b"")


def test_approval_is_needed_whatever_the_server_says(mock):
    asked = []
    with mcp_tools(mock("good"), read_only=["orders.find"]) as tools:
        dotted = tools[0].name
        assert result_of(tools, call(dotted, n=1))["content"] == 'orders.find got {"n": 1}'
        assert result_of(tools, call("orders_find", n=1), approve=asked.append)["is_error"]
        assert result_of(tools, call("orders_find", n=2), approve=allow_all)["content"] == 'orders_find got {"n": 2}'
    [question] = asked
    assert question.preview == 'Ask the MCP server to run orders_find with {\n  "n": 1\n}'


def test_a_misspelt_read_only_name_is_refused(mock):
    with pytest.raises(ValueError, match="read_only names 'order'"):
        mcp_tools(mock("good"), read_only=["order"]).start()


def test_results_and_failures(mock, monkeypatch):
    monkeypatch.setenv("MY_KEY", "secret")
    with mcp_tools(mock("good"), env={"WANTED": "1"}, call_timeout=1) as tools:
        named = {tool.name: tool for tool in tools}
        failed = result_of(tools, call("fails"), approve=allow_all)
        assert failed["is_error"] and "fails got" in failed["content"]
        with pytest.raises(ToolError, match="within 1 s"):
            named["stalls"]()
        assert named["picture"]() == "[image of type image/png, not shown]"
        variables = named["env"]().split()
        assert "WANTED" in variables and "MY_KEY" not in variables
        for name in ("dies", "env"):
            with pytest.raises(ToolError, match="exited"):
                named[name]()
    with pytest.raises(ToolError, match="no longer running"):
        named["env"]()


def test_the_lessons_server_works_across_cells_with_a_busy_loop(monkeypatch):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    bakery = mcp_tools([sys.executable, "-m", "agentlab.course.zoo.server"], read_only=["find_order"], timeout=60)
    link = connect("scripted", scripts=SCRIPTS)

    async def first_cell():
        return bakery.start()

    async def second_cell():
        return Agent(link.client, link.model, tools).run("What is in order 3310?")

    tools = asyncio.run(first_cell())
    try:
        assert "2 rye loaves" in asyncio.run(second_cell()).text
    finally:
        bakery.close()
    assert sys.stderr.getvalue() == ""


def test_the_official_filesystem_server(folder, tmp_path, capfd):
    program = shutil.which("mcp-server-filesystem")
    need(program, "mcp-server-filesystem (npm: @modelcontextprotocol/server-filesystem)")
    assert main(["tools", "--", program, str(folder)]) == 0
    listing = tmp_path / "tools.json"
    listing.write_text(capfd.readouterr().out, encoding="utf-8")
    names = {tool["name"] for tool in json.loads(listing.read_text(encoding="utf-8"))["tools"]}
    assert {"read_text_file", "write_file", "list_directory"} <= names

    cases = tmp_path / "cases.csv"
    cases.write_text("prompt,tool\nShow a.txt,read_text_file\nSave a note,write_file\n", encoding="utf-8")
    read = call("read_text_file", path=str(folder / "a.txt"))
    with server(lambda body: message(read)) as (url, seen):
        compare = ["compare", str(listing), "--cases", str(cases), "--source", url, "--model", "mock"]
        assert main(compare) == 0
    assert "50%" in capfd.readouterr().out
    assert {tool["name"] for tool in seen[-1][1]["tools"]} == names

    with mcp_tools([program, str(folder)], read_only=["read_text_file"]) as tools:
        assert result_of(tools, read)["content"] == "one\ntwo\n"
        write = call("write_file", path=str(folder / "b.txt"), content="new")
        assert result_of(tools, write)["is_error"]
        assert not (folder / "b.txt").exists()
        result_of(tools, write, approve=allow_all)
    assert (folder / "b.txt").read_text(encoding="utf-8") == "new"
