"""The stand-in's signatures, which bind a thinking block to all that came before it.

A signature holds three hashes: of the block's text, of all before it but thinking, and of the last thinking before
it. So thinking may be dropped from the start or the end of a history, but not from the middle.
"""

from agentlab.messages import Json, blocks, is_thinking, text_of
from agentlab.wire.parts import canonical, digest, need

OURS = "scripted."  # a real model's signatures cannot be read, so they pass unchecked


def sign(body: Json, thinking: str) -> str:
    prefix, previous = check_thinking(body)
    return f"{OURS}{digest(thinking)}.{prefix}.{previous}"


def check_thinking(body: Json) -> tuple[str, str]:
    """Check every signature. Return the last two hashes as they stand at the end, for signing the next block."""
    tools = sorted(canonical(tool) for tool in body.get("tools") or [])
    prefix = digest(*tools, text_of(body.get("system")))
    previous = ""
    binding = (body.get("thinking") or {}).get("block_binding") or {}
    lenient = binding.get("prefix_mismatch_behavior") == "drop_block"  # the client would rather lose the block
    for i, message in enumerate(body["messages"]):
        for j, block in enumerate(blocks(message.get("content"))):
            if not is_thinking(block):
                prefix = digest(prefix, message["role"], canonical(block))
            elif str(block.get("signature")).startswith(OURS):
                check_signature(f"messages.{i}.content.{j}", block, prefix, previous, lenient)
                previous = digest(block["signature"])
    return prefix, previous


def check_signature(where: str, block: Json, prefix: str, previous: str, lenient: bool = False) -> None:
    hashes = block["signature"].removeprefix(OURS).split(".")
    intact = len(hashes) == 3 and hashes[0] == digest(block["thinking"])
    need(intact, where, "thinking blocks cannot be modified", "send the reply back exactly as it came")
    bound = hashes[1] == prefix and previous in ("", hashes[2])
    remedy = "leave the system prompt, the tools and earlier messages as they were, or start afresh"
    need(bound or lenient, where, "this thinking block is bound to a different conversation", remedy)
