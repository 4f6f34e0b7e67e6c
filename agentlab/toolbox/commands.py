"""run_command: a shell that cannot hang, flood the history, or read the keys in this process's environment."""

import dataclasses
import os
import sys
from pathlib import Path

from agentlab import processes
from agentlab.agent.run import current
from agentlab.agent.tools import Tool, ToolError, tool
from agentlab.toolbox.output import KEPT as KEPT
from agentlab.toolbox.output import Ends as Ends
from agentlab.toolbox.sandbox import JOBS_ENDED, Sandbox, bubblewrap, shell_inside, why_not
from agentlab.toolbox.shells import CMD, own_shell
from agentlab.toolbox.workspace import Workspace

PASSED_ON = {  # an allow-list, because a secret can have any name
    *("HOME", "USER", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "VIRTUAL_ENV"),
    *("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERPROFILE"),
}


def command_tool(
    workspace: Workspace, timeout: float = 60, *, sandbox: Sandbox | None = bubblewrap, unsandboxed: bool = False
) -> Tool:
    """Where the sandbox does not start, each command needs a person's yes, unless `unsandboxed` accepts the risk."""
    problem = why_not(sandbox)
    if sandbox and not problem:
        shell = shell_inside(sandbox, workspace)
    else:
        shell = own_shell(workspace.root)

    def preview(command: str) -> str:
        if problem:
            return f"$ {command}\nNOT SANDBOXED ({problem}): this can do all that you can."
        return f"$ {command}"

    def argv_for(command: str) -> list[str] | str:
        if sandbox and not problem:
            return sandbox(workspace, shell.argv(command))
        if shell == CMD:
            return command  # cmd.exe has its own rules for quotes, so it gets the line as it was written
        return shell.argv(command)

    @tool(preview=preview, always_ask=bool(problem) and not unsandboxed)
    def run_command(command: str) -> str:
        """Run a shell command in the workspace, such as its tests or a linter, and get what it prints. It cannot
        take input. To read, search or edit files, use the tools for that.

        Args:
            command: One shell command line.
        """
        if not processes.can_start():
            raise ToolError("Not run: this Python cannot start other programs.")
        argv = argv_for(command)
        seconds = timeout
        run = current.get()
        if run:
            seconds = min(timeout, run.budget.seconds_left())
        status, output = execute(argv, workspace.root, seconds)
        if status is None:
            raise ToolError(f"The command timed out after {seconds:.3g} s and was ended.\n{output}".rstrip())
        if status != 0:
            raise ToolError(f"Exit status {status}.\n{output}".rstrip())
        return output or "(exit status 0, no output)"

    # Recordings are matched without this last sentence, so that they play on every system. Keep its form.
    return dataclasses.replace(run_command, description=f"{run_command.description} The shell is {shell.name}.")


def environment(folder: Path) -> dict[str, str]:
    """The project's own virtual environment comes first on PATH, then the active one, then this Python's."""
    programs = "bin"
    if os.name == "nt":
        programs = "Scripts"
    path = [str(folder / ".venv" / programs)]
    if os.environ.get("VIRTUAL_ENV"):
        path.append(str(Path(os.environ["VIRTUAL_ENV"], programs)))
    path.append(str(Path(sys.executable).parent))
    path.append(os.environ.get("PATH", os.defpath))

    variables = {name: value for name, value in os.environ.items() if name.upper() in PASSED_ON}
    variables["PATH"] = os.pathsep.join(path)
    # Python trusts cached bytecode if a file's size and second are the same, as they can be after a quick edit.
    variables["PYTHONDONTWRITEBYTECODE"] = "1"
    variables["PYTHONUTF8"] = "1"
    variables["NO_COLOR"] = "1"
    variables["TERM"] = "dumb"
    return variables


def execute(argv: list[str] | str, folder: Path, timeout: float) -> tuple[int | None, str]:
    """Return the exit status (None after a timeout) and the output. All that the command started is ended."""
    ends = Ends()
    ending = processes.run(argv, folder, environment(folder), timeout, ends.drain)
    output = ends.text()
    if ending.left_jobs or output.endswith(JOBS_ENDED):  # bubblewrap has to report its own, from inside
        output = output.removesuffix(JOBS_ENDED).rstrip()
        output = f"{output}\n{JOBS_ENDED}".lstrip("\n")
    return ending.status, output
