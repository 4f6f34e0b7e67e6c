"""The list of messages. Only this file changes it, and each change leaves a list that the API would accept.

So a run can be stopped at any instant, by a limit, by Ctrl-C or by a kill, and the next one can carry on.
"""

from agentlab import refusal
from agentlab.agent.reply import Reply, ToolCall
from agentlab.agent.tools import Outcome
from agentlab.messages import AGENT_NOTE, Json, blocks, encodable, is_thinking, rejoin, text_block

__all__ = ["encodable", "rejoin"]  # programs import these two from here

NOT_RUN = Outcome("Not run: the run ended first.", failed=True)
INTERRUPTED = Outcome("Interrupted while running. It may or may not have taken effect.", failed=True)
WITHHELD = "(withheld: the model refused to go on from it)"


def add_prompt(messages: list[Json], prompt: str) -> None:
    prompt = encodable(prompt)
    if prompt.startswith(AGENT_NOTE):
        messages.append(user([text_block(prompt)]))  # a note is always a bare string, so this cannot pass for one
    else:
        messages.append(user(prompt))


def add_note(messages: list[Json], text: str) -> None:
    """Tell the model something in the agent's own voice."""
    messages.append(note(encodable(text)))


def add_reply(messages: list[Json], reply: Reply) -> None:
    """The API wants a result for every call. So each gets "Not run" at once, until `set_result` replaces it."""
    added = assistant(reply.content, calls=bool(reply.calls))
    if reply.calls:
        added.append(user([result_for(call, NOT_RUN) for call in reply.calls]))
    messages.extend(added)


def mark_running(messages: list[Json], call: ToolCall) -> None:
    set_result(messages, call, INTERRUPTED)  # which is the truth, if nothing ever replaces it


def set_result(messages: list[Json], call: ToolCall, outcome: Outcome) -> None:
    content = []
    for block in messages[-1]["content"]:
        if block.get("tool_use_id") == call.id:
            content.append(result_for(call, outcome))
        else:
            content.append(block)
    reason = encodable(outcome.reason.strip())
    if reason:  # lesson 06: the approver speaks for the user, so its words follow the results as the user's
        content.append(refusal.reason_block({"name": call.name, "id": call.id}, reason))
    messages[-1] = user(content)


def replace(messages: list[Json], new: list[Json]) -> None:
    messages[:] = new


def drop_thinking(messages: list[Json]) -> None:
    replace(messages, without_thinking(messages))


def withhold_results(messages: list[Json]) -> None:
    """After a model's refusal, take out what provoked it. Left in, it would provoke every later request too."""
    results = []
    for block in blocks(messages[-1]["content"]):
        if block["type"] == "tool_result":
            results.append({**block, "content": WITHHELD})
    if results:
        messages[-1] = user(results)


# The shapes of messages and blocks


def user(content: str | list[Json]) -> Json:
    return {"role": "user", "content": content}


def note(text: str) -> Json:
    return user(AGENT_NOTE + text)


def result_for(call: ToolCall, outcome: Outcome) -> Json:
    block: Json = {"type": "tool_result", "tool_use_id": call.id, "content": result_text(outcome)}
    if outcome.failed:
        block["is_error"] = True
    return block


def result_text(outcome: Outcome) -> str:
    if outcome.failed:
        return f"Error: {outcome.text}"  # local servers drop `is_error`, so the text says it as well
    return outcome.text


def assistant(content: list[Json], calls: bool) -> list[Json]:
    """A reply as one message, or as none if nothing in it can be kept. `calls` says whether its calls will run."""
    kept = []
    for block in content:
        blank = block["type"] == "text" and not block["text"].strip()
        unanswered = block["type"] == "tool_use" and not calls
        if not blank and not unanswered:
            kept.append(block)
    while kept and is_thinking(kept[-1]):  # the API refuses a message that ends on thinking
        kept.pop()
    if not kept:
        return []
    return [{"role": "assistant", "content": kept}]


def without_thinking(messages: list[Json]) -> list[Json]:
    stripped = []
    for message in messages:
        if message["role"] == "assistant":
            content = [block for block in blocks(message["content"]) if not is_thinking(block)]
            message = {**message, "content": content}
        if message["content"]:
            stripped.append(message)
    return stripped
