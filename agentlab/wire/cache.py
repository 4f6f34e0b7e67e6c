"""The stand-in's count of a request's tokens, split as the prompt cache would split it."""

from dataclasses import dataclass

from agentlab import cost
from agentlab.messages import Json
from agentlab.wire.parts import canonical, digest, parts
from agentlab.wire.steady import steady

MIN_CACHED = 512  # tokens, on current models. A mark on a shorter prefix is ignored, with no error.
OLDER_MINIMUMS = {"claude-sonnet-5": 1024, "claude-sonnet-4-6": 1024, "claude-haiku-4-5": 4096}
LOOK_BACK = 20  # how many blocks before a mark are searched for a cached prefix


@dataclass(frozen=True)
class Prefix:
    """A request from its start to the end of one part."""

    key: str
    tokens: int
    marked: bool


def prefixes_of(body: Json) -> list[Prefix]:
    key = str(body.get("model"))
    tokens = cost.hidden_prompt(body.get("tools"))
    prefixes = []
    for role, part in parts(body):
        text = steady(canonical(part))
        key = digest(key, role, text)
        if role not in ("tools", "system"):
            # Changing either of these loses the cached messages, but not the tools or the system prompt.
            key = digest(key, str(body.get("tool_choice")), str(body.get("thinking")))
        tokens += cost.estimate(text)
        prefixes.append(Prefix(key, tokens, bool(part.get("cache_control"))))
    if body.get("cache_control"):  # on the request itself, this marks the last part
        prefixes[-1] = Prefix(key, tokens, marked=True)
    return prefixes


def use_cache(cache: set[str], model: str, prefixes: list[Prefix]) -> tuple[int, int]:
    """Read the longest prefix that is there, and write the marked ones. Return the tokens read and written."""
    minimum = OLDER_MINIMUMS.get(model, MIN_CACHED)
    read = 0
    cached = 0
    keys = []
    for index, prefix in enumerate(prefixes):
        if not prefix.marked or prefix.tokens < minimum:
            continue
        start = max(0, index - LOOK_BACK)
        for earlier in prefixes[start : index + 1]:
            if earlier.key in cache:
                read = max(read, earlier.tokens)
        cached = prefix.tokens
        keys.append(prefix.key)
    cache.update(keys)
    return read, cached - read
