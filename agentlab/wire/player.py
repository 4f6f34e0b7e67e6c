"""Finding a script's place from a request alone, since a script remembers nothing between requests."""

from typing import Any

from agentlab import refusal
from agentlab.messages import Json, text_of, typed_by_user
from agentlab.wire.parts import turns
from agentlab.wire.scripts import Got, Use


def read_history(body: Json) -> tuple[str, str, list[list[Got]]]:
    """Find the user's last prompt, all other text up to it, and what each later user turn answered."""
    prompt = ""
    seen = [text_of(body.get("system"))]
    earlier: list[str] = []
    answers: list[list[Got]] = []
    calls: list[str] = []
    typed = [block for message in body["messages"] for block in typed_by_user(message)]
    for _, role, blocks in turns(body["messages"]):
        content = refusal.reasons_in_results(blocks)  # a script gets a refusal and its reason as one answer
        texts = [words_in(block) for block in content]
        asked = [index for index, block in enumerate(content) if is_prompt(block, typed)]
        if role == "assistant":
            calls = [block["id"] for block in content if block["type"] == "tool_use"]
        elif role == "user" and asked:
            last = asked[-1]
            prompt = texts[last]
            earlier = seen + texts[:last] + texts[last + 1 :]
            answers = []
        elif role == "user" and calls:
            answers.append([result_of(call, content) for call in calls])
            calls = []
        elif role == "user":  # the agent's complaint about an answer
            answers.append([Got("\n".join(texts), failed=True)])
        seen.extend(texts)
    return prompt, "\n".join(earlier), answers


def is_prompt(block: Json, typed: list[Json]) -> bool:
    if block["type"] != "text":
        return False
    return block in typed and not refusal.is_reason(block)


def words_in(block: Json) -> str:
    if block["type"] == "text":
        return str(block["text"])
    return text_of(block.get("content"))


def result_of(call: str, content: list[Json]) -> Got:
    result = next(block for block in content if block.get("tool_use_id") == call)
    return Got(words_in(result), bool(result.get("is_error")))


def replay(play: Any, answers: list[list[Got]]) -> str | list[Use]:
    """Feed a script the answers that it has had so far. Return what it says or calls next."""
    if isinstance(play, str):
        return play
    try:
        move = next(play)
        for answer in answers:
            got: Got | list[Got] = answer
            if not isinstance(move, list):  # it asked for one thing, so it gets one
                got = answer[0]
            move = play.send(got)
    except StopIteration as end:
        return str(end.value)
    except Exception as error:  # a script met a result that it was not written for
        return f"My script cannot go on from that tool result ({type(error).__name__}). Is the tool right?"
    if isinstance(move, Use):
        return [move]
    if isinstance(move, str):
        return move
    return list(move)
