"""How the user's reason for refusing a call travels: as the user's own text, after the results.

A model is taught to distrust orders inside a tool result, so a reason that is put there may be ignored.
"""

import re

from agentlab.messages import Json, text_of

WORDING = "I did not approve the {name} call ({id}). {reason}"
PATTERN = re.compile(r"I did not approve the \S+ call \((?P<id>.*?)\)\. (?P<reason>.*)", re.DOTALL)


def reason_block(call: Json, reason: str) -> Json:
    """The block names its call, since one reply can hold several."""
    return {"type": "text", "text": WORDING.format(name=call["name"], id=call["id"], reason=reason)}


def is_reason(block: Json) -> bool:
    """Whether a block of a user message is such a reason, which is not a new prompt."""
    return PATTERN.match(text_of([block])) is not None


def reasons_in_results(content: list[Json]) -> list[Json]:
    """A message's blocks with each reason moved to the end of its call's result. For reading, not for sending."""
    moved = [dict(block) for block in content]
    results = {block.get("tool_use_id"): block for block in moved if block.get("type") == "tool_result"}
    kept = []
    for block in moved:
        found = PATTERN.match(text_of([block]))
        if found and found["id"] in results:
            result = results[found["id"]]
            result["content"] = f"{text_of(result.get('content'))} {found['reason']}"
        else:
            kept.append(block)
    return kept
