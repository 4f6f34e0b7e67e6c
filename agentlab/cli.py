"""The `agentlab` command: its arguments, and one line for whatever goes wrong.

Nothing slow is imported until the arguments have been read, so that `--help` answers at once.
"""

import argparse
import io
import json
import signal
import sys
import traceback
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

LESSONS_DIR = "agentlab-lessons"
KEEP = argparse.SUPPRESS  # as a default, it lets `--dir` come before the command as well as after
# The type and default of each field of Limits, which is slow to import. A test keeps the two in step.
LIMITS = {
    "steps": (int, 50),
    "seconds": (float, 600),
    "tokens": (int, 2_000_000),
    "dollars": (float, 0.50),
    "repeats": (int, 3),
}
EFFORTS = ["low", "medium", "high", "xhigh", "max"]
AddArgument = Callable[..., Any]


class Parser(argparse.ArgumentParser):
    """Its exit carries the reason, which `run --json` must report."""

    def error(self, message: str) -> NoReturn:
        try:
            super().error(message)
        except SystemExit as leaving:
            raise leaving from ValueError(message)


def parser() -> argparse.ArgumentParser:
    top = Parser(prog="agentlab", description="With no command: copy the lessons, and open them.")
    top.add_argument("--dir", type=Path, help=f"your own folder for the lessons (default: {LESSONS_DIR})")
    top.add_argument("--no-open", action="store_true", help="copy the lessons, but do not start JupyterLab")
    top.add_argument("--from", dest="set", type=Path, metavar="FOLDER", help="add an instructor's set of lessons")
    top.set_defaults(handler="workbook.open_lessons")
    commands = top.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, handler: str, summary: str, source: bool = False) -> AddArgument:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(handler=handler)
        if source:
            sub.add_argument("--source", help="scripted, ollama, claude, a server's URL, or the path of a recording")
            sub.add_argument("--model", help="the model's id")
        return sub.add_argument

    add = command("chat", "chat.chat", "Talk to the agent about a folder.", source=True)
    add("--agent", type=Path, metavar="FILE", help="run your own main(client, model) from this file instead")
    add("--resume", nargs="?", const="", metavar="FILE", help="carry on with the folder's last session, or FILE")
    add_agent_arguments(add)

    add = command("run", "run.main", "Give the agent one job. Exits with 0 only if it is done.", source=True)
    add("prompt", nargs="?", help="with none, or with -, it is read from standard input")
    add("--json", action="store_true", help="print one JSON object, and send all else to standard error")
    add_agent_arguments(add)

    add = command("watch", "watch.main", "Run any agent, and trace what it sends. Exits as it does.", source=True)
    add("command", nargs="+", metavar="COMMAND", help="the agent's command line, after --")
    add("--out", type=Path, metavar="FILE", help="where to save the trace (default: in ~/.agentlab/watched)")

    add = command("exam", "exam.main", "Put any agent through the lessons' stages. Exits with 0 only if it passes.")
    add("command", nargs="+", metavar="COMMAND", help="the agent's command line, after --")
    add("--up-to", default="limits", metavar="STAGE", help="the last stage (default: limits; real_files is one more)")
    add("--patience", type=float, default=5, metavar="SECONDS", help="a longer silence is a hang (default: 5)")

    add_compare_arguments(command("compare", "compare.main", "Measure how well tool descriptions steer the choice."))

    add = command("tools", "tools.main", "Start an MCP server, and print its tools as JSON for `compare`.")
    add("server", nargs="+", metavar="COMMAND", help="the server's command line, after --")
    add("--timeout", type=float, default=20, metavar="SECONDS", help="how long to wait for it (default: 20)")
    add("--env", action="append", default=[], metavar="NAME", help="pass this variable on to it (repeatable)")

    add = command("record", "record.main", "Run lessons on a live source, and save the replies.", source=True)
    add("lessons", nargs="*", help="numbers or names (default: all)")
    add("--out", type=Path, default=Path("recordings"), help="the folder to save in (default: recordings)")
    add("--dir", type=Path, default=KEEP, help="take the notebooks from this folder, not from the package")
    add("--dollars", type=float, default=1.0, help="the cap for all the lessons together (default: 1)")

    add = command("export", "record.export", "Turn a saved run, session or recording into one HTML file.")
    add("file", type=Path)
    add("--out", type=Path, help="default: the same name, with .html")

    add = command("reset", "workbook.reset", "Get a fresh copy of one lesson. Yours is kept as a backup.")
    add("lesson", help="its number or name")
    add("--dir", type=Path, default=KEEP, help=f"your folder of lessons (default: {LESSONS_DIR})")

    add = command("progress", "progress.main", "Show what has been passed, and where someone is stuck.")
    add("folders", type=Path, nargs="*", metavar="FOLDER", help="a folder of lessons, or a parent such as /home")
    add("--csv", action="store_true", help="print CSV, with one row for each learner and exercise")
    add("--dir", type=Path, default=KEEP, help=f"your folder of lessons (default: {LESSONS_DIR})")

    add = command("doctor", "doctor.main", "Check the set-up, and say how to mend it.", source=True)
    add("--download", action="store_true", help="fetch the embedding model for lessons 10 and 11 now")
    add("--dir", type=Path, default=KEEP, help=f"your folder of lessons (default: {LESSONS_DIR})")
    return top


def add_compare_arguments(add: AddArgument) -> None:
    add("tools", type=Path, nargs="+", help="JSON files, one a variant; the first is the baseline")
    add("--cases", type=Path, required=True, help="a CSV file with the columns prompt, tool and perhaps arguments")
    add("--source", help="ollama, claude or a server's URL")
    add("--model", action="append", help="the model's id (repeat it to compare models)")
    add("--system", action="append", metavar="TEXT", help="a system prompt (repeat it to compare them)")
    add("--system-file", dest="system", type=Path, action="append", metavar="FILE", help="the same, from a file")
    add("--same-as", action="append", metavar="NEW=OLD", help="count a renamed tool as the old one (repeatable)")
    add("--picker", choices=["embedding", "model"], help="default: model if an option needs one, else embedding")
    add("--repeats", type=int, default=1, help="how often to ask each prompt")
    add("--seed", type=int, default=0, help="shuffles the order of the tools")
    add("--orders", type=int, default=4, metavar="N", help="how many orders the tools stand in (default: 4)")
    add("--call-within", type=int, metavar="TOKENS", help="count a reply with no call by then as making none")
    add("--workers", type=int, default=4, help="the most requests in flight")
    add("--fail-under", type=float, metavar="SHARE", help="exit with 1 if the last variant scores less, such as 0.8")
    add("--fail-if-worse", action="store_true", help="exit with 1 if a variant is shown to be worse than the baseline")
    add("--out", type=Path, action="append", default=[], help="write a .csv, .json or .html file (repeatable)")


def add_agent_arguments(add: AddArgument) -> None:
    """What `chat` and `run` have in common."""
    add("--dir", type=Path, default=KEEP, help="the folder to work in (default: this one)")
    add("--yes", "-y", action="store_true", help="approve every edit and sandboxed command")
    add("--read-only", action="store_true", help="approve nothing")
    add("--unsandboxed", action="store_true", help="run commands with no sandbox, and let --yes cover them")
    add("--read", action="append", metavar="PATTERN", help="let it read only such files (repeatable)")
    add("--write", action="append", metavar="PATTERN", help="let it change only such files (repeatable)")
    add("--verify", metavar="COMMAND", help="send the agent back to work while this command fails")
    add("--reply-tokens", type=int, default=16_000, metavar="N", help="the longest reply (default: 16000)")
    add("--effort", choices=EFFORTS, help="how hard the model should work, if it has that setting")
    for name, (kind, default) in LIMITS.items():
        add(f"--{name}", type=kind, default=default, metavar="N", help=f"limit a turn (default: {default})")


def main(argv: list[str] | None = None) -> int:
    whole_process = argv is None  # and not a call from another program
    if argv is None:
        argv = sys.argv[1:]
    try:
        args = parser().parse_args(argv)
    except SystemExit as leaving:
        if leaving.code and "run" in argv and "--json" in argv:
            print(json.dumps({**empty_report(), "detail": str(leaving.__cause__)}))
        raise
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe on Windows cannot take every character
    try:
        return run_command(args)
    except KeyboardInterrupt:
        if whole_process:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # we are leaving, and a second Ctrl-C would spoil the exit
        return 130


def run_command(args: argparse.Namespace) -> int:
    import anthropic

    from agentlab.views.style import visible

    module_name, function_name = args.handler.split(".")
    try:
        module = import_module(f"agentlab.commands.{module_name}")
        handler = getattr(module, function_name)
        return int(handler(args))
    except (anthropic.AnthropicError, ValueError, OSError) as error:
        own_agent = getattr(args, "agent", None)
        if own_agent and in_file(error, own_agent) and not isinstance(error, anthropic.AnthropicError):
            raise  # a bug in the learner's own agent needs its traceback
        print("agentlab:", visible(explain(error)), file=sys.stderr)
        return 2


def explain(error: Exception) -> str:
    import anthropic

    from agentlab.wire.connect import advice

    if isinstance(error, anthropic.AnthropicError):
        return advice(error)
    return str(error)


def empty_report() -> dict[str, Any]:
    """What `run --json` prints for a job that never began."""
    return {
        "text": "",
        "stop": "error",
        "detail": "",
        "steps": 0,
        "tokens": 0,
        "dollars": 0.0,
        "source": None,
        "session": None,
    }


def in_file(error: BaseException, file: Path) -> bool:
    frames = traceback.extract_tb(error.__traceback__)
    return any(Path(frame.filename).name == file.name for frame in frames)
