"""How long each lesson takes headless, and what it would send to a live source."""

import json
import os
import tempfile
import timeit
from pathlib import Path

import httpx2

from agentlab import Trace, cost
from agentlab.commands.record import execute, live_replies
from agentlab.course.sourcing import RECORDINGS
from agentlab.wire.recording import Recording
from agentlab.wire.standin import StandIn
from tests.helpers import server
from tests.test_lessons import NOTEBOOKS, content


def live_usage(path):
    """Serve the lesson's recording, or else the stand-in, as if it were live. Tokens are estimated as for Claude."""
    stand_in, file = StandIn(content(path).SCRIPTS), RECORDINGS / f"{path.stem}.jsonl"
    recording = Recording(file, loose=True) if file.exists() else None

    def answer(body):
        request = httpx2.Request("POST", "http://127.0.0.1/v1/messages", content=json.dumps({**body, "stream": False}))
        reply = {**stand_in(request).json(), "model": cost.DEFAULT_MODEL}
        if recording and recording.match(body):
            real = recording(request).json()
            reply |= {"content": real["content"], "stop_reason": real["stop_reason"]}
            reply["usage"]["output_tokens"] = cost.estimate(real["content"])
        return reply

    with server(answer) as (url, _), tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "run.jsonl")
        execute(path, {**os.environ, "AGENTLAB_SOURCE": url, "AGENTLAB_RECORD": str(file), "AGENTLAB_HOME": folder})
        return [reply["message"]["usage"] for reply in live_replies(Trace.load(file).records)]


def report(name, usages):
    prices = [
        sum(cost.dollars(model, usage) for usage in usages) for model in (cost.DEFAULT_MODEL, "claude-sonnet-5-6")
    ]
    tokens = sum(map(cost.total_tokens, usages))
    print(
        f"{name:36} live: {len(usages):3} requests, {tokens:7,} tokens, Haiku ${prices[0]:.4f}, Sonnet ${prices[1]:.3f}"
    )


def main():
    so_far = []
    for path in NOTEBOOKS:
        _, middle, worst = sorted(timeit.repeat(lambda path=path: execute(path, dict(os.environ)), number=1, repeat=3))
        report(f"{path.stem:16} {middle:4.1f} s (worst {worst:4.1f})", usages := live_usage(path))
        so_far += usages
        if path.name[:2] == "07" or path == NOTEBOOKS[-1]:
            report(f"00 to {path.name[:2]}", so_far)
