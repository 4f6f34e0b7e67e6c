"""What is put to a picker, in which order the tools stand, and what comes back."""

import random
from collections.abc import Mapping
from dataclasses import dataclass

from agentlab.messages import Json


@dataclass(frozen=True)
class Question:
    tools: list[Json]
    prompt: str
    system: str = ""
    needs_arguments: bool = False  # its case scores them
    earlier_seed: str = ""  # finds a trial that was stored when every prompt had an order of its own


@dataclass(frozen=True)
class Pick:
    tool: str | None = None
    fits: bool | None = None  # whether the call's arguments fit its schema, where there was a call
    error: str = ""  # why there was no answer; not the same as a wrong one
    arguments: Json | None = None  # None from a picker that cannot see them


def order_for(prompt: str, repeat: int, seed: int, orders: int) -> int:
    """Which of the few orders a prompt gets. It goes by the prompt alone, so adding a case changes no other trial."""
    first = random.Random(f"{seed} {prompt}").randrange(orders)
    return (first + repeat) % orders


def in_order(tools: list[Json], order: int, seed: int, orders: int, same_as: Mapping[str, str]) -> list[Json]:
    """A model may favour the first tool. So one shuffle is turned round in even steps, alike for every variant.

    An order for each prompt would do that too, but then no two requests would start alike, and no cache could help.
    """

    def place(tool: Json) -> tuple[float, str]:
        name = same_as.get(tool["name"], tool["name"])  # a renamed tool stands where it stood
        return random.Random(f"{seed} {name}").random(), tool["name"]

    ring = sorted(tools, key=place)
    start = order * len(ring) // orders
    return ring[start:] + ring[:start]


def shuffled(tools: list[Json], seed: str) -> list[Json]:
    """An order for one prompt alone, as version 1 of the stored trials was first keyed."""
    tools = sorted(tools, key=lambda tool: tool["name"])
    random.Random(seed).shuffle(tools)
    return tools
