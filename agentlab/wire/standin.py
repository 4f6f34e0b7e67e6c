"""The scripted stand-in. It is no model: it plays scripts, but keeps the API's rules, shapes and cache."""

import json
import re
import threading
from collections.abc import Iterable

import httpx2

from agentlab.cost import CHARACTERS_PER_TOKEN, STAND_IN, estimate
from agentlab.messages import Json
from agentlab.wire import namesakes, rules, sse
from agentlab.wire.cache import LOOK_BACK, MIN_CACHED, prefixes_of, use_cache
from agentlab.wire.faults import FAULTS, inject, without_last_argument
from agentlab.wire.parts import type_of
from agentlab.wire.player import read_history, replay
from agentlab.wire.scripts import COMMANDS, Scene, Script, Use
from agentlab.wire.threads import ThreadError, Threads

__all__ = ["LABEL", "LOOK_BACK", "MIN_CACHED", "StandIn", "cut_short", "read_history", "replay"]

LABEL = "scripted stand-in, not a model"


class StandIn:
    def __init__(
        self,
        scripts: Iterable[Script] = (),
        faults: Iterable[str | None] = (),
        window: int = 1_000_000,
        pace: float = 0,
    ) -> None:
        """`faults` names what goes wrong with each request in turn; `pace` is seconds a streamed event."""
        self.scripts = [*scripts, *COMMANDS]
        self.faults = list(faults)
        self.window = window
        self.pace = pace
        self.cache: set[str] = set()  # never expires, so that a lesson shows the same figures at any speed
        self.threads = Threads()
        self.lock = threading.Lock()
        for fault in self.faults:
            if fault is not None and fault not in FAULTS:
                raise ValueError(f"There is no fault called {fault!r}. There are: {', '.join(FAULTS)}.")

    def __call__(self, request: httpx2.Request) -> httpx2.Response:
        counting = request.url.path.endswith("/count_tokens")
        if not counting and not request.url.path.endswith("/messages"):
            return sse.error_response(404, "not_found_error", "The scripted stand-in serves only /v1/messages.")
        body = json.loads(request.read())
        try:
            body = self.threads.whole(body)
            rules.check(body, version=request.headers.get("anthropic-version", rules.NO_SAMPLING_FROM))
            usage = self.usage(body, bill=not counting)
        except rules.Invalid as error:
            return bad_request(str(error))
        except ThreadError as error:
            return thread_error(error)
        except (TypeError, AttributeError) as error:
            return bad_request(f"A field has the wrong type: {error}.")
        if counting:
            return sse.json_response({"input_tokens": usage["input_tokens"]})
        message = self.reply(body, usage)
        stream = bool(body.get("stream"))
        if type_of(body, "thread"):
            message["id"] = self.threads.hold(body, message)
        fault = self.next_fault()
        if fault:
            return inject(fault, message, stream, request.extensions.get("timeout", {}))
        self.threads.move_on(body)  # not after a fault, so that the request can be tried again
        return sse.respond(message, stream, self.pace)

    def next_fault(self) -> str | None:
        with self.lock:
            if self.faults:
                return self.faults.pop(0)
            return None

    def reply(self, body: Json, usage: Json) -> Json:
        content: list[Json] = []
        if type_of(body, "thinking") != "disabled":
            content.append({"type": "thinking", "thinking": "", "signature": rules.sign(body, "")})
        move = self.next_move(body)
        if isinstance(move, list):
            content += call_blocks(move, body)
            stop = "tool_use"
        else:
            if not move.strip():
                move = "(nothing to say)"
            content.append({"type": "text", "text": move})
            stop = "end_turn"
        output = estimate(content)
        limit = body.get("max_tokens", output)
        if output > limit:
            content = cut_short(content, limit)
            stop = "max_tokens"
            output = limit
        return {
            "id": "msg_scripted",
            "type": "message",
            "role": "assistant",
            "model": STAND_IN,
            "content": content,
            "stop_reason": stop,
            "usage": {**usage, "output_tokens": output},
        }

    def next_move(self, body: Json) -> str | list[Use]:
        offered = body.get("tools") or []
        if type_of(body, "tool_choice") == "none":
            offered = []
        tools = [tool["name"] for tool in offered]
        prompt, earlier, answers = read_history(body)
        for script in self.scripts:
            match = re.search(script.pattern, prompt.strip(), re.IGNORECASE | re.DOTALL)
            if not match:
                continue
            move = replay(script.play(Scene(match, earlier, tools)), answers)
            if isinstance(move, list):
                if script in COMMANDS:
                    move = [namesakes.translated(use, offered) for use in move]
                for use in move:
                    if use.name not in tools:
                        return f"My script needs a tool called {use.name} for that, and I was not offered one."
            return move
        prompts = self.suggestions(tools, namesakes.playable(offered))
        playable = "".join(f"\n- {prompt}" for prompt in prompts) or " nothing, without tools."
        return (
            f"I am the scripted stand-in, not a model, and I have no script for that. Here I can play:{playable}\n"
            "For a real model, choose another source with lesson 00's form, --source or AGENTLAB_SOURCE."
        )

    def suggestions(self, tools: list[str], by_other_names: Iterable[str] = ()) -> list[str]:
        prompts = []
        for script in self.scripts:
            missing = set(script.needs) - set(tools)
            if script in COMMANDS:
                missing -= set(by_other_names)
            if script.prompt and not missing:
                prompts.append(script.prompt)
        return prompts

    def usage(self, body: Json, bill: bool) -> Json:
        """Estimate the input. Only a billed request must fit the window, and only it uses the cache."""
        prefixes = prefixes_of(body)
        total = prefixes[-1].tokens
        read = 0
        written = 0
        if bill:
            problem = f"prompt is too long: {total} tokens > {self.window} maximum"
            rules.need(total <= self.window, "messages", problem, "shorten the history")
            read, written = use_cache(self.cache, str(body.get("model")), prefixes)
        return {
            "input_tokens": total - read - written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
        }


def bad_request(problem: str) -> httpx2.Response:
    return sse.error_response(400, "invalid_request_error", f"{problem} (scripted stand-in)")


def thread_error(error: ThreadError) -> httpx2.Response:
    said = {"type": error.kind, "message": f"{error} (scripted stand-in)", "details": {"error_code": error.code}}
    return sse.json_response({"type": "error", "error": said}, error.status)


def call_blocks(uses: list[Use], body: Json) -> list[Json]:
    """A script's remarks, then its calls, each with an id that the history does not hold yet."""
    content: list[Json] = [{"type": "text", "text": use.remark} for use in uses if use.remark]
    stem = f"toolu_{len(body['messages']):02}"
    taken = {part.get("id") for _, part in rules.parts(body)}  # a trimmed history can hold this stem already
    number = 1
    for use in uses:
        while f"{stem}_{number}" in taken:
            number += 1
        content.append({"type": "tool_use", "id": f"{stem}_{number}", "name": use.name, "input": use.input})
        number += 1
    return content


def cut_short(content: list[Json], tokens: int) -> list[Json]:
    if tokens == 0:
        return []
    last = content[-1]
    if last["type"] == "text":
        length = int(tokens * CHARACTERS_PER_TOKEN)
        last = {**last, "text": last["text"][:length]}
    else:
        last = without_last_argument(last)
    return [*content[:-1], last]
