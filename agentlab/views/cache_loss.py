"""Noticing that a request read less from the prompt cache than the one before it left there, and saying why."""

from agentlab.messages import Json
from agentlab.views.preamble import Preamble
from agentlab.views.requests import Request

NO_CHANGE = "Nothing in it had changed, so it had expired, or no cache mark was near enough to find it."


def cache_loss(before: Request, now: Request) -> str:
    """What was lost between two answered requests of one conversation, in words. Empty if nothing was."""
    left = tokens(before, "cache_read_input_tokens") + tokens(before, "cache_creation_input_tokens")
    read = tokens(now, "cache_read_input_tokens")
    if read >= left:
        return ""
    figures = f"it read {read:,} of the {left:,} tokens that were cached."
    changed = changes(before, now)
    if changed:
        return f"{figures} What changed: {'; '.join(changed)}."
    if read < left / 2:  # a server may drop a little by itself, such as old thinking
        return f"{figures} {NO_CHANGE}"
    return ""


def tokens(request: Request, name: str) -> int:
    usage: Json = (request.reply or {}).get("usage") or {}
    return usage.get(name) or 0


def changes(before: Request, now: Request) -> list[str]:
    """In the order in which the cache reads a request. It is of no use from the first of these on."""
    changed = []
    if before.model != now.model:
        changed.append(f"the model, from {before.model} to {now.model}")
    if before.preamble.tools != now.preamble.tools:
        changed.append(tool_change(before.preamble, now.preamble))
    if before.preamble.system != now.preamble.system:
        changed.append(system_change(before.preamble.system, now.preamble.system))
    for setting in ("tool_choice", "thinking"):
        if before.settings.get(setting) != now.settings.get(setting):
            changed.append(f"the setting {setting}")
    shared = now.history.shared_with(before.history)
    if shared < before.history.length:
        changed.append(f"messages[{shared}]")
    return changed


def tool_change(before: Preamble, now: Preamble) -> str:
    for name, tool in now.by_name.items():
        if name not in before.by_name:
            return f"the tool {name} was added"
        if tool != before.by_name[name]:
            return f"the tool {name}"
    for name in before.by_name:
        if name not in now.by_name:
            return f"the tool {name} was removed"
    return "the order of the tools"


def system_change(before: str, now: str) -> str:
    line = 1
    for was, is_now in zip(before.split("\n"), now.split("\n"), strict=False):
        if was != is_now:
            break
        line += 1
    return f"the system prompt, at line {line}"
