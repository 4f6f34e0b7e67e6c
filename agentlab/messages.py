"""Reading the API's messages and blocks, and telling the user's words from those that the agent put in."""

import re
from typing import Any

Json = dict[str, Any]

AGENT_NOTE = "[agent] "  # opens text that has the user's role, but that the agent wrote
# A fold is one message that stands for a whole history. The agent's blocks come first, and the user's after a divider.
FOLD_OPENING = AGENT_NOTE + "The earlier messages were folded into this one to save space. What has happened so far:\n"
FOLD_DIVIDER = (
    AGENT_NOTE + "The user's own messages follow, oldest first. Carry on with the last one from where you are."
)
SURROGATE = re.compile("[\ud800-\udfff]")


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def blocks(content: Any) -> list[Json]:
    """The API takes content as a string or as a list of blocks. Give the list form of either."""
    if isinstance(content, str):
        return [text_block(content)]
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return []


def text_of(content: Any) -> str:
    texts = [str(block.get("text") or "") for block in blocks(content) if block.get("type") == "text"]
    return "\n".join(texts)


def is_thinking(block: Json) -> bool:
    return block.get("type") in ("thinking", "redacted_thinking")


def is_note(message: Json) -> bool:
    """A note is a bare string. A prompt that happens to start in the same way is sent as a block."""
    content = message.get("content")
    return message.get("role") == "user" and isinstance(content, str) and content.startswith(AGENT_NOTE)


def is_fold(message: Json) -> bool:
    """A prompt is a single block, so it cannot have both of a fold's marks."""
    content = blocks(message.get("content"))
    return text_of(content[:1]).startswith(FOLD_OPENING) and text_block(FOLD_DIVIDER) in content[1:]


def typed_by_user(message: Json) -> list[Json]:
    """The blocks of a message that are the user's prompts."""
    content = blocks(message.get("content"))
    if message.get("role") != "user" or is_note(message):
        return []
    if is_fold(message):
        divider = content.index(text_block(FOLD_DIVIDER))
        return content[divider + 1 :]
    return [block for block in content if block.get("type") != "tool_result"]


def encodable(value: Any) -> Any:
    """Replace lone surrogates, as in a badly encoded file name. One would break every later request."""
    if isinstance(value, str):
        if value.isascii() or not SURROGATE.search(value):
            return value
        return rejoin(value)
    if isinstance(value, dict):
        return {encodable(name): encodable(item) for name, item in value.items()}
    if isinstance(value, list):
        return [encodable(item) for item in value]
    return value


def rejoin(text: str) -> str:
    """Two halves of a character are made one again, and a lone half becomes U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
