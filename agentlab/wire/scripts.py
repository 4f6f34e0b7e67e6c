"""What the stand-in plays. A script is a generator: it yields calls, is sent their results, and returns its answer.

A script remembers nothing. For each request the stand-in starts the script again and feeds it the results
in the history, until the script comes to something that it has not said yet.
"""

import re
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

from agentlab.messages import Json


@dataclass(frozen=True)
class Use:
    name: str
    input: Json
    remark: str = ""


@dataclass(frozen=True)
class Got:
    text: str
    failed: bool


@dataclass(frozen=True)
class Scene:
    match: re.Match[str]  # of the script's pattern, in the prompt
    earlier: str  # all other text that was sent before the prompt, or with it
    tools: list[str]


# Yield a Use and get a Got; yield a list and get a list; yield a str as an answer, and get the agent's complaint.
Play = Generator[Use | list[Use] | str, Any, str]


@dataclass(frozen=True)
class Script:
    prompt: str  # an example, as suggested to the learner
    pattern: str
    play: Callable[[Scene], Play | str]
    needs: tuple[str, ...] = ()


def use(tool: str, remark: str = "", /, **arguments: Any) -> Use:
    return Use(tool, arguments, remark)


def script(prompt: str, pattern: str = "", needs: str = "") -> Callable[[Callable[[Scene], Play | str]], Script]:
    """`pattern` defaults to the prompt's own words. `needs` names the tools without which it is not suggested."""
    words = pattern or r"\s+".join(map(re.escape, prompt.rstrip(".?!").split()))

    def make(play: Callable[[Scene], Play | str]) -> Script:
        return Script(prompt, words, play, tuple(needs.split()))

    return make


def unquote(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'`":
        return text[1:-1]
    return text


def report(got: Got, lead: str) -> str:
    if got.failed:
        return f"That did not work. {got.text}"
    return f"{lead}\n{got.text}"


NAME = r"""("[^"]+"|'[^']+'|\S+?)"""


@script("read NAME", rf"^read (?:the file )?{NAME}\.?$", "read_file")
def read(scene: Scene) -> Play:
    path = unquote(scene.match[1])
    got = yield use("read_file", path=path)
    return report(got, f"{path} says:")


@script("list [DIR]", rf"^list(?: (?:the )?files)?(?: (?:the folder |in )?{NAME})?$", "list_files")
def listing(scene: Scene) -> Play:
    got = yield use("list_files", path=unquote(scene.match[1] or "."))
    return report(got, "The folder holds:")


@script("replace A with B in NAME", rf"^replace (.+?) with (.+) in {NAME}\.?$", "edit_file")
def replace(scene: Scene) -> Play:
    old, new, path = map(unquote, scene.match.groups())
    got = yield use("edit_file", path=path, old_str=old, new_str=new)
    return report(got, "Done.")


@script("search TEXT", r"^search (?:for )?(.+)$", "search_files")
def search(scene: Scene) -> Play:
    got = yield use("search_files", text=unquote(scene.match[1]))
    return report(got, "The search gave:")


@script("run COMMAND", r"^run (.+)$", "run_command")
def run(scene: Scene) -> Play:
    got = yield use("run_command", command=scene.match[1])
    return report(got, "The command printed:")


@script("delegate TASK", r"^delegate (.+)$", "delegate")
def delegate(scene: Scene) -> Play:
    got = yield use("delegate", task=scene.match[1])
    return report(got, "The helper reports:")


@script("", r"^Summarise this record.*?## Steps\n(.*?)\n\n## Results")
def summarise(scene: Scene) -> str:
    steps = scene.match[1].splitlines()
    return "\n".join(["Scripted summary, which keeps the last three steps and no findings:", *steps[-3:]])


COMMANDS = [read, listing, replace, search, run, delegate, summarise]
