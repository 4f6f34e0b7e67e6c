import re
from typing import Any

from agentlab.course.exercise import Function, exercise, expect, table
from agentlab.course.stages import as_message, text_of, user
from agentlab.wire.connect import connect
from agentlab.wire.scripts import Scene, script

FILES: dict[str, str] = {}


@script("Why does bread rise?")
def rise(scene: Scene) -> str:
    return "Yeast turns sugar into carbon dioxide, and the stretchy gluten in the dough traps the gas as bubbles."


@script("My sourdough starter is called Bubbles.", r"starter is called (\w+)")
def named(scene: Scene) -> str:
    return f"{scene.match[1]} is a good name for a starter."


@script("What is my starter called?")
def recall(scene: Scene) -> str:
    names = re.findall(r"starter is called (\w+)", scene.earlier)
    return f"You call it {names[-1]}." if names else "I do not know. Nothing that you have sent me says."


@script("How often should I feed it?")
def feed(scene: Scene) -> str:
    return "Once a day on the counter, or once a week in the fridge. Use equal weights of flour and water."


SCRIPTS = [rise, named, recall, feed]


def reply_to(client: Any, model: str, messages: list[Any], text: str) -> str:
    messages.append(user(text))
    reply = client.messages.create(model=model, max_tokens=2000, messages=messages)
    messages.append(as_message(reply))
    return text_of(reply)


@exercise(
    reply_to,
    "Print `messages` after two turns. Whose words are missing?",
    "`[*messages, ...]` makes a new list and leaves the old one as it was. Both turns must be appended.",
)
def check_reply_to(answer: Function) -> None:
    link = connect("scripted", scripts=SCRIPTS)
    messages: list[Any] = []
    answer(link.client, link.model, messages, "My starter is called Fizz.")
    said = answer(link.client, link.model, messages, "What is my starter called?")
    expect("the name Fizz, then a question about it (to the scripted stand-in)", said, "You call it Fizz.")
    expect("two turns, for the roles in messages", [m["role"] for m in messages], ["user", "assistant"] * 2)


def tokens_sent(turns: int, question: int, answer: int) -> int:
    return sum(earlier * (question + answer) + question for earlier in range(turns))


@exercise(
    tokens_sent,
    "Request 1 holds one question. Request 2 holds a question, an answer and a question.",
    "A request that follows n earlier turns holds n * (question + answer) + question tokens. Add them all up.",
)
def check_tokens_sent(answer: Function) -> None:
    table(answer, (1, 10, 50, 10), (2, 10, 50, 80), (3, 10, 50, 210), (100, 10, 50, 298_000))


EXERCISES = [check_reply_to, check_tokens_sent]
