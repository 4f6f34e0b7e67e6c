"""Usage to tokens and dollars, and an estimate of tokens where nobody has counted them."""

import functools
import json
import math
import re
from collections.abc import Sized
from typing import Any

import genai_prices

from agentlab.messages import Json

DEFAULT_MODEL = "claude-haiku-5-5"
STAND_IN = "scripted-stand-in"
# genai-prices lacks the 5.6 models. Their input and output prices are those of 5.5; cache prices are assumed to be.
PRICED_AS = {
    STAND_IN: DEFAULT_MODEL,
    "claude-sonnet-5-6": "claude-sonnet-5-5",
    "claude-opus-5-6": "claude-opus-5-5",
}
CLAUDE = re.compile(r"claude-[a-z]+(-\d{1,2}(?![a-z\d])){1,2}")  # its line and its version
CHARACTERS_PER_TOKEN = 2.5  # Anthropic's figure for its current models
HIDDEN_PROMPT = 450  # tokens. Anthropic gives about 290 to 675, by model; docs/performance.md says why this.


def input_tokens(usage: Json) -> int:
    """All that the model read. The API's own `input_tokens` leaves out what the cache handled."""
    names = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    return sum(usage.get(name) or 0 for name in names)


def total_tokens(usage: Json) -> int:
    return input_tokens(usage) + (usage.get("output_tokens") or 0)


def dollars(model: str, usage: Json) -> float | None:
    """The price of one request, or None for a model with no known price."""
    counts = genai_prices.Usage(
        input_tokens=input_tokens(usage),
        output_tokens=usage.get("output_tokens") or 0,
        cache_read_tokens=usage.get("cache_read_input_tokens") or 0,
        cache_write_tokens=usage.get("cache_creation_input_tokens") or 0,
        cache_write_1h_tokens=(usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0,
    )
    try:
        price = genai_prices.calc_price(counts, listed_name(model), provider_id="anthropic")
    except LookupError:
        return None
    return float(price.total_price)


@functools.cache
def listed_name(model: str) -> str:
    """A model's name in the price list, without what a gateway or a cloud adds: a prefix, dots, a date or a tag."""
    name = model
    found = CLAUDE.search(model.lower().replace(".", "-"))
    if found:
        name = found[0]
    return PRICED_AS.get(name, name)


def priced_model(answered: str, asked: str) -> str:
    """Whose price applies. A gateway may answer under a name of its own, and the limit on dollars must still hold."""
    if answered and has_price(answered):
        return answered
    return asked


@functools.cache
def has_price(model: str) -> bool:
    return dollars(model, {}) is not None


def money(amount: float | None) -> str:
    if amount is None:
        return "price unknown"
    if 0 < amount < 0.001:
        return f"${amount:.5f}"
    if 0 < amount < 0.1:
        return f"${amount:.4f}"
    return f"${amount:.2f}"


def estimate(value: Any) -> int:
    """Tokens in a text or a JSON value, going by its length. Good for proportions, not for bills."""
    if not value:
        return 0
    if not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return math.ceil(len(value) / CHARACTERS_PER_TOKEN)


def hidden_prompt(tools: Sized | None) -> int:
    """Tokens of the instructions that the API adds, unseen but billed, to a request that offers any tool."""
    if not tools:
        return 0
    return HIDDEN_PROMPT
