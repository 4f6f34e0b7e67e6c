"""Inputs for the checks. They are made from a seed, so everyone gets the same ones."""

import itertools
import random
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")
Arguments = tuple[Any, ...]


class Dice:
    """Uses only `random()`, the one method whose results Python promises to keep from version to version."""

    def __init__(self) -> None:
        self._random = random.Random(1)

    def number(self, low: int, high: int) -> int:
        return low + int(self._random.random() * (high - low + 1))

    def pick(self, items: Sequence[Item]) -> Item:
        return items[self.number(0, len(items) - 1)]

    def several(self, items: Sequence[Item], fewest: int, most: int) -> list[Item]:
        """The same item may come more than once."""
        return [self.pick(items) for _ in range(self.number(fewest, most))]

    def different(self, items: Sequence[Item], fewest: int, most: int) -> list[Item]:
        """No item comes twice, and they are in no particular order."""
        shuffled = sorted(items, key=lambda _: self._random.random())
        return shuffled[: self.number(fewest, most)]


def generated(make: Callable[[Dice], Arguments], count: int = 300) -> list[Arguments]:
    dice = Dice()
    return [make(dice) for _ in range(count)]


def every(*choices: Sequence[Any]) -> list[Arguments]:
    """Every way to take one argument from each list of choices."""
    return list(itertools.product(*choices))


def joined(parts: Sequence[str], most: int, between: str = "") -> list[str]:
    """Every text that is made of one to `most` of these parts."""
    texts = []
    for length in range(1, most + 1):
        for chosen in itertools.product(parts, repeat=length):
            texts.append(between.join(chosen))
    return texts


def assistant_message(dice: Dice) -> dict[str, Any]:
    """A reply that holds up to three calls, often among other blocks."""
    blocks: list[dict[str, Any]] = []
    if dice.pick([True, False, False]):
        blocks.append({"type": "thinking", "thinking": "Hm.", "signature": "s"})
    for call_id in dice.different("abcd", 0, 3):
        if dice.pick([True, False, False]):
            blocks.append({"type": "text", "text": "Next."})
        name = dice.pick(["read_file", "list_files", "edit_file"])
        blocks.append({"type": "tool_use", "id": call_id, "name": name, "input": {}})
    if not blocks or dice.pick([True, False, False]):
        blocks.append({"type": "text", "text": "Well."})
    return {"role": "assistant", "content": blocks}


def user_message(dice: Dice, reply: dict[str, Any]) -> dict[str, Any]:
    """What follows a reply: plain words, or results for some of its calls."""
    if dice.pick([True, False, False]):
        return {"role": "user", "content": dice.pick(["Hello", "Never mind a, b, c or d."])}
    ids = [block["id"] for block in reply["content"] if block["type"] == "tool_use"]
    blocks = []
    for call_id in dice.different(ids, 0, 3):
        blocks.append({"type": "tool_result", "tool_use_id": call_id, "content": "ok"})
    if not blocks or dice.pick([True, False, False]):
        blocks.append({"type": "text", "text": "Go on."})
    return {"role": "user", "content": blocks}
