"""What `agentlab doctor` says on computers and in folders that are not like a developer's."""

import sys
import threading

import pytest

from agentlab import embedding_picker
from agentlab.cli import main
from agentlab.commands import doctor
from agentlab.settings import SetupError
from agentlab.toolbox import sandbox
from tests.helpers import message, server


@pytest.fixture
def ask(folder, monkeypatch, capsys):
    """Run doctor in `folder`, where .env files count. Returns its lines by the name of the check."""

    def invoke(*arguments):
        main(["doctor", *map(str, arguments)])
        return {line.split()[1]: line for line in capsys.readouterr().out.splitlines()}

    monkeypatch.delenv("AGENTLAB_ENV_FILE")
    (folder / ".env").write_bytes(b"AGENTLAB_SOURCE=scripted\n")  # so that none further up is read
    monkeypatch.chdir(folder)
    monkeypatch.setattr(doctor, "kernel", lambda: "slow, so left to test_cli.py")
    return invoke


def test_it_checks_the_env_file_that_the_lessons_read(ask, folder, monkeypatch):
    lessons = folder / "agentlab-lessons"
    assert ask()["settings"].endswith(f"read {folder / '.env'}")
    assert not lessons.exists()

    main(["--no-open"])
    (lessons / ".env").write_bytes(b"AGENTLAB_SOURCE=gone-bad\n")
    lines = ask()
    assert lines["source"].startswith("MEND") and "gone-bad" in lines["source"]
    assert f"read {lessons / '.env'};" in lines["settings"]
    assert lines["settings"].endswith(f"would read {folder / '.env'}")

    assert ask("--dir", "elsewhere")["source"].startswith("ok")
    monkeypatch.chdir(lessons)
    assert ask()["settings"].endswith(f"in {lessons} read {lessons / '.env'}")


def test_the_source_line_says_what_the_env_file_chose(ask, folder):
    with server(lambda _: message("Hello.")) as (url, seen):
        (folder / ".env").write_text(f"AGENTLAB_SOURCE={url}\n", encoding="utf-8")
        lines = ask()
    assert len(seen) == 1 and lines["model"].startswith("ok")
    assert ".env" in lines["source"]


def test_a_recordings_path_starts_from_where_it_was_typed(ask, folder, monkeypatch):
    (folder / "agentlab-lessons").mkdir()
    (folder / "empty").mkdir()
    assert "holds no replies" in ask("--source", "empty")["source"]


def test_a_silent_model_is_not_called_a_missing_server(ask, monkeypatch):
    monkeypatch.setattr(doctor, "MODEL_MINUTES", 0.005)
    finished = threading.Event()

    def answer(_):
        finished.wait(60)
        return message("Late.")

    with server(answer) as (url, _):
        lines = ask("--source", url)
        finished.set()
    assert lines["model"].startswith("MEND") and "gave no answer" in lines["model"]


@pytest.mark.parametrize(
    ("problem", "is_apparmor"),
    [
        ("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", True),
        ("bwrap: setting up uid map: Permission denied", True),
        ("bwrap is not installed", False),
    ],
)
def test_apparmor_is_named_where_it_stops_bubblewrap(problem, is_apparmor, ask, monkeypatch):
    monkeypatch.setattr(sandbox, "why_not", lambda: problem)
    line = ask()["sandbox"]
    assert line.startswith("note") and problem in line
    assert ("AppArmor" in line) == is_apparmor
    assert ("install bubblewrap" in line) != is_apparmor


def test_without_onnxruntime_it_says_how_to_get_it_and_downloads_nothing(ask, monkeypatch):
    fetched = []
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *names, **_: fetched.append(names))
    line = ask("--download")["embedding"]
    assert line.startswith("note") and "Python 3.13" in line
    with pytest.raises(SetupError, match="needs onnxruntime"):
        embedding_picker()
    assert fetched == []


def test_a_broken_package_is_not_blamed_on_the_kernel(tmp_path, monkeypatch):
    (tmp_path / "ipywidgets.py").write_bytes(b"raise ImportError('half installed')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(SetupError, match=r"could not import agentlab \(half installed\)"):
        doctor.kernel()


def test_a_package_is_missed_only_where_it_is_asked_for(monkeypatch):
    needs = ["made-up>=1; python_version < '3'", "made-up>=1; extra == 'test'"]
    monkeypatch.setattr(doctor.metadata, "requires", lambda _: needs)
    assert doctor.versions().startswith("Python 3.")
    needs.append("made-up>=1; python_version > '3'")
    with pytest.raises(SetupError, match="made-up>=1 is needed, but none"):
        doctor.versions()
