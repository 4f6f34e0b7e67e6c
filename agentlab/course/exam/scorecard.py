"""The exam's result, as text."""

from dataclasses import dataclass, field

from agentlab.course.exam.turns import Stage
from agentlab.course.exercise import brief
from agentlab.messages import Json, blocks, text_of
from agentlab.views.style import visible
from agentlab.wire.scripts import Use
from agentlab.wire.standin import LABEL

HEADING = f"[{LABEL}]"
MOST_LINES = 8  # of an exchange, and of what the agent printed
LONGEST_LINE = 200


@dataclass(frozen=True)
class Mark:
    stage: Stage
    verdict: str  # "pass", "FAIL" or "not run"
    fault: str = ""
    lesson: str = ""
    exchange: list[str] = field(default_factory=list)
    printed: str = ""  # kept only if the agent crashed or hung
    hung: bool = False


def request_line(body: Json) -> str:
    messages = body["messages"]
    parts = []
    for block in blocks(messages[-1].get("content")):
        if block["type"] != "tool_result":
            parts.append(brief(text_of([block])))
        elif block.get("is_error"):
            parts.append(f"error {brief(text_of(block.get('content')))}")
        else:
            parts.append(f"result {brief(text_of(block.get('content')))}")
    return f"agent:    message {len(messages)} is {', '.join(parts)}"


def calls_line(uses: list[Use]) -> str:
    calls = []
    for use in uses:
        arguments = [f"{name}={value!r}" for name, value in use.input.items()]
        calls.append(f"{use.name}({', '.join(arguments)})")
    return f"stand-in: {', '.join(calls)}"


def entry(mark: Mark) -> str:
    row = f"{mark.verdict:8}{mark.stage.name:14}"
    if mark.verdict == "pass":
        return row + mark.stage.shows
    lines = [row + mark.fault]
    if mark.lesson:
        lines.append(f"        Lesson {mark.lesson} teaches this.")
    lines += quoted("The exchange:", mark.exchange)
    printed = [line[:LONGEST_LINE] for line in mark.printed.splitlines() if line.strip()]
    lines += quoted("It printed:", printed)
    return visible("\n".join(lines))


def quoted(title: str, lines: list[str]) -> list[str]:
    if not lines:
        return []
    if len(lines) > MOST_LINES:
        half = MOST_LINES // 2
        lines = [*lines[:half], "...", *lines[-half:]]
    return [f"        {title}", *(f"          {line}" for line in lines)]


def passed(marks: list[Mark]) -> bool:
    return all(mark.verdict == "pass" for mark in marks)


def total(marks: list[Mark]) -> str:
    verdicts = [mark.verdict for mark in marks]
    return f"Stages passed: {verdicts.count('pass')} of {len(marks)}."
