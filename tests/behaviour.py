"""What an answer does within its exercise's stated rules, worked out with nothing from the checks.

Each entry takes a function and a random generator, makes one input of its own, and returns what the rules speak of.
"""

import json
import re
import tempfile
from pathlib import Path

import jsonschema

from agentlab import Agent, Tool
from agentlab.agent.approval import Call
from agentlab.wire.connect import connect
from agentlab.wire.scripts import script


def some(r, items, fewest=0, most=6):
    return r.choices(items, k=r.randint(fewest, most))


def text(r, items, fewest=0, most=6):
    return "".join(some(r, items, fewest, most))


def reply(r):
    blocks = [{"type": "tool_use", "id": f"t{n}", "name": r.choice("xyz"), "input": {}} for n in range(r.randint(0, 5))]
    blocks.insert(r.randint(0, len(blocks)), {"type": "text", "text": "So."})
    return {"role": "assistant", "content": blocks}


def following(r):
    results = [{"type": "tool_result", "tool_use_id": f"t{n}"} for n in r.sample(range(5), r.randint(1, 5))]
    return {"role": "user", "content": r.choice(["Stop.", results, [*results, {"type": "text", "text": "On."}]])}


@script("", r"word \d+")
def echo(scene):
    return f"{scene.match[0]} follows {scene.earlier.count('word')} others"


def reply_to(f, r):
    link = connect("scripted", scripts=[echo])
    messages = []
    return [f(link.client, link.model, messages, f"word {n}") for n in range(2)], [m["role"] for m in messages]


def allows(schema, value):
    return jsonschema.Draft202012Validator(schema).is_valid(value)


def flour_tool(f, r):
    tool = f()
    call = r.choice([{}, 4, {"loaves": 3}, {"loaves": 0.5}, {"loaves": "3"}])
    return tool.name, bool(tool.description), allows(tool.input_schema, call), tool.function(loaves=r.randint(1, 999))


def is_inside(f, r):
    folder = Path(tempfile.gettempdir()).resolve() / "not-there" / "app"
    return f(folder, text(r, ["../", "app/", "apple/", "x/"]) + "file")


def not_found(f, r):
    names = r.sample(["kitchen/ovens/left/manual.pdf", "biscuit.js", "x/growth.xlsx"], r.randint(0, 3))
    return f(r.choice(["manul.pdf", "biscuits.js", "growth.xls", "zzz"]), names)


def create_file(f, r):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, text(r, ["d/"], 0, 3), "f")
        for _ in range(2):
            outcome = attempt(f, file, text(r, "ab"))
            yield outcome, file.is_file() and file.read_bytes()


def notes_only(f, r):
    path = "n" + text(r, [".md", "md", ".py", "/x"], 0, 2)
    said = f(r.choice([Call("c", "edit_file", {"path": path}), Call("c", r.choice(["a", "move"]), {"path": path})]))
    return said is True, isinstance(said, str) and said != ""


def over_limit(f, r):
    names = r.sample("pqr", 3)
    return f({n: r.randint(0, 3) for n in names}, {n: r.choice([None, 0, 1, 2, 3, 4]) for n in names})


def window(f, r):
    messages = []
    for n in range(r.randint(1, 4)):
        messages.append({"role": "user", "content": f"Do {n}."})
        messages += [reply(r), {"role": "user", "content": [{"type": "tool_result"}]}] * r.randint(0, 1)
        messages.append({"role": "assistant", "content": "Did."})
    return list(f(messages, r.randint(4, 18)))


def worst_pair(f, r):
    pairs = [(a, b) for a in "xyz" for b in "xyz"]
    counts = r.sample([100 + 2**n for n in range(9)], 9)  # no two sums of these are equal
    return set(f(dict(zip(r.sample(pairs, r.randint(4, 9)), counts, strict=False))))


def merged_schema(f, r):
    call = {key: r.choice(["x", "y", "z", 1]) for key in some(r, ["action", "details"])}
    return allows(f(r.sample("xyz", 2)), r.choice([call, call, call, 7]))


def verdict(f, r):
    output = f"<{r.random()}>"
    said = f(r.choice([0, 0, 1, -1, r.randint(-15, 255)]), output)
    return said is None, isinstance(said, str) and output in said


def tampered(f, r):
    few = ["tests/x", "tests/y", "tests/z/w", "testsuite", "lib/x"]
    # A set's order differs in each process, and a set of three names is often sorted by luck.
    many = [f"tests/{letter}" for letter in "abcdefghijklmnop"]
    names = r.choice([few, few, many])
    return f(*[{name: text(r, "k", 0, 1) for name in some(r, names, 0, len(names) + 1)} for _ in range(2)])


def docs_workspace(f, r):
    workspace = f(Path(__file__).parent)
    path = text(r, ["docs/", "lib/"], 0, 2) + r.choice(["m.c", ".env", ".env.prod", "id.pem", "stem", "envoy.c"])
    path = r.choice([path, path, path, ".git/HEAD"])
    return workspace.root, bool(workspace.refusal(path)), bool(workspace.refusal(path, True))


def child_of(f, r):
    tools = [Tool(name, "", {"type": "object"}, str) for name in r.sample("xyz", 2)]
    child = f(Agent(LINK.client, LINK.model, tools, approve=lambda call: "No."), r.sample("xyz", 2))
    return {tool.name for tool in child.tools}, bool(child.approve) and child.approve(Call("c", "x", {})) is True


def reviewer(f, r):
    agent = f(LINK.client, LINK.model, Path(__file__).parent)
    names = {tool.name for tool in agent.tools}
    read = next(tool for tool in agent.tools if tool.name == "read_file")
    return names, agent.model, bool(agent.system), agent.limits.steps, agent.limits.dollars, read("behaviour.py")


def small_edits(f, r):
    preview = "--- f\n+++ f\n@@ -4 +4 @@\n" + text(r, ["+n\n", "-o\n", " k\n", "----\n"], 1, 9)
    return f(Call("c", r.choice(["edit_file", "edit_file", "bake", "move"]), {}, preview)) is True


def json_or_not(r):
    whole = json.dumps(some(r, [1, "s", None, {}]))
    return r.choice([whole, whole[:-1]])


def filled_by(f, r):
    messages = [{"role": "user", "content": "Start."}]
    for step in range(r.randint(0, 5)):
        ids = [f"t{step}{n}" for n in range(r.randint(1, 3))]
        calls = [{"type": "tool_use", "id": i, "name": r.choice("xyz"), "input": {}} for i in ids]
        results = [{"type": "tool_result", "tool_use_id": i, "content": text(r, "pq", 1)} for i in reversed(ids)]
        messages.append({"role": "assistant", "content": [{"type": "text", "text": "So."}, *calls]})
        messages.append({"role": "user", "content": results})
    return f(messages)


def lost_at(f, r):
    def blocks(words):
        return [{"type": "text", "text": w, **r.choice([{}, {"cache_control": {"type": "ephemeral"}}])} for w in words]

    start = text(r, "xy", 0, 3)
    return f(blocks(start + text(r, "xy", 0, 2)), blocks(start + text(r, "xy", 0, 2)))


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except Exception as error:
        return type(error)


LINK = connect("scripted")
BEHAVIOUR = {
    "price": lambda f, r: round(f(r.randrange(10**7), r.randrange(10**5)), 10),
    "tools_used": lambda f, r: f([r.choice([reply, following])(r) for _ in range(r.randint(1, 6))]),
    "reply_to": reply_to,
    "tokens_sent": lambda f, r: f(r.randint(1, 60), r.randint(1, 500), r.randint(1, 500)),
    "flour_tool": flour_tool,
    "unanswered": lambda f, r: sorted(f(reply(r), following(r))),
    "first_lines": lambda f, r: re.sub(r"lines?\]\n?", "]", f(text(r, ["w", " ", "\n"], 0, 20), r.randint(1, 5))),
    "is_inside": is_inside,
    "not_found": not_found,
    "worth_listing": lambda f, r: f(
        text(r, ["s/", "b/", ".h/", "node_modules/", "x.y/"], 0, 3) + r.choice(["f", ".f"])
    ),
    "replace_one": lambda f, r: f(text(r, "xyz"), r.choice(["x", "yz"]), text(r, "xq")),
    "create_file": lambda f, r: list(create_file(f, r)),
    "is_yes": lambda f, r: f(text(r, ["y", "Y", "es", "eS", "n", "X"], 0, 2)),
    "notes_only": notes_only,
    "over_limit": over_limit,
    "is_stuck": lambda f, r: f(some(r, "wxyz", 0, 10)),
    "closing_results": lambda f, r: f(reply(r)),
    "find_once": lambda f, r: f(text(r, "xy", 1, 7), text(r, "xy", 0, 3)),
    "with_line_ends": lambda f, r: f(text(r, ["w", "\n", "\r\n"]), r.choice(["p\nq\n", "p\r\nq\r\n"])),
    "breaks_json": lambda f, r: f(json_or_not(r), json_or_not(r)),
    "worth_masking": lambda f, r: f(100_003, r.randint(1, 100_000), r.randint(1, 30)),
    "window": window,
    "count_flips": lambda f, r: tuple(f(r.choices([True, False], k=12), r.choices([True, False], k=12))),
    "accuracy": lambda f, r: [round(n, 9) for n in f([(p, r.random() < 0.6) for p in some(r, "xyz", 1, 15)])],
    "worst_pair": worst_pair,
    "merged_schema": merged_schema,
    "verdict": verdict,
    "tampered": tampered,
    "docs_workspace": docs_workspace,
    "is_allowed": lambda f, r: f(text(r, ["pytest", "ruff check", "ruff", "X", ";id", " -q"], 0, 2)),
    "child_of": child_of,
    "tokens_saved": lambda f, r: f(r.randint(500, 9000), r.randint(1, 500), r.randint(0, 3000), r.randint(0, 30)),
    "reviewer": reviewer,
    "small_edits": small_edits,
    "filled_by": filled_by,
    "lost_at": lost_at,
}
# These are slow, and their inputs hardly vary.
TRIES = {"reply_to": 1, "reviewer": 1, "child_of": 10, "create_file": 20}
