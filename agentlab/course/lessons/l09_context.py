import re
from typing import Any

from agentlab.course.comparing import compare
from agentlab.course.exercise import Function, exercise
from agentlab.course.inputs import Arguments, Dice, every, generated
from agentlab.wire.scripts import Play, Scene, report, script, use


def log(day: int) -> str:
    """4,096 bytes of oven readings. The middle of the first day holds the one line that matters."""
    readings = (f"Day {day:04}, check {n:02}: {200 + (day * 7 + n * 3) % 30} degrees" for n in range(80))
    lines = [f"{reading}, fan on, no alarm." for reading in readings]
    if day == 1:
        lines[40] = "NOTE: the left door seal is torn, and leaks badly."
    return "\n".join(["Oven 1 readings", *lines, ""])


FILES = {f"logs/day-{day:04}.txt": log(day) for day in range(1, 51)}


@script("Read the first 5 files in logs/, one at a time.", r"read the first (\d+) files in logs", "read_file")
def read_logs(scene: Scene) -> Play:
    days = re.findall(r"logs/day-(\d+)", scene.earlier)  # as a folded history tells it
    done = max(map(int, days), default=0)
    for day in range(done + 1, int(scene.match[1]) + 1):
        got = yield use("read_file", path=f"logs/day-{day:04}.txt")
        if got.failed:
            return report(got, "")
    return f"I have read {scene.match[1]} logs."


SCRIPTS = [read_logs]


def worth_masking(size: int, kept: int, requests: int) -> bool:
    leave = requests * size * 0.01
    mask = kept * 0.125 + (requests - 1) * kept * 0.01
    return mask < leave


@exercise(
    worth_masking,
    "Left alone, each request reads `size` tokens from the cache.",
    "Masked, the first request writes `kept` tokens to the cache, and each of the others reads them.",
)
def check_worth_masking(answer: Function) -> None:
    cases = []
    for size, requests in every([9_000, 40_000, 170_000], [1, 2, 3, 5, 12, 20, 100]):
        # Just either side of the point where the two cost the same. At that very point, rounding would decide.
        even = int(size * requests / (requests + 11.5))
        for kept in (size // 50, even - 2, even + 2, size - 100):
            cases.append((size, kept, requests))
    compare(answer, worth_masking, cases)


def window(messages: list[Any], most: int) -> list[Any]:
    kept = messages[-most:]
    for start, message in enumerate(kept):
        if message["role"] == "user" and isinstance(message["content"], str):
            return kept[start:]
    return []


@exercise(
    window,
    "Look at what comes first after the cut. Is it a result whose call is gone?",
    'Drop messages from the front until one has the role "user" and a plain string as its content.',
)
def check_window(answer: Function) -> None:
    def message_for(label: str) -> dict[str, Any]:
        kind, number = label.split()
        if kind == "call":
            call = {"type": "tool_use", "id": number, "name": "read_file", "input": {}}
            return {"role": "assistant", "content": [call]}
        if kind == "result":
            return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": number, "content": "ok"}]}
        if kind == "prompt":
            return {"role": "user", "content": label}
        return {"role": "assistant", "content": label}

    def history(dice: Dice) -> Arguments:
        labels: list[str] = []
        for turn in range(1, dice.number(1, 3) + 1):
            last_prompt = len(labels)
            labels.append(f"prompt {turn}")
            for call in "ab"[: dice.number(0, 2)]:
                labels += [f"call {turn}{call}", f"result {turn}{call}"]
            labels.append(f"answer {turn}")
        labels = labels[: dice.number(last_prompt + 1, len(labels))]
        # The last prompt always fits. The exercise does not say what to keep when it does not.
        return labels, dice.number(len(labels) - last_prompt, len(labels) + 2)

    def kept(function: Function, messages: list[str], most: int) -> Any:
        whole = [message_for(label) for label in messages]
        result = function(list(whole), most)
        if not isinstance(result, list | tuple) or any(message not in whole for message in result):
            return result
        return [messages[whole.index(message)] for message in result]

    compare(answer, window, generated(history, 150), kept)


EXERCISES = [check_worth_masking, check_window]
