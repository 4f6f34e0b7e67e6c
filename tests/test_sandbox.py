"""What the sandbox shows of Pythons, and how it copes with crowded folders. Every home folder here is made up."""

import os
import venv

import pytest

from agentlab import ToolError, Workspace, command_tool
from agentlab.course.exercise import fill
from agentlab.toolbox import mounting
from agentlab.toolbox.sandbox import NO_VENV

pytestmark = pytest.mark.usefixtures("posix", "sandbox")
SECRETS = [".ssh/key", ".local/share/keyring", ".local/bin/mine", ".local/lib/notes", "other/lib/private"]


@pytest.fixture
def home(folder, monkeypatch):
    home = folder.parent / "home"
    fill(home, dict.fromkeys(SECRETS, "made-up-secret"))
    monkeypatch.setenv("HOME", str(home))
    return home


def program(path, says):
    fill(path.parent, {path.name: f"#!/bin/sh\necho {says}\n"})
    path.chmod(0o755)
    return path


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def look_for_secrets(folder, home):
    return command_tool(Workspace(folder))(f"grep -rs made-up-secret {home}; cat .venv/bin/python 2> /dev/null; true")


@pytest.mark.parametrize("symlinks", [True, False])
def test_the_projects_own_environment_runs(folder, symlinks):
    venv.create(folder / ".venv", symlinks=symlinks)
    assert command_tool(Workspace(folder))("python -c 'import ssl, sys; print(sys.prefix)'") == str(folder / ".venv")
    assert command_tool(Workspace(folder, read=["*.py"]))("echo ok") == f"{NO_VENV}\nok"


@pytest.mark.parametrize("prefix", [".", ".local", ".local/share/uv/python/3.13.1"])
@pytest.mark.parametrize("active", [True, False])
def test_an_interpreter_is_shown_without_what_lies_around_it(folder, home, prefix, active, monkeypatch):
    program(home / prefix / "bin/python3.13", "theirs")
    fill(home / prefix, {"lib/python3.13/os.py": "library"})
    link(home / "alias", prefix)
    link(home / ".local/bin/python3", home / "alias/bin/python3.13")
    environment = folder / ".venv"
    if active:
        environment = home / "env"
        monkeypatch.setenv("VIRTUAL_ENV", str(environment))
    link(environment / "bin/python", home / ".local/bin/python3")
    assert command_tool(Workspace(folder))(f"python; cat {home}/alias/lib/python3.13/os.py") == "theirs\nlibrary"
    assert "made-up-secret" not in look_for_secrets(folder, home)


@pytest.mark.parametrize("target", [".ssh/key", ".ssh", ".ssh/bin/python", ".local/bin/mine", "../circle"])
def test_a_link_to_anything_else_shows_nothing_and_the_model_is_told(folder, home, target):
    (home / ".local/bin/mine").chmod(0o755)
    link(folder.parent / "circle", "circle")
    link(folder / ".venv/bin/python", home / target)
    fill(folder, {".venv/pyvenv.cfg": f"home = {home}/.ssh\n"})
    assert look_for_secrets(folder, home) == NO_VENV


def test_an_environment_that_is_itself_a_link_is_not_followed_even_when_active(folder, home, monkeypatch):
    program(home / "other/bin/python", "theirs")
    link(folder / ".venv", home / "other")
    monkeypatch.setenv("VIRTUAL_ENV", str(folder / ".venv"))
    assert look_for_secrets(folder, home) == NO_VENV


def test_a_made_up_installation_in_the_project_earns_nothing(folder, home):
    program(folder / ".venv/bin/python", "mine")
    fill(home, {".ssh/os.py": ""})
    link(folder / ".venv/lib/python3.13", home / ".ssh")
    assert "made-up-secret" not in look_for_secrets(folder, home)


def test_a_bwrap_or_bash_in_the_project_is_not_used(folder, monkeypatch):
    program(folder / ".venv/bin/bwrap", "planted")
    program(folder / ".venv/bin/bash", "planted")
    monkeypatch.setenv("PATH", f"{folder}/.venv/bin:{os.environ['PATH']}")
    assert command_tool(Workspace(folder))("echo ok") == "ok"


def test_a_server_on_localhost_can_be_reached_from_inside(folder):
    code = "import socket as s; a = s.create_server(('localhost', 0)); "
    code += "s.create_connection(('localhost', a.getsockname()[1])); print(s.gethostbyname(s.gethostname()))"
    assert command_tool(Workspace(folder))(f'python -c "{code}"') == "127.0.0.1"


@pytest.fixture
def crowded(folder):
    files = {"app/src/m.py": "mine", "app/src/notes.txt": "", "app/deps/p0/.env": "made-up-secret"}
    for number in range(1_600):
        files[f"app/deps/p{number // 20}/{number}.py"] = "theirs"
        files[f"app/deps/p{number // 20}/{number}.js"] = "script"
    fill(folder, files)
    return folder


def test_a_crowded_folder_is_hidden_whole_under_a_list_of_what_may_be_read(crowded):
    run = command_tool(Workspace(crowded, read=["*.py"]))
    assert run("ls app/deps; cat app/src/m.py") == f"{mounting.SIGN}\nmine"
    with pytest.raises(ToolError, match="app/deps/ is hidden"):
        run("cat app/deps/p0/0.py")
    assert command_tool(Workspace(crowded, read=["/app/src/"]))("ls app/deps; echo ok") == "ok"


def test_a_crowded_folder_is_protected_whole_under_a_list_of_what_may_be_written(crowded):
    run = command_tool(Workspace(crowded, write=["*.py"]))
    assert run("echo x > app/src/m.py && cat app/deps/p0/0.js") == "script"
    for command in ["echo x > app/deps/p0/0.py", "echo x > app/src/notes.txt", "cat app/deps/p0/.env"]:
        with pytest.raises(ToolError, match="app/deps/ is read-only"):
            run(command)


def test_too_many_files_to_hide_at_the_top_is_a_clear_refusal(folder):
    fill(folder, {f"{number}.csv": "" for number in range(3_000)})
    with pytest.raises(ToolError, match="move them into a folder"):
        command_tool(Workspace(folder, read=["*.py"]))("echo ok")
