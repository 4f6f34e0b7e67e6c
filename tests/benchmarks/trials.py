"""What the input of one experiment costs under the stand-in's cache: 40 tools, and the zoo's 88 test prompts."""

import json
import tempfile
from pathlib import Path

import httpx2

from agentlab import compare, cost, model_picker
from agentlab.course import zoo
from agentlab.wire.standin import StandIn
from tests.helpers import message, mocked


def input_cost(cached):
    """Uncached is the price of the same tokens when no two requests start alike, and nothing is marked."""
    stand_in, usages = StandIn(), []

    def answer(body):
        request = httpx2.Request("POST", "http://127.0.0.1/v1/messages", content=json.dumps({**body, "stream": False}))
        usages.append({**stand_in(request).json()["usage"], "output_tokens": 0})
        return message("No call.")

    with tempfile.TemporaryDirectory() as folder:
        picker = model_picker(mocked(answer), cost.DEFAULT_MODEL, store=Path(folder, "trials.jsonl"))
        compare({"sharp": zoo.tools("sharp")}, zoo.cases("test"), picker)
    if not cached:
        usages = [{"input_tokens": cost.input_tokens(usage)} for usage in usages]
    return sum(cost.dollars(cost.DEFAULT_MODEL, usage) for usage in usages)


def main():
    cold, warm = input_cost(cached=False), input_cost(cached=True)
    print(f"no cache ${cold:.4f}; four orders, marked ${warm:.4f}, {warm / cold:.1%}")
