"""What `agentlab watch` adds to a request, and how its memory grows. Server, watch and agent are three processes."""

import http.client
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

ROUNDS = 300
REQUESTS = 2_000
SYSTEM = "Keep to the rules of the house. " * 300
TOOLS = [{"name": f"tool_{n}", "description": "Does it. " * 220, "input_schema": {"type": "object"}} for n in range(10)]


def request(step):
    """Shaped like a large agent's: 30 kB of system prompt and tools, and a cache mark that moves at every step."""
    messages = []
    for n in range(step):
        messages.append({"role": "user", "content": f"Line {n:5}. " * 20})
        messages.append({"role": "assistant", "content": [{"type": "text", "text": "Noted."}]})
    last = {"type": "text", "text": f"Line {step:5}. " * 20, "cache_control": {"type": "ephemeral"}}
    messages.append({"role": "user", "content": [last]})
    body = {"model": "m", "max_tokens": 99, "stream": True, "system": SYSTEM, "tools": TOOLS, "messages": messages}
    return json.dumps(body).encode()


def milliseconds(connection, body):
    start = time.perf_counter()
    connection.request("POST", "/v1/messages", body, {"x-api-key": os.environ["ANTHROPIC_API_KEY"]})
    response = connection.getresponse()
    assert b"message_stop" in response.read()
    return (time.perf_counter() - start) * 1000


def watched():
    return http.client.HTTPConnection(urlsplit(os.environ["ANTHROPIC_BASE_URL"]).netloc)


def delay(server_url):
    direct = http.client.HTTPConnection(urlsplit(server_url).netloc)
    through = watched()
    added = {}
    for step in range(ROUNDS):
        body = request(step)
        added[len(body)] = milliseconds(through, body) - milliseconds(direct, body)
    sizes = list(added)
    for part in (sizes[:100], sizes[100:200], sizes[200:]):
        times = sorted(added[size] for size in part)
        median = statistics.median(times)
        print(f"{part[0] // 1000} to {part[-1] // 1000} kB: {median:.1f} ms added (median), {times[94]:.1f} (95th)")


def memory(file):
    import psutil

    through = watched()
    sent = 0
    for step in range(REQUESTS + 1):
        body = request(step)
        milliseconds(through, body)
        sent += len(body)
        if step % 500 == 0:
            held = psutil.Process(os.getppid()).memory_info().rss
            saved = Path(file).stat().st_size
            print(f"{step:5} requests: {sent / 1e6:4.0f} MB sent, {saved / 1e6:.1f} MB saved, {held / 1e6:.0f} MB held")


def main():
    from tests.helpers import command, message, run, server

    env = {**os.environ, "AGENTLAB_MAX_REQUESTS": "1e6", "AGENTLAB_MAX_DOLLARS": "1e6"}
    with tempfile.TemporaryDirectory() as folder:
        for job in ("delay", "memory"):
            file = f"{folder}/{job}.jsonl"
            with server(lambda body: [seen.clear(), message("Noted.", tokens=1_000_000)][1]) as (url, seen):
                call = {"delay": f"delay({url!r})", "memory": f"memory({file!r})"}[job]
                agent = [sys.executable, "-c", f"from tests.benchmarks.watch import *; {call}"]
                done = run(command("watch", "--source", url, "--out", file, "--", *agent), env=env)
            assert done.returncode == 0, done.stderr
            print(done.stdout)
