"""The scripted stand-in. It is no model: it plays scripts, but keeps the API's rules, shapes and cache."""

import json
import re
import threading
from collections.abc import Iterable
from typing import Any

import httpx2

from agentlab.cost import STAND_IN, estimate
from agentlab.events import AGENT_NOTE, Json, text_of
from agentlab.wire import rules, sse
from agentlab.wire.faults import FAULTS, inject
from agentlab.wire.scripts import COMMANDS, Got, Scene, Script, Use

LABEL = "scripted stand-in, not a model"
MIN_CACHED, LOOK_BACK = 512, 20


class StandIn:
    def __init__(
        self,
        scripts: Iterable[Script] = (),
        faults: Iterable[str | None] = (),
        window: int = 1_000_000,
        pace: float = 0,
    ) -> None:
        """`faults` names what goes wrong with each request in turn; `pace` is seconds a streamed event."""
        self.scripts, self.faults, self.window, self.pace = [*scripts, *COMMANDS], list(faults), window, pace
        self.cache: set[str] = set()  # never expires, so that a lesson shows the same figures at any speed
        self.lock = threading.Lock()
        if unknown := [fault for fault in self.faults if fault is not None and fault not in FAULTS]:
            raise ValueError(f"There is no fault called {unknown[0]!r}. There are: {', '.join(FAULTS)}.")

    def __call__(self, request: httpx2.Request) -> httpx2.Response:
        if not request.url.path.endswith(("/messages", "/count_tokens")):
            return sse.error_response(404, "not_found_error", "The scripted stand-in serves only /v1/messages.")
        body = json.loads(request.read())
        try:
            rules.check(body)
            usage = self.usage(body, bill=request.url.path.endswith("/messages"))
        except (rules.Invalid, TypeError, AttributeError) as error:
            problem = error if isinstance(error, rules.Invalid) else f"A field has the wrong type: {error}."
            return sse.error_response(400, "invalid_request_error", f"{problem} (scripted stand-in)")
        if request.url.path.endswith("/count_tokens"):
            return sse.json_response({"input_tokens": usage["input_tokens"]})
        message = self.reply(body, usage)
        with self.lock:
            fault = self.faults.pop(0) if self.faults else None
        if fault:
            return inject(fault, message, bool(body.get("stream")), request.extensions.get("timeout", {}))
        return sse.respond(message, bool(body.get("stream")), self.pace)

    def reply(self, body: Json, usage: Json) -> Json:
        signature = rules.sign(body, "")
        move = self.next_move(body)
        if isinstance(move, str):
            content: list[Json] = [{"type": "text", "text": move if move.strip() else "(nothing to say)"}]
        else:
            content = [{"type": "text", "text": use.remark} for use in move if use.remark]
            stem = f"toolu_{len(body['messages']):02}"
            used = {b.get("id") for _, b in rules.parts(body)}  # a trimmed history can hold this stem already
            ids = (f"{stem}_{i}" for i in range(1, len(used) + len(move) + 1) if f"{stem}_{i}" not in used)
            content += [{"type": "tool_use", "id": next(ids), "name": u.name, "input": u.input} for u in move]
        if (body.get("thinking") or {}).get("type") != "disabled":
            content.insert(0, {"type": "thinking", "thinking": "", "signature": signature})
        stop, output = "end_turn" if isinstance(move, str) else "tool_use", estimate(content)
        if output > (limit := body.get("max_tokens", output)):
            content, stop, output = cut_short(content, limit), "max_tokens", limit
        return {
            **{"id": "msg_scripted", "type": "message", "role": "assistant", "model": STAND_IN},
            **{"content": content, "stop_reason": stop, "usage": {**usage, "output_tokens": output}},
        }

    def next_move(self, body: Json) -> str | list[Use]:
        forbidden = (body.get("tool_choice") or {}).get("type") == "none"
        tools = [] if forbidden else [tool["name"] for tool in body.get("tools") or []]
        prompt, earlier, answers = read_history(body)
        for script in self.scripts:
            if match := re.search(script.pattern, prompt.strip(), re.IGNORECASE | re.DOTALL):
                move = replay(script.play(Scene(match, earlier, tools)), answers)
                if isinstance(move, list) and (missing := [use.name for use in move if use.name not in tools]):
                    return f"My script needs a tool called {missing[0]} for that, and I was not offered one."
                return move
        playable = "".join(f"\n- {prompt}" for prompt in self.suggestions(tools)) or " nothing, without tools."
        return (
            f"I am the scripted stand-in, not a model, and I have no script for that. Here I can play:{playable}\n"
            "For a real model, choose another source with lesson 00's form, --source or AGENTLAB_SOURCE."
        )

    def suggestions(self, tools: list[str]) -> list[str]:
        return [s.prompt for s in self.scripts if s.prompt and set(s.needs) <= set(tools)]

    def usage(self, body: Json, bill: bool) -> Json:
        """Estimate the input, and split it as the prompt cache would: a marked prefix is written, then read."""
        prefixes: list[tuple[str, int]] = []
        marks, key, total = [], str(body.get("model")), 0
        for role, part in rules.parts(body):
            text = rules.canonical(part)
            mode = "" if role in ("tools", "system") else f"{body.get('tool_choice')}{body.get('thinking')}"
            key, total = rules.digest(key, role, mode, text), total + estimate(text)
            marks += [len(prefixes)] if part.get("cache_control") else []
            prefixes.append((key, total))
        problem = f"prompt is too long: {total} tokens > {self.window} maximum"
        rules.need(total <= self.window or not bill, "messages", problem, "shorten the history")
        marks += [len(prefixes) - 1] if body.get("cache_control") else []
        marks = [mark for mark in marks if bill and prefixes[mark][1] >= MIN_CACHED]
        near = (prefix for mark in marks for prefix in prefixes[max(0, mark - LOOK_BACK) : mark + 1])
        read = max((size for key, size in near if key in self.cache), default=0)
        cached = max((prefixes[mark][1] for mark in marks), default=0)
        self.cache.update(prefixes[mark][0] for mark in marks)
        usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": cached - read}
        return {"input_tokens": total - cached, **usage}


def read_history(body: Json) -> tuple[str, str, list[list[Got]]]:
    """Find the user's last prompt, all text up to it, and what each later user turn answered."""
    prompt, seen, upto = "", [text_of(body.get("system"))], 0
    answers: list[list[Got]] = []
    order: list[str] = []
    for _, role, content in rules.turns(body["messages"]):
        texts = [b["text"] if b["type"] == "text" else text_of(b.get("content")) for b in content]
        asked = [b["text"] for b in content if b["type"] == "text" and not b["text"].startswith(AGENT_NOTE)]
        seen += texts
        if role == "assistant":
            order = [block["id"] for block in content if block["type"] == "tool_use"]
        elif asked:
            prompt, answers, upto = asked[-1], [], len(seen)
        else:
            results = {b["tool_use_id"]: b for b in content if b["type"] == "tool_result"}
            got = [Got(text_of(results[id].get("content")), bool(results[id].get("is_error"))) for id in order]
            answers.append(got or [Got("\n".join(texts), True)])
    return prompt, "\n".join(text for text in seen[:upto] if text is not prompt), answers


def replay(play: Any, answers: list[list[Got]]) -> str | list[Use]:
    if isinstance(play, str):
        return play
    try:
        move = next(play)
        for got in answers:
            move = play.send(got if isinstance(move, list) else got[0])
    except StopIteration as end:
        return str(end.value)
    except Exception as error:  # a script met a result that it was not written for
        return f"My script cannot go on from that tool result ({type(error).__name__}). Is the tool right?"
    return [move] if isinstance(move, Use) else move if isinstance(move, str) else list(move)


def cut_short(content: list[Json], tokens: int) -> list[Json]:
    *whole, last = content
    if last["type"] == "text":
        return [*whole, {**last, "text": last["text"][: tokens * 4]}]
    return [*whole, {**last, "input": dict(list(last["input"].items())[:-1])}]
