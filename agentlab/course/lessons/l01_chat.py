import re
from typing import Any

from agentlab.course.comparing import compare
from agentlab.course.exercise import Function, exercise, expect, require
from agentlab.course.inputs import every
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
    if names:
        return f"You call it {names[-1]}."
    return "I do not know. Nothing that you have sent me says."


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
    link = connect("scripted", scripts=SCRIPTS, max_requests=100)

    def chat(function: Function, turns: list[str]) -> str:
        messages: list[Any] = []
        for count, text in enumerate(turns, start=1):
            said = function(link.client, link.model, messages, text)
            given = f"the turns {turns[:count]}"
            roles = [message["role"] for message in messages]
            expect(f"{given}, for the roles in messages", roles, ["user", "assistant"] * count)
            require(text in str(messages[-2]), f"Given {given}, messages does not hold what the user said.")
            require(str(said) in str(messages[-1]), f"Given {given}, you returned {said!r}, but kept another reply.")
        return str(said)

    name = "My starter is called Fizz."
    question = "What is my starter called?"
    chats = [[question], [name, question], [name, "Why does bread rise?", question]]
    compare(answer, reply_to, every(chats), chat)


def tokens_sent(turns: int, question: int, answer: int) -> int:
    total = 0
    for earlier in range(turns):
        total += earlier * (question + answer) + question
    return total


@exercise(
    tokens_sent,
    "Request 1 holds one question. Request 2 holds a question, an answer and a question.",
    "A request that follows n earlier turns holds n * (question + answer) + question tokens. Add them all up.",
)
def check_tokens_sent(answer: Function) -> None:
    compare(answer, tokens_sent, every([1, 2, 3, 4, 7, 10, 100], [1, 10, 33], [1, 50]))


EXERCISES = [check_reply_to, check_tokens_sent]
