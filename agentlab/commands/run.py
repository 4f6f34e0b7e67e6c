"""`agentlab run`: one job for the whole agent, for a person or for a script."""

import io
import json
import os
import sys
from argparse import Namespace
from contextlib import ExitStack, redirect_stdout
from dataclasses import asdict

from agentlab.cli import empty_report, explain
from agentlab.commands import sessions
from agentlab.commands.instructions import as_text
from agentlab.commands.terminal_agent import Session
from agentlab.messages import Json, encodable
from agentlab.trace import Trace


def main(args: Namespace) -> int:
    report = empty_report()
    trace = Trace()
    if not getattr(args, "json", False):
        return do_job(args, trace, report)
    try:
        with redirect_stdout(sys.stderr):
            return do_job(args, trace, report)
    except KeyboardInterrupt:
        report["stop"] = "interrupted"
        raise
    except Exception as error:
        report["stop"] = "error"
        report["detail"] = explain(error)
        raise
    finally:
        print(json.dumps(encodable(trace.scrub(report))))


def do_job(args: Namespace, trace: Trace, report: Json) -> int:
    """`report` is filled in along the way, so that it says all that is known when something fails."""
    prompt = read_prompt(args.prompt)
    session = Session(args, trace)
    report["source"] = session.link.label
    file = sessions.new_file(session.workspace.root)
    with ExitStack() as held:
        try:
            held.enter_context(sessions.locked(file))
        except OSError as error:  # a job in a container may have no home to write in, and can still be done
            session.terminal.say(f"The session is NOT saved: {error}", "yellow")
        else:
            sessions.keep_saving(file, trace, session.agent)
            session.terminal.say(f"The session is saved in {file}", "dim")
        try:
            result = session.work_on(prompt)
        finally:
            story = session.terminal.story
            report.update(steps=len(story.bars), tokens=sum(story.totals), dollars=story.dollars)
            if os.path.isfile(file):
                report["session"] = str(file)
    report.update(asdict(result))
    if result.stop == "done":
        return 0
    return 1


def read_prompt(argument: str | None) -> str:
    if argument is None and sys.stdin.isatty():
        raise ValueError("Give a prompt, as an argument or on standard input.")
    if argument is not None and argument != "-":
        prompt = argument
    elif isinstance(sys.stdin, io.TextIOWrapper):
        prompt = as_text(sys.stdin.buffer.read(), "Standard input").strip()
    else:
        prompt = sys.stdin.read().strip()  # a program has put text of its own in its place
    if not prompt.strip():
        raise ValueError("The prompt is blank. Give one as an argument or on standard input.")
    return prompt
