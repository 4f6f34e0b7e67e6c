"""The real experiment: ask a live model, note its first call, and run nothing."""

import json
import sys
from pathlib import Path

import anthropic
from tqdm.auto import tqdm

from agentlab import cost
from agentlab.agent.limits import Budget, Limits, Stop
from agentlab.agent.model import TooLong, ask
from agentlab.agent.names import api_names
from agentlab.agent.reply import Reply
from agentlab.background import side_by_side
from agentlab.experiments.questions import Pick, Question, shuffled
from agentlab.experiments.trials import HEADER, Store, keys_for
from agentlab.messages import Json
from agentlab.schema import fits
from agentlab.settings import SetupError, home
from agentlab.wire.cache import MIN_CACHED
from agentlab.wire.connect import NOWHERE, advice

__all__ = ["HEADER", "ModelPicker", "model_picker"]

NOT_LIVE = "model_picker needs a live model: a script or a recording says nothing about new descriptions."
GIVE_UP_AFTER = 8  # failures in a row
PATIENCE = 1800  # seconds for one trial. A laptop can take many minutes to read forty tools for the first time
ROOM_TO_THINK = 4000  # tokens
CACHE_MARK = {"cache_control": {"type": "ephemeral"}}


class ModelPicker:
    def __init__(
        self, client: anthropic.Anthropic, model: str, workers: int, store: Path, call_within: int | None = None
    ) -> None:
        self.client = client.with_options(max_retries=0)
        self.model = model
        self.workers = workers
        self.store = store
        self.call_within = call_within
        self.label = f"live: {model} at {client.base_url.netloc.decode()}"

    def answer(self, questions: list[Question]) -> list[Pick]:
        """Each finished trial goes to disk at once, and is never asked for again. Failed ones are."""
        store = Store(self.store)
        keys = keys_for([self.describe(question) for question in questions])
        picks = self.stored_picks(store, questions, keys)
        todo = {key: question for key, question in zip(keys, questions, strict=True) if key not in picks}
        print(self.forecast(list(todo.values()), len(keys)), file=sys.stderr, flush=True)
        failures: list[str] = []  # since the last success

        def trial(key: str) -> None:
            if len(failures) >= GIVE_UP_AFTER:
                picks[key] = Pick(error=f"not sent: {failures[-1]}")
                return
            picks[key] = self.pick(todo[key].tools, todo[key].prompt, todo[key].system)
            if picks[key].error:
                failures.append(picks[key].error)
            else:
                failures.clear()
                store.add(key, picks[key])

        with tqdm(total=len(todo), unit="trial", disable=not todo) as progress:
            for batch in batches(todo):
                for _ in side_by_side(trial, batch, self.workers):
                    progress.update()
        return [picks[key] for key in keys]

    def pick_all(self, questions: list[tuple[list[Json], str]]) -> list[Pick]:
        return self.answer([Question(tools, prompt) for tools, prompt in questions])

    def describe(self, question: Question) -> Json:
        server = str(self.client.base_url)  # all of it, since a gateway serves many under one host
        asked = {"tools": question.tools, "prompt": question.prompt, "system": question.system}
        return {"server": server, "model": self.model, "call_within": self.call_within, **asked}

    def stored_picks(self, store: Store, questions: list[Question], keys: list[str]) -> dict[str, Pick]:
        earlier = []
        for question in questions:
            tools = question.tools
            if question.earlier_seed:
                tools = shuffled(tools, question.earlier_seed)
            earlier.append([self.label, [tools, question.prompt]])

        found = {}
        for question, key, earlier_key in zip(questions, keys, keys_for(earlier), strict=True):
            pick = store.picks.get(key)
            if pick is None and not question.system and self.call_within is None:
                pick = store.picks.get(earlier_key)
            if pick is None:
                continue
            lacks_arguments = pick.tool is not None and pick.arguments is None  # the earliest trials did not keep them
            if not (question.needs_arguments and lacks_arguments):
                found[key] = pick
        return found

    def forecast(self, todo: list[Question], total: int) -> str:
        tokens = 0
        dollars: float | None = 0.0
        for question in todo:
            size = cost.estimate([question.tools, question.system, question.prompt]) + cost.hidden_prompt(
                question.tools
            )
            price = cost.dollars(self.model, {"input_tokens": size, "output_tokens": 200})
            tokens += size
            if price is None or dollars is None:
                dollars = None
            else:
                dollars += price
        return (
            f"{len(todo)} of {total} trials are still to be asked of {self.model}. Estimated: {tokens:,} input tokens, "
            f"200 output tokens each, {cost.money(dollars)} before any saving from the cache."
        )

    def pick(self, tools: list[Json], prompt: str, system: str = "") -> Pick:
        names = api_names([tool["name"] for tool in tools])
        request = self.request([{**tool, "name": names[tool["name"]]} for tool in tools], prompt, system)
        try:
            reply = ask(self.client, request, Budget(Limits(seconds=PATIENCE)), lambda record: None)
        except TooLong:
            return Pick(error="The tools do not fit the model's window.")
        except Stop as stop:
            return Pick(error=stop.detail)
        except (anthropic.BadRequestError, anthropic.APIConnectionError) as error:
            return Pick(error=advice(error))
        if reply.model == cost.STAND_IN:
            raise SetupError(NOT_LIVE)
        return self.read(reply, {names[tool["name"]]: tool for tool in tools})

    def request(self, tools: list[Json], prompt: str, system: str) -> Json:
        """The mark goes on the last part that all prompts share. `tool_choice` is left on auto."""
        request: Json = {"model": self.model, "max_tokens": self.call_within or ROOM_TO_THINK}
        if tools:
            request["tools"] = tools
        if system:
            request["system"] = [{"type": "text", "text": system, **CACHE_MARK}]
        elif tools:
            request["tools"] = [*tools[:-1], {**tools[-1], **CACHE_MARK}]
        request["messages"] = [{"role": "user", "content": prompt}]
        return request

    def read(self, reply: Reply, tools: dict[str, Json]) -> Pick:
        """`tools` are by the names that the model saw."""
        if reply.stop_reason == "max_tokens" and self.call_within:
            return Pick()
        if reply.stop_reason not in ("tool_use", "end_turn"):
            return Pick(error=f"The reply stopped with {reply.stop_reason}.")
        if not reply.calls:
            return Pick()
        call = reply.calls[0]
        tool = tools.get(call.name)
        if tool is None:
            return Pick(call.name, fits=False, arguments=call.input)  # a name that it made up
        if call.flaw:
            return Pick(tool["name"], fits=False, arguments={})
        return Pick(tool["name"], fits(tool["input_schema"], call.input), arguments=call.input)


def batches(todo: dict[str, Question]) -> list[list[str]]:
    """The keys, in batches to send one after another, so that requests that start alike meet a warm cache."""
    groups: dict[str, list[str]] = {}
    for key, question in todo.items():
        groups.setdefault(json.dumps([question.tools, question.system]), []).append(key)
    found = []
    uncached = []
    for prefix, keys in groups.items():
        if len(keys) > 1 and cost.estimate(prefix) >= MIN_CACHED:
            found += [keys[:1], keys[1:]]  # the first goes alone: until it is answered, there is nothing to read
        else:
            uncached += keys
    return [*found, uncached]


def model_picker(
    client: anthropic.Anthropic,
    model: str,
    *,
    workers: int = 4,
    store: str | Path | None = None,
    call_within: int | None = None,
) -> ModelPicker:
    """`workers` bounds the requests in flight, and `store` is the file of finished trials.

    With `call_within`, a reply that has made no call after so many tokens counts as none. That spares a slow model.
    """
    if str(client.base_url).startswith(NOWHERE):
        raise SetupError(f"{NOT_LIVE} Set the source to `ollama`, `claude` or a URL, or use embedding_picker().")
    if workers < 1 or (call_within is not None and call_within < 1):
        raise ValueError("workers and call_within must each be at least 1.")
    return ModelPicker(client, model, workers, Path(store or home() / "trials.jsonl"), call_within)
