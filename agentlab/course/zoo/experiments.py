"""The three experiments of lessons 10 and 11 that were run on a real model, and its trials.

They are sized for a slow one: a third of the test prompts, and the tools in one order, which keeps its cache warm.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentlab.course.zoo import data
from agentlab.experiments.compare import Case, ToolsFor, compare
from agentlab.experiments.report import Report
from agentlab.messages import Json

TRIALS = Path(__file__).with_name("trials")
CALL_WITHIN = 64  # tokens. A reply that has made no call by then counts as none
WARNING = "Do not use this to cancel an order, to bill a customer or to record a payment."


@dataclass(frozen=True)
class Experiment:
    name: str
    variants: dict[str, Any]
    cases: list[Case]

    def run(self, picker: Any) -> Report:
        return compare(self.variants, self.cases, picker, orders=1)

    def recorded(self) -> Report:
        """The trials of the real model, as it gave them."""
        return Report.load(TRIALS / f"{self.name}.json")


def sample() -> list[Case]:
    return list(data.cases("test")[::3])


def among(count: int) -> ToolsFor:
    """Each prompt's right tool with its neighbours in the zoo, which are the ones most like it."""
    tools = data.tools("sharp")
    names = [tool["name"] for tool in tools]
    right_tools = dict(data.cases("test"))

    def offer(prompt: str) -> list[Json]:
        place = names.index(right_tools[prompt] or names[0])
        start = min(place - place % count, len(tools) - count)
        return tools[start : start + count]

    return offer


def wording() -> Experiment:
    return Experiment("wording", {"vague": data.tools("vague"), "sharp": data.tools("sharp")}, sample())


def count() -> Experiment:
    return Experiment("count", {f"{size} tools": among(size) for size in (3, 15, 40)}, sample())


def warning() -> Experiment:
    """Only refund_payment is offered, so for its three neighbours' prompts the right answer is no call."""
    [refund] = [tool for tool in data.tools("sharp") if tool["name"] == "refund_payment"]
    warned = {**refund, "description": f"{refund['description']} {WARNING}"}
    cases: list[Case] = []
    for prompt, right in data.cases("practice") + data.cases("test"):
        if right == "refund_payment":
            cases.append((prompt, right))
        elif right in ("cancel_order", "create_invoice", "record_payment"):
            cases.append((prompt, None))
    return Experiment("warning", {"without": [refund], "with": [warned]}, cases)


EXPERIMENTS = {"wording": wording, "count": count, "warning": warning}


def experiment(name: str) -> Experiment:
    if name not in EXPERIMENTS:
        raise ValueError(f"There is no experiment called {name!r}. There are: {', '.join(EXPERIMENTS)}.")
    return EXPERIMENTS[name]()
