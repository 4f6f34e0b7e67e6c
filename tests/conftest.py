import os
import shutil
import socket
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from agentlab import Workspace, file_tools
from agentlab.wire import tap
from tests.warm_kernel import CAN_FORK, WarmKernel

SHARED = Path(__file__).parents[2] / "shared"

for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "AGENTLAB_"))]:
    del os.environ[name]
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def closed_port():
    """An address of our own at which nothing listens. Holding the port keeps any real server off it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        if sys.platform == "darwin":
            held.close()  # macOS leaves a caller waiting at a held port, where the others refuse
        yield address


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch, closed_port):
    """No test sees a key, a login, a .env file, your own Ollama or the real home of sessions and trials."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("AGENTLAB_HOME", str(home))
    monkeypatch.setenv("AGENTLAB_ENV_FILE", str(home / ".env"))
    monkeypatch.setenv("ANTHROPIC_CONFIG_DIR", str(home))
    monkeypatch.setenv("OLLAMA_HOST", closed_port)
    monkeypatch.setattr(tap, "spent", tap.Spent())


def need(present, what):
    """Skip, with the reason. Where TESTS_MUST_NOT_SKIP is set, as in .ci/run, fail."""
    if not present:
        (pytest.fail if os.environ.get("TESTS_MUST_NOT_SKIP") else pytest.skip)(f"needs {what}")


@pytest.fixture
def warm_kernels(monkeypatch):
    if CAN_FORK:
        monkeypatch.setattr("jupyter_client.provisioning.local_provisioner.launch_kernel", WarmKernel)


@pytest.fixture
def sandbox():
    from agentlab.toolbox.sandbox import why_not

    need(not why_not(), f"a sandbox ({why_not()})")


@pytest.fixture
def embedding():
    from agentlab import embedding_picker
    from agentlab.settings import SetupError

    try:
        return embedding_picker()
    except SetupError as error:
        need(False, f"the embedding model ({error})")


@pytest.fixture
def real_model():
    need(url := os.environ.get("TEST_MODEL_URL"), "a real model's server in TEST_MODEL_URL")
    return url


@pytest.fixture
def real_ollama():
    """The HOST:PORT of a real Ollama. A test that wants it sets OLLAMA_HOST to this."""
    host = os.environ.get("TEST_OLLAMA_HOST")
    need(host, "a real Ollama in TEST_OLLAMA_HOST")
    return host


@pytest.fixture
def posix():
    need(os.name == "posix" and shutil.which("sh"), "POSIX links, modes and signals")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "ws").mkdir()
    (tmp_path / "ws/a.txt").write_bytes(b"one\ntwo\n")
    return (tmp_path / "ws").resolve()


@pytest.fixture
def tools(folder):
    return file_tools(Workspace(folder))


@pytest.fixture
def no_waits(monkeypatch):
    """Collect the waits between retries in place of sleeping through them."""
    from types import SimpleNamespace

    waits = []
    monkeypatch.setattr("agentlab.agent.model.time", SimpleNamespace(sleep=waits.append))
    return waits
