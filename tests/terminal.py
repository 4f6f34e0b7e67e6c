import io

import pytest

from agentlab.cli import main


@pytest.fixture
def cli(folder, monkeypatch, capsys):
    """Run the command in this process, in `folder`, with some typed lines. Returns its status and output."""

    def invoke(*arguments, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        status = main(list(map(str, arguments)))
        return status, "".join(capsys.readouterr())

    monkeypatch.chdir(folder)
    return invoke
