"""How the project is installed, laid out and published."""

import os
import re
import shutil
import sys
import sysconfig
import tomllib
from dataclasses import asdict
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

import agentlab
import start
from agentlab import cli
from tests.conftest import need
from tests.helpers import ROOT, run

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def test_environment_yml_is_in_step_with_pyproject():
    python, pip, *packages, rest = yaml.safe_load((ROOT / "environment.yml").read_bytes())["dependencies"]
    assert python.startswith(f"python{PROJECT['requires-python']}") and pip == "pip"
    assert set(packages) <= set(PROJECT["dependencies"]) and rest == {"pip": ["-e .[test,book,hub]"]}


def test_every_dependency_is_bounded():
    extras = [need for group in PROJECT["optional-dependencies"].values() for need in group]
    assert [need for need in PROJECT["dependencies"] + extras if not re.search(r">=.*,<[\d.]+(;|$)", need)] == []


@pytest.mark.parametrize(
    ("system", "chip", "kernel", "newest_with_a_wheel"),
    [
        ("linux", "x86_64", "#1 SMP PREEMPT_DYNAMIC", 14),
        ("win32", "AMD64", "10.0.26100", 14),
        ("darwin", "arm64", "Darwin Kernel Version 23.6.0: Mon Jul 29", 14),
        ("darwin", "arm64", "Darwin Kernel Version 22.6.0: Mon Jul 29", 13),
        ("darwin", "x86_64", "Darwin Kernel Version 24.1.0: Mon Jul 29", 13),
        ("darwin", "x86_64", "Darwin Kernel Version 21.6.0: Mon Jul 29", 0),
    ],
)
def test_onnxruntime_is_asked_for_just_where_it_has_a_wheel(system, chip, kernel, newest_with_a_wheel):
    markers = [Requirement(line).marker for line in PROJECT["dependencies"] if line.startswith("onnxruntime")]
    computer = {"sys_platform": system, "platform_machine": chip, "platform_version": kernel}
    for minor in range(11, 16):
        asked = any(marker.evaluate({**computer, "python_version": f"3.{minor}"}) for marker in markers)
        assert asked == (minor <= newest_with_a_wheel), minor


def test_help_imports_nothing_slow():
    done = run([sys.executable, "-X", "importtime", "-m", "agentlab", "--help"])
    assert done.returncode == 0 and "doctor" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "agentlab.cli" in imported
    assert imported.isdisjoint({"anthropic", "httpx2", "pydantic", "genai_prices"})


def test_the_commands_limits_are_the_agents():
    assert {name: default for name, (_, default) in cli.LIMITS.items()} == asdict(agentlab.Limits())


def test_a_bare_import_reaches_every_public_name_and_the_core_modules():
    assert all(getattr(agentlab, name).__name__ == name for name in agentlab.__all__)
    assert set(agentlab.__all__) <= set(dir(agentlab))
    paths = "agentlab.cost.dollars, agentlab.wire.rules, agentlab.toolbox.sandbox, agentlab.agent.context.clip"
    done = run([sys.executable, "-c", f"import agentlab; {paths}"])
    assert done.returncode == 0, done.stderr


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
    [script] = [*tmp_path.glob("site/bin/agentlab*"), *tmp_path.glob("site/Scripts/agentlab*")]
    assert run([script, "--no-open"], **there).returncode == 0
    assert len(list(tmp_path.glob("agentlab-lessons/*.ipynb"))) == 17


def test_a_half_made_venv_mends_itself(tmp_path, monkeypatch):
    venv, steps = tmp_path / ".venv", []
    (venv / "debris").mkdir(parents=True)
    monkeypatch.setattr(start, "VENV", venv)
    monkeypatch.setattr(start, "STAMP", venv / "stamp")
    monkeypatch.setattr(start, "must", lambda *argv: steps.append("install" in argv) or venv.mkdir(exist_ok=True))
    monkeypatch.setattr(start, "install", lambda extras: steps.append(True))
    start.set_up("")
    assert steps == [False, True] and not (venv / "debris").exists()
    monkeypatch.setattr(start, "works", lambda *_: True)
    start.set_up("")
    start.set_up("test")
    assert steps == [False, True, True]
    monkeypatch.setattr(start, "works", lambda *_: False)
    start.set_up("")
    assert steps[3:] == [False, True]


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize(("fault", "says"), [("network", "could not be reached"), ("wheel", "no release that suits")])
def test_a_failed_install_names_its_cause(installer, fault, says, tmp_path, closed_port, monkeypatch, capsys):
    """The real installers fail here, so that a change in their wording is noticed."""
    for name in list(os.environ):
        if name.upper().startswith(("PIP_", "UV_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    if installer == "uv":
        need(shutil.which("uv"), "uv")
        install = ["uv", "pip", "install", "--no-config", "--python", sys.executable]
    else:
        wheels = list(Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip-*.whl"))
        wheels += Path("/usr/share/python-wheels").glob("pip-*.whl")  # where Debian keeps it
        need(wheels, "the pip that comes with Python")
        install = [sys.executable, str(wheels[0] / "pip"), "install", "--retries=1", "--disable-pip-version-check"]
    if fault == "network":
        where = ["--index-url", f"http://{closed_port}/simple"]
    else:
        (tmp_path / "made_up-1.0-cp27-cp27m-win32.whl").touch()
        where = ["--no-index", "--find-links", str(tmp_path)]
    with pytest.raises(SystemExit, match=says):
        start.must(*install, "--quiet", "--target", str(tmp_path / "site"), *where, "made-up")
    assert "made-up" in capsys.readouterr().err


def test_an_unknown_failure_is_not_blamed_on_the_network(capsys):
    with pytest.raises(SystemExit, match="own words are above"):
        start.must(sys.executable, "-c", "raise SystemExit('Something odd.')")
    assert "Something odd." in capsys.readouterr().err


def test_start_points_doctor_at_the_lessons_that_it_opens(monkeypatch):
    ran = []
    monkeypatch.setattr(start, "set_up", lambda extras: None)
    monkeypatch.setattr(start, "run_module", lambda argv, folder: ran.append(cli.parser().parse_args(argv[1:])))
    for arguments in ([], ["doctor"], ["doctor", "--dir", "mine"], ["chat"]):
        start.main(arguments)
    assert [args.dir for args in ran] == [start.LESSONS, start.LESSONS, Path("mine"), None]


def test_the_docs_name_every_public_name_and_setting():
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


# What each one prints.
EXAMPLES = {"python.md": ["done Done.", "done"], "experiments.md": ["new against old"], "watch.md": ["user: Hello."]}


@pytest.mark.parametrize(("page", "number"), [(page, n) for page in EXAMPLES for n in range(len(EXAMPLES[page]))])
def test_the_docs_examples_run(page, number, tmp_path, request):
    if page == "experiments.md":
        request.getfixturevalue("embedding")
    (tmp_path / "hello.py").write_bytes(b"print('Helo')\n")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)
    assert len(examples) == len(EXAMPLES[page])
    example = examples[number]
    if "npx" in example:  # the same server, already installed, so that the test needs no network
        need(shutil.which("mcp-server-filesystem"), "the official filesystem MCP server")
        example = example.replace('"npx", "-y", "@modelcontextprotocol/server-filesystem"', '"mcp-server-filesystem"')
    assert EXAMPLES[page][number] in run([sys.executable, "-X", "utf8", "-c", example], cwd=tmp_path).stdout
