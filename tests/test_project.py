"""How the project is installed, laid out and published."""

import ast
import os
import re
import shutil
import sys
import tomllib

import pytest
import yaml

import start
from tests.conftest import need
from tests.helpers import ROOT, run

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def test_environment_yml_is_in_step_with_pyproject():
    python, pip, *packages, rest = yaml.safe_load((ROOT / "environment.yml").read_bytes())["dependencies"]
    assert python.startswith(f"python{PROJECT['requires-python']}") and pip == "pip"
    assert set(packages) <= set(PROJECT["dependencies"]) and rest == {"pip": ["-e .[test,book,hub]"]}


def test_every_dependency_is_bounded():
    extras = [need for group in PROJECT["optional-dependencies"].values() for need in group]
    assert [need for need in PROJECT["dependencies"] + extras if not re.search(r">=.*,<\d+$", need)] == []


@pytest.mark.parametrize(("layer", "allowed"), [("agent", set()), ("wire", {"settings"}), ("toolbox", {"agent"})])
def test_each_layer_imports_only_what_it_may(layer, allowed):
    imported = set()
    for file in (ROOT / "agentlab" / layer).glob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("agentlab"):
                imported.add(f"{node.module}.{node.names[0].name}".split(".")[1])
    assert layer in imported <= {layer, "events", "cost", "stream", *allowed}


@pytest.mark.parametrize("how", ["wheel", "git"])
def test_an_install_carries_the_lessons_and_runs_elsewhere(how, tmp_path):
    need(shutil.which("git") and (ROOT / ".git").exists(), "a git checkout")
    uv = shutil.which("uv")
    pip = [uv, "pip", "install", "--python", sys.executable] if uv else [sys.executable, "-m", "pip", "install"]
    source = f"git+{ROOT.as_uri()}"
    if how == "wheel":
        build = [uv, "build", "--wheel", "-o"] if uv else [sys.executable, "-m", "pip", "wheel", "--no-deps", "-w"]
        assert run([*build, tmp_path, ROOT]).returncode == 0
        [source] = tmp_path.glob("*.whl")
    done = run([*pip, "--no-deps", "--target", tmp_path / "site", source])
    assert done.returncode == 0, done.stderr
    there = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path / "site")}}
    probe = "from agentlab.commands.workbook import *; from agentlab.course import zoo; print(originals())"
    assert run([sys.executable, "-c", probe], **there).stdout.startswith(str(tmp_path / "site"))
    assert run([shutil.which("agentlab", path=tmp_path / "site/bin"), "--no-open"], **there).returncode == 0
    assert len(list(tmp_path.glob("agentlab-lessons/*.ipynb"))) == 16


def test_a_half_made_venv_mends_itself(tmp_path, monkeypatch):
    venv, steps = tmp_path / ".venv", []
    (venv / "debris").mkdir(parents=True)
    monkeypatch.setattr(start, "VENV", venv)
    monkeypatch.setattr(start, "STAMP", venv / "stamp")
    monkeypatch.setattr(start, "must", lambda *argv: steps.append("install" in argv) or venv.mkdir(exist_ok=True))
    start.set_up("")
    assert steps == [False, True] and not (venv / "debris").exists()
    monkeypatch.setattr(start, "works", lambda *_: True)
    start.set_up("")
    start.set_up("test")
    assert steps == [False, True, True]
    monkeypatch.setattr(start, "works", lambda *_: False)
    start.set_up("")
    assert steps[3:] == [False, True]


def test_the_book_has_every_lesson_with_its_pictures(tmp_path):
    done = run([sys.executable, "-m", "scripts.book", tmp_path], cwd=ROOT)
    assert done.returncode == 0, done.stderr
    page = (tmp_path / "01_chat.html").read_text(encoding="utf-8")
    assert len(list(tmp_path.glob("[01]*.html"))) == 16 and "re-sent history" in page and 'href="02_tools.html"' in page
    assert (tmp_path / "_images/resend.svg").exists()


def test_the_docs_name_every_public_name_and_setting():
    import agentlab

    docs = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    source = "".join(file.read_text(encoding="utf-8") for file in (ROOT / "agentlab").rglob("*.py"))
    names = {*agentlab.__all__, *re.findall(r"AGENTLAB_[A-Z_]*[A-Z]\b", source)}
    assert sorted(name for name in names if name not in docs) == []


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_the_docs_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(("page", "says"), [("python.md", "done Done."), ("experiments.md", "new against old")])
def test_the_docs_examples_run(page, says, tmp_path, request):
    if page == "experiments.md":
        request.getfixturevalue("embedding")
    (tmp_path / "hello.py").write_bytes(b"print('Helo')\n")
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)
    assert says in run([sys.executable, "-X", "utf8", "-c", example], cwd=tmp_path).stdout
