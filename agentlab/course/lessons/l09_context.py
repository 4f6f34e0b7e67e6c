import re
from typing import Any

from agentlab.course.exercise import Function, exercise, expect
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
    done = max(map(int, re.findall(r"logs/day-(\d+)", scene.earlier)), default=0)  # as a folded history tells it
    for day in range(done + 1, int(scene.match[1]) + 1):
        if (got := (yield use("read_file", path=f"logs/day-{day:04}.txt"))).failed:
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
    for kept, requests, worth in [(4_000, 20, True), (4_000, 1, False), (38_000, 20, False), (20_000, 12, True)]:
        expect(f"size=40000, {kept=}, {requests=}", answer(40_000, kept, requests), worth)


def window(messages: list[Any], most: int) -> list[Any]:
    kept = messages[-most:]
    while kept and not (kept[0]["role"] == "user" and isinstance(kept[0]["content"], str)):
        kept = kept[1:]
    return kept


@exercise(
    window,
    "Look at what comes first after the cut. Is it a result whose call is gone?",
    'Drop messages from the front until one has the role "user" and a plain string as its content.',
)
def check_window(answer: Function) -> None:
    turn = {
        "prompt": {"role": "user", "content": "Read it."},
        "call": {"role": "assistant", "content": [{"type": "tool_use"}]},
        "result": {"role": "user", "content": [{"type": "tool_result"}]},
        "answer": {"role": "assistant", "content": "Done."},
    }
    for most in (6, 4, 5, 7, 8):
        kept = answer([*turn.values()] * 2, most)
        names = [name for message in kept for name in turn if turn[name] == message]
        expect(f"two turns of {', '.join(turn)}, and most={most}", names, [*turn] * (most // 4))


EXERCISES = [check_worth_masking, check_window]
