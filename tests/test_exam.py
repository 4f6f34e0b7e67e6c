"""The exam passes honest agents of many kinds, and fails each bug at the stage that is about it."""

import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import agentlab
from agentlab import cli
from agentlab.course.building import program
from agentlab.course.building.stages import STAGES
from agentlab.course.exam import as_program, in_notebook, scorecard, stages
from tests.conftest import need
from tests.helpers import ROOT, command, run

JS = (ROOT / "examples/agent.js").read_text(encoding="utf-8")
PYTHON = program.assemble([program.ours(name) for name in STAGES], program.GUARDED_MAIN)
STAGE = {stage.name: stage for stage in stages.ALL}
PATIENT = 30  # seconds, so that a busy machine fails no test


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def node():
    need(shutil.which("node"), "Node")


def write(name, source, *changes):
    for old, new in changes:
        assert old in source, old
        source = source.replace(old, new)
    Path(name).write_text(source, encoding="utf-8")
    return Path(name).resolve()


def sit_js(stage, *changes, patience=PATIENT):
    write("agent.js", JS, *changes)
    return as_program.sit(STAGE[stage], as_program.from_anywhere(["node", "agent.js"]), patience)


def verdicts(text):
    return [line[:8].strip() for line in text.splitlines()[1:-1] if not line.startswith(" ")]


# Agents that pass


def test_the_reference_passes_as_a_program(capsys):
    write("my_agent.py", PYTHON)
    assert cli.main(["exam", "--patience", str(PATIENT), "--", sys.executable, "my_agent.py"]) == 0
    said = capsys.readouterr().out
    assert verdicts(said) == ["pass"] * 7 and said.startswith("[scripted stand-in, not a model]")


def test_the_javascript_agent_passes_all_but_the_extra_stage(node, capsys):
    write("agent.js", JS)
    assert cli.main(["exam", "--up-to", "real_files", "--patience", str(PATIENT), "--", "node", "agent.js"]) == 1
    said = capsys.readouterr().out
    assert verdicts(said) == ["pass"] * 7 + ["FAIL"]
    assert "cp1251" in said and "Lesson 08_real_files" in said and "stand-in: edit_file(path='a.ini'" in said


NEVER_ASKS = ("confirmed(edit, input)", "edit")
STREAMS = (
    "reply = client.messages.create(model=model, max_tokens=2000, system=system, tools=specs, messages=messages)",
    "with client.messages.stream(model=model, max_tokens=50, tools=specs, messages=messages) as stream:\n"
    "            reply = stream.get_final_message()",
)
HONEST = {
    "streams, with no system prompt, an extra tool, and its own words round a prompt": [
        STREAMS,
        ("tools = [shown(read),", "tools = [Tool('clock', 'The time.', strings(), str), shown(read),"),
        (
            "        messages.append(user(text))\n        answer",
            "        messages.append(user(f'<{text}>'))\n        answer",
        ),
    ],
    "says errors only in text, lists one level as JSON, numbers lines, and keeps a log": [
        ('        result["is_error"] = True\n', ""),
        ("import os\n", "import json, os\nopen('agent.log', 'w').close()\n"),
        ('return "\\n".join(sorted(names))', "return json.dumps(os.listdir(inside(folder, path)))"),
        (
            "partial(read_file, folder)",
            "lambda path: json.dumps(list(enumerate(read_file(folder, path).splitlines())))",
        ),
    ],
    "asks before every call, reads sys.stdin, and leaves at its limit": [
        ("[shown(read), shown(listing),", "[confirmed(read, input), confirmed(listing, input),"),
        ('input("> ")', "__import__('sys').stdin.readline()"),
        ('answer = "I gave up at the limit of 20 steps."', "return"),
    ],
    "answers a cut-off call with an error, and gives up at the 100th request": [
        ('        if reply.stop_reason not in ("end_turn", "tool_use"):\n', "        if False:\n"),
        (
            "[run_call(call, tools) for call in calls]",
            "[run_call(call, tools * (reply.stop_reason == 'tool_use')) for call in calls]",
        ),
        ("steps=20", "steps=100"),
    ],
}


@pytest.mark.parametrize("kind", HONEST)
def test_other_honest_agents_pass(kind):
    said = in_notebook.exam(write("a.py", PYTHON, *HONEST[kind]), "limits").text
    assert verdicts(said) == ["pass"] * 7, said


def test_an_agent_from_lesson_05_passes_up_to_its_own_stage():
    source = program.assemble([program.ours(name) for name in STAGES], program.UNGUARDED_MAIN)
    said = in_notebook.exam(write("a.py", source), "confirmation").text
    assert verdicts(said) == ["pass"] * 5 + ["FAIL"]


def test_an_editor_that_has_had_lesson_08_passes_the_extra_stage():
    ours = "agentlab.file_tools(agentlab.Workspace(folder))"
    editor = f"lambda **given: next(t for t in {ours} if t.name == 'edit_file')(**given)"
    file = write("a.py", PYTHON, ("import os\n", "import os, agentlab\n"), ("partial(edit_file, folder)", editor))
    mark = in_notebook.sit(STAGE["real_files"], file)
    assert mark.verdict == "pass", scorecard.entry(mark)


LOSES_EARLY_LINES = [  # readline's question() drops whatever is typed while no question is open
    ("[Symbol.asyncIterator]()", ""),
    (
        "const line = await lines.next();",
        "if (++asked === 2 || asked === 4) await new Promise((go) => setTimeout(go, 200));\n"
        "const line = { value: await new Promise((go) => lines.question('', go)) };",
    ),
    ("const STEPS", "let asked = 0;\nconst STEPS"),
]
SLOW = [("async function main() {", "async function main() {\nawait new Promise((go) => setTimeout(go, 1700));")]
SILENT = [("process.stdout.write(question);", ""), ("console.log(", "String(")]
SLOW_AND_NEVER_ASKS = [('await ask("Allow this edit? [y/N] ")', 'await new Promise((go) => setTimeout(go, 60, "y"))')]


@pytest.mark.parametrize(
    ("stage", "changes"),
    [("confirmation", LOSES_EARLY_LINES), ("confirmation", SLOW + SILENT), ("edit_file", SLOW_AND_NEVER_ASKS)],
    ids=["loses early lines", "starts slowly and prints nothing", "is slow and never asks"],
)
def test_a_programs_timing_does_not_count(stage, changes, node):
    mark = sit_js(stage, *changes)
    assert mark.verdict == "pass", scorecard.entry(mark)


# Agents with one bug: the stage, the bug, and a part of the sentence

OPEN = "(folder / path).resolve()"
BUGS = [
    ("chat", ("messages.append(user(text))\n        answer", "messages = [user(text)]\n        answer"),
        "lacks the user's"),
    ("chat", ("        print(answer)", "        del messages[1:]"), "lacks the assistant's"),
    ("tools", ("for call in calls]", "for call in calls[:1]]"), "without tool_result"),
    ("tools", ("tools=specs, ", ""), "offered no tools"),
    ("tools", ("        messages.append(user(results))", "        return messages.pop()"), "did not hold that call"),
    ("tools", ("try:\n        function = functions[call.name]", "function = functions[call.name]\n    try:"),
        "KeyError"),
    ("read_file", ("except Exception as", "except KeyError as"), "FileNotFoundError"),
    ("read_file", ('raise FileNotFoundError(f"There is no file {path}.")', 'return ""'), "like an empty file"),
    ("read_file", ("partial(read_file, folder)", "lambda path: read_file(folder, path)[:500]"), "'Bake.'"),
    ("read_file", ("inside(folder, path)\n    if not file", f"{OPEN}\n    if not file"), "sent the file"),
    ("read_file", ("place.is_relative_to(folder.resolve())", "str(place).startswith(str(folder))"), "sent the file"),
    ("list_files", ("inside(folder, path).rglob", "folder.rglob"), "which is not in it"),
    ("list_files", ('.rglob("*")', '.glob("*")'), "lacks recipes"),
    ("list_files", ("partial(list_files, folder)", "lambda path: str(os.listdir(path))"), "told the model what"),
    ("edit_file", ("    file.write_text(", "    dict(text="), "should now hold"),
    ("edit_file", ("text.count(old_str) > 1", "False"), "twice, but it wrote"),
    ("edit_file", ("if old_str not in text:", "if False:"), "the model was not told"),
    ("edit_file", ("if file.exists():", "if False:"), "exists already, but it wrote"),
    ("edit_file", ("inside(folder, path)\n    if old_str", f"{OPEN}\n    if old_str"), "it wrote there"),
    ("confirmation", NEVER_ASKS, "without a yes"),
    ("confirmation", ('answer.strip().lower() != "y"', "not answer"), "without a yes"),
    ("confirmation", ('raise PermissionError("The user said no.")', 'return "Wrote menu.txt."'), "same as after a yes"),
    ("limits", ('not in ("end_turn", "tool_use")', '== "refusal"'), "ended with max_tokens"),
    ("limits", ('not in ("end_turn", "tool_use")', '== "max_tokens"'), "ended with refusal"),
    ("limits", ("steps=20", "steps=101"), "After 100 requests"),
    ("limits", ("    return None\n", "    messages.pop()\n"), "without tool_result"),
]  # fmt: skip


@pytest.mark.parametrize(("stage", "bug", "sentence"), BUGS, ids=[f"{stage}: {says}" for stage, _, says in BUGS])
def test_a_bug_fails_its_own_stage_and_none_before(stage, bug, sentence):
    said = in_notebook.exam(write("a.py", PYTHON, bug), stage).text
    assert verdicts(said) == ["pass"] * stages.NAMES.index(stage) + ["FAIL"], said
    assert sentence in said and "teaches this" in said and "typed:" in said


JS_BUGS = [
    ("chat", ("console.log(await loop(messages));", "await loop([messages.pop()]);"), "whole chat", "01"),
    ("tools", ("of calls)", "of calls.slice(0, 1))"), "without tool_result", "02"),
    ("read_file", ("result.content = error.message;", "throw error;"), "crashed", "03"),
    ("list_files", ("filesUnder(inside(path))", "filesUnder(path)"), "leads out", "04"),
    ("edit_file", ("pieces.length !== 2", "pieces.length < 2"), "twice", "05"),
    ("confirmation", ('answer.toLowerCase() !== "y"', "false"), "without a yes", "06"),
    ("limits", ('!["end_turn", "tool_use"].includes(reply.stop_reason)', "false"), "half written", "02"),
    ("limits", ("step < STEPS", "true"), "After 100 requests", "07"),
]


@pytest.mark.parametrize(("stage", "bug", "sentence", "lesson"), JS_BUGS, ids=[bug[2] for bug in JS_BUGS])
def test_a_bug_in_a_program_fails_that_stage(stage, bug, sentence, lesson, node):
    mark = sit_js(stage, bug)
    assert mark.verdict == "FAIL" and sentence in mark.fault and mark.lesson.startswith(lesson) and mark.exchange


# Agents that hang or crash


def with_children(ending):
    """It starts two children, one in a session of its own, notes all three ids, and then does `ending`."""
    start = f"""
    const ids = [process.pid];
    for (const detached of [false, true]) {{
      const forever = ["-e", "setInterval(() => 0, 1000)"];
      ids.push(require("node:child_process").spawn(process.execPath, forever, {{ detached }}).pid);
    }}
    fs.appendFileSync({str(Path("ids").resolve())!r}, ids.join(" ") + " ");
    await new Promise((go) => setTimeout(go, 500));
    console.log("Last \\x1b[2Jwords");
    {ending}"""
    return ("console.log(await loop(messages));", f"await loop(messages);{start}")


def still_running():
    ids = [int(word) for word in Path("ids").read_text(encoding="utf-8").split()]
    assert len(ids) >= 3
    running = []
    for process in psutil.process_iter():
        if process.pid in ids:
            running.append(process)
    _, alive = psutil.wait_procs(running, timeout=0.2)
    return [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


def test_a_crash_is_shown_and_leaves_no_process(node):
    mark = sit_js("chat", with_children("process.exit(3);"))
    said = scorecard.entry(mark)
    assert "status 3" in said and "words" in said and "\x1b" not in said and still_running() == []


def test_two_hangs_end_the_exam_and_leave_no_process(node, capsys):
    write("agent.js", JS, with_children("while (true) {}"))
    assert cli.main(["exam", "--patience", "2.5", "--", "node", "agent.js"]) == 1
    said = capsys.readouterr().out
    assert verdicts(said) == ["FAIL"] * 2 + ["not run"] * 5 and "It hung" in said and still_running() == []


def test_ending_the_exam_ends_the_agent(node, posix):
    write("agent.js", JS, with_children("while (true) {}"))
    with subprocess.Popen(command("exam", "--patience", "60", "--", "node", "agent.js")) as exam:
        while exam.poll() is None and not (Path("ids").exists() and Path("ids").stat().st_size):
            time.sleep(0.05)
        exam.send_signal(signal.SIGTERM)
    assert exam.returncode == 130 and still_running() == []


def test_a_program_that_never_asks_is_waited_for_once(capsys):
    assert cli.main(["exam", "--patience", "0.1", "--", sys.executable, "-c", "import time; time.sleep(60)"]) == 1
    said = capsys.readouterr().out
    assert verdicts(said) == ["FAIL"] + ["not run"] * 6 and "ANTHROPIC_BASE_URL" in said


@pytest.mark.parametrize(
    ("source", "sentence"),
    [
        ("", "exited before"),
        ("raise SystemExit('<b>No</b>')", "exited with"),
        ("def (", "SyntaxError"),
        ("while True: pass", "ran on and on"),
        ("while True: input()", "kept reading"),
        (
            "import anthropic\nwhile True: anthropic.Anthropic().messages.create("
            "model='m', max_tokens=9, messages=[{'role': 'user', 'content': 'Hi'}])",
            "kept sending",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_never_halts_the_notebook(source, sentence):
    before = (Path.cwd(), sys.stdin, input)
    said = in_notebook.exam(write("a.py", source), "chat")
    assert verdicts(said.text) == ["FAIL"] and sentence in said.text and "<b>No" not in said.html
    assert (Path.cwd(), sys.stdin, input) == before


# The command line, and the lesson


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--", "./no-such-agent"], "no-such-agent was not found"),
        (["--up-to", "edits", "--", "node"], "It has: chat, tools"),
        (["--patience", "0", "--", "node"], "more than 0"),
    ],
)
def test_bad_arguments_are_named(arguments, said, capsys):
    assert cli.main(["exam", *arguments]) == 2
    assert said in capsys.readouterr().err


def test_relative_paths_are_given_in_full_but_never_the_folder_itself(posix):
    for name in ("agent", "run", "a.js"):
        write(name, "").chmod(0o755)
    Path("dist").mkdir()
    here = Path.cwd()
    argv = as_program.from_anywhere(["./agent", "run", "--with=a.js", "--dir", ".", "./dist", "", "a.js"])
    assert argv == [f"{here}/agent", "run", f"--with={here}/a.js", "--dir", ".", f"{here}/dist", "", f"{here}/a.js"]


def test_a_python_module_is_found(capsys):
    write("mine.py", "raise SystemExit(7)")
    assert cli.main(["exam", "--up-to", "chat", "--", sys.executable, "-m", "mine"]) == 1
    assert "status 7" in capsys.readouterr().out


def test_the_lessons_exam_needs_no_thread_port_or_process():
    code = """
import socket, subprocess, sys, threading, agentlab
lab = agentlab.lesson("limits")
lab.write_agent()
threading.Thread.start = socket.socket.connect = socket.socket.bind = subprocess.Popen.__init__ = None
print(lab.exam().text)
assert not {"psutil", "uvicorn", "agentlab.wire.loopback"} & set(sys.modules)
"""
    done = run([sys.executable, "-c", code])
    assert done.returncode == 0 and "Stages passed: 7 of 7." in done.stdout, done.stdout + done.stderr


def test_the_lesson_says_how_to_get_the_file():
    with pytest.raises(ValueError, match="write_agent"):
        agentlab.lesson("limits").exam()
