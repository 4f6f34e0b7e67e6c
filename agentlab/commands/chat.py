"""`agentlab chat`: reading the user's lines, and handing each to the agent."""

import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

import anthropic
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory

from agentlab.commands import sessions
from agentlab.commands.own_agent import own_agent
from agentlab.commands.run import main as run
from agentlab.commands.terminal_agent import HELP, SYSTEM, Session
from agentlab.toolbox.workspace import Workspace
from agentlab.trace import Trace
from agentlab.wire.connect import advice

__all__ = ["SYSTEM", "Session", "chat", "line_reader", "own_agent", "run"]  # programs import these from here


def chat(args: Namespace) -> int:
    root = Workspace(args.dir or ".").root
    if args.agent:
        return own_agent(args, root)
    file = session_file(args.resume, root)
    with sessions.locked(file):  # before it is read, or another chat could add to it in between
        trace = Trace()
        if args.resume is not None:
            trace = Trace.load(file)
            trace.carry_on()
        session = Session(args, trace)
        sessions.keep_saving(file, trace, session.agent)
        read = line_reader(sessions.folder_for(root) / "typed.txt")
        greeting = f"/help lists the commands. The session is saved in {file}"
        if args.resume is not None:
            greeting = f"Resumed with {len(session.agent.messages)} messages. {greeting}"
        session.terminal.say(greeting, "dim")
        return converse(session, read)


def session_file(resume: str | None, root: Path) -> Path:
    if resume is None:
        return sessions.new_file(root)
    if resume == "":  # --resume, with no file
        return sessions.last_file(root)
    file = Path(resume)
    if not file.is_file():
        raise ValueError(f"There is no saved session at {file}.")
    return file


def converse(session: Session, read: Callable[[], str]) -> int:
    """Take lines until the user leaves. The exit status is that of the last turn."""
    say = session.terminal.say
    status = 0
    while True:
        try:
            line = read().strip()
            name, _, argument = line.partition(" ")
            if line in ("/quit", "/exit"):
                return status
            if name.startswith("/") and name[1:].isalpha():
                say(session.slash(name, argument.strip()))
            elif line:
                status = 1  # which stands if the turn ends in an exception
                if session.turn(line):
                    status = 0
        except EOFError:
            return status
        except KeyboardInterrupt:
            say("Ctrl-D or /quit leaves.", "dim")
        except anthropic.AnthropicError as error:
            say(advice(error), "red")
        except OSError as error:
            say(str(error), "red")
            return 2


def line_reader(file: Path) -> Callable[[], str]:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return input
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch(mode=0o600)
    commands = WordCompleter(list(HELP), sentence=True)
    prompts: PromptSession[str] = PromptSession("\n> ", history=FileHistory(file), completer=commands)
    return partial(prompts.prompt, complete_while_typing=False, reserve_space_for_menu=0)
