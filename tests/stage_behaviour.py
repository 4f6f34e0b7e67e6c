"""What a stage does, as far as its lesson says what it must. Written apart from the checks, with other inputs."""

import copy
from types import SimpleNamespace

from anthropic.types import Message, ToolUseBlock

from agentlab.course.exercise import scratch
from agentlab.given import Tool
from tests.helpers import call, message

FILES = {"p/a.txt": "öne\ntwo\ntwo\n", "p/d/e/b.txt": "x", "p/d/c.txt": "", "p2/secret.txt": "s"}


def outcome(function, *arguments, **named):
    try:
        return "gave", function(*arguments, **named)
    except (NameError, TypeError, AttributeError):
        return "crashed", ""
    except Exception as error:
        return "raised", str(error)


def fake_client(sent, replies):
    def create(*, model, max_tokens, messages, tools=(), system=""):
        sent.append((model, system, list(tools), copy.deepcopy(messages)))
        return Message(**replies[len(sent) - 1])

    return SimpleNamespace(messages=SimpleNamespace(create=create))


def tools(ran):
    def halve(n):
        ran.append(n)
        return 10 // n

    return [Tool("first", "", {}, lambda: "1st"), Tool("halve", "", {}, halve)]


def say(function):
    sent, messages = [], []
    client = fake_client(sent, [message("A"), message("B")])
    return [outcome(function, client, "m", messages, text) for text in "ab"], sent, messages


def run_call(function):
    seen = []
    for name, arguments in [("halve", {"n": 2}), ("first", {}), ("halve", {"n": 0}), ("nope", {})]:
        how, result = outcome(function, ToolUseBlock(**call(name, **arguments)), tools(seen))
        if isinstance(result, dict) and result.get("is_error") and isinstance(result.get("content"), str):
            result = {**result, "content": "by zero" in result["content"]}  # the rest of the wording is free
        seen.append((how, result))
    return seen


def loop(function, **limit):
    seen = []
    twice = message(call("halve", "1", n=1), call("halve", "2", n=0))
    cut = [message(call("halve", n=5), stop=stop) for stop in ("max_tokens", "refusal")]
    for replies in [[message("A")], [twice, message(call("first")), message("B")], [cut[0]], [twice, cut[1]]]:
        sent, ran, messages = [], [], [{"role": "user", "content": "Go."}]
        how, answer = outcome(function, fake_client(sent, replies), "m", tools(ran), messages, system="S", **limit)
        if replies[-1] in cut and answer is not None:
            answer = bool(answer)
        seen.append((how, answer, sent, ran, messages))
    sent = []
    outcome(function, fake_client(sent, [message("A")]), "m", [], [], **limit)
    return seen, sent


def limited_loop(function):
    return [loop(function, steps=steps) for steps in (1, 2, 3, 4)]


def read_file(function):
    with scratch(FILES) as top:
        found = [outcome(function, top / "p", path) for path in ("a.txt", "d/e/b.txt", "../p2/secret.txt", "z.txt")]
    return found[:2], found[2][0], found[3][0], "z.txt" in str(found[3][1])


def list_files(function):
    with scratch(FILES) as top:
        (top / "p/none").mkdir()
        found = [outcome(function, top / "p", path) for path in (".", "d", "none", "../p2")]
    lines = [(how, sorted(text.splitlines()) if isinstance(text, str) else text) for how, text in found[:2]]
    return lines, found[2][0], isinstance(found[2][1], str) and bool(found[2][1].strip()), found[3][0]


def edit_file(function):
    seen = []
    for path, old in [("a.txt", "ne"), ("a.txt", "two"), ("a.txt", "z"), ("a.txt", ""), ("n", ""), ("../p2/n", "")]:
        with scratch(FILES) as top:
            how, said = outcome(function, top / "p", path, old, "ü\n")
            files = {file.name: file.read_text("utf-8") for file in top.rglob("*") if file.is_file()}
        seen.append((how, how == "gave" and bool(said), files))
    return seen


def confirmed(function):
    seen = []
    for typed in ("y", "Y ", "no", "", "z", "x", "yellow"):
        ran, asked = [], []
        how, tool = outcome(function, tools(ran)[1], lambda text, t=typed, a=asked: a.append(text) or t)
        if not isinstance(tool, Tool):
            return how
        how, said = outcome(tool.function, n=2)
        shown = ["halve" in str(question) and "2" in str(question) for question in asked]
        seen.append((tool.spec(), how, how == "gave" and said, ran, shown))
    return seen
