"""Two right answers for each stage, in other styles than ours, as a learner's cells would hold them."""

RIGHT = {
    "say": [
        """
def say(client, model, messages, text):
    turn = [{"role": "user", "content": [{"type": "text", "text": text}]}]
    reply = client.messages.create(messages=messages + turn, model=model, max_tokens=500)
    messages += [*turn, as_message(reply)]
    return "\\n".join(block.text for block in reply.content if block.type == "text")
""",
        """
def say(client, model, messages, text):
    messages.append(user(text))
    with client.messages.stream(model=model, max_tokens=900, messages=messages) as stream:
        reply = stream.get_final_message()
    messages.append({"role": "assistant", "content": text_of(reply) or "..."})
    return text_of(reply)
""",
    ],
    "run_call": [
        """
def failure(call, words):
    return dict(type="tool_result", tool_use_id=call.id, content=[{"type": "text", "text": words}], is_error=True)

def run_call(call, tools):
    for tool in tools:
        if tool.name == call.name:
            try:
                value = tool.function(**call.input)
            except Exception as error:
                return failure(call, f"Oops! {error}")
            return dict(type="tool_result", tool_use_id=call.id, content=f"{value}", is_error=False)
    return failure(call, "No such tool.")
""",
        """
def run_call(call, tools):
    try:
        [tool] = [tool for tool in tools if tool.name == call.name]
        return {"type": "tool_result", "tool_use_id": call.id, "content": str(tool.function(**call.input))}
    except Exception as error:
        return {"type": "tool_result", "tool_use_id": call.id, "content": repr(error), "is_error": True}
""",
    ],
    "loop": [
        """
LONGEST = 4 * 256

def loop(client, model, tools, messages, system=""):
    options = {"system": system} if system else {}
    reply = client.messages.create(
        model=model, max_tokens=LONGEST, tools=[t.spec() for t in tools], messages=messages, **options
    )
    if reply.stop_reason not in {"end_turn", "tool_use"}:
        return "Cut off!"
    messages.append({"role": "assistant", "content": reply.content})
    if reply.stop_reason == "end_turn":
        return text_of(reply)
    for call in calls_in(reply):
        messages.append(user([my.run_call(call, tools)]))
    return loop(client, model, tools, messages, system)
""",
        """
def loop(client, model, tools, messages, system=""):
    specs, calls = [tool.spec() for tool in tools], True
    while calls:
        reply = client.messages.create(model=model, max_tokens=99, tools=specs, messages=messages, system=system)
        if reply.stop_reason != "end_turn" and reply.stop_reason != "tool_use":
            return "Sorry, I was interrupted."
        messages.append(as_message(reply))
        if calls := calls_in(reply):
            messages.append(user([my.run_call(call, tools) for call in calls]))
    return text_of(reply)
""",
    ],
    "read_file": [
        """
def read_file(folder, path):
    with open(inside(folder, path), encoding="utf-8") as file:
        return file.read()
""",
        """
import os.path

def check(folder, path):
    real = os.path.realpath(os.path.join(folder, path))
    if os.path.commonpath([real, folder]) != str(folder) or not os.path.isfile(real):
        raise ValueError("I cannot read " + path)
    return Path(real)

def read_file(folder, path):
    return check(folder, path).read_bytes().decode("utf-8", "replace")
""",
    ],
    "list_files": [
        """
import os

def check(names):
    return "".join(name + "\\n" for name in reversed(sorted(names))) or "(nothing)"

def list_files(folder, path):
    found = [Path(top, name) for top, _, names in os.walk(inside(folder, path)) for name in names]
    return check([file.relative_to(folder).as_posix() for file in found])
""",
        """
from glob import glob

def list_files(folder, path):
    places = [Path(name) for name in glob(f"{inside(folder, path)}/**", recursive=True)]
    return "\\n".join("/".join(p.relative_to(folder).parts) for p in places if not p.is_dir()) or "Empty."
""",
    ],
    "edit_file": [
        """
import re

def edit_file(folder, path, old_str, new_str):
    if not old_str:
        with inside(folder, path).open("x", encoding="utf-8") as file:
            file.write(new_str)
        return "Created."
    text, count = re.subn(re.escape(old_str), lambda _: new_str, my.read_file(folder, path))
    if count != 1:
        raise ValueError(f"Found {count} matches.")
    inside(folder, path).write_text(text, encoding="utf-8")
    return "OK"
""",
        """
def edit_file(folder, path, old_str, new_str):
    file = inside(folder, path)
    assert old_str or not file.exists(), "It exists."
    before, after = file.read_text("utf-8").split(old_str) if old_str else ("", "")
    file.write_bytes((before + new_str + after).encode())
    return f"Changed {path}"
""",
    ],
    "confirmed": [
        """
import dataclasses, json

class Refused(Exception):
    pass

def confirmed(tool, ask):
    def guarded(**arguments):
        if ask(json.dumps({tool.name: arguments})).casefold().split() not in (["y"], ["yes"]):
            raise Refused("No.")
        return tool.function(**arguments)
    return dataclasses.replace(tool, function=guarded)
""",
        """
from functools import partial

def gate(tool, ask, /, **arguments):
    lines = [f"{name}: {value}" for name, value in arguments.items()]
    if ask("\\n".join([tool.name, *lines])).strip() in ("y", "Y"):
        return tool.function(**arguments)
    raise RuntimeError("Denied")

def confirmed(tool, ask):
    return Tool(**tool.spec(), function=partial(gate, tool, ask))
""",
    ],
    "limited_loop": [
        """
from types import SimpleNamespace

def limited_loop(client, model, tools, messages, system="", steps=20):
    left = iter(range(steps))
    def create(**request):
        next(left)
        return client.messages.create(**request)
    try:
        return my.loop(SimpleNamespace(messages=SimpleNamespace(create=create)), model, tools, messages, system)
    except StopIteration:
        return None
""",
        """
def limited_loop(client, model, tools, messages, system="", steps=20):
    while steps > 0:
        steps -= 1
        specs = [tool.spec() for tool in tools]
        reply = client.messages.create(model=model, max_tokens=2000, system=system, tools=specs, messages=messages)
        if reply.stop_reason not in ["end_turn", "tool_use"]:
            return reply.stop_reason
        messages.append(as_message(reply))
        if reply.stop_reason == "end_turn":
            return text_of(reply)
        messages.append(user([my.run_call(call, tools) for call in calls_in(reply)]))
""",
    ],
}
