"""The real experiment: ask a live model, note its first call, and run nothing."""

import hashlib
import json
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict
from pathlib import Path

import anthropic
import jsonschema_rs
from tqdm.auto import tqdm

from agentlab import cost
from agentlab.agent.limits import Budget, Limits, Stop
from agentlab.agent.model import TooLong, ask
from agentlab.experiments.compare import Pick
from agentlab.jsonl import appender, read_lines
from agentlab.messages import Json
from agentlab.settings import SetupError, home
from agentlab.wire.connect import NOWHERE, advice

HEADER = {"format": "agentlab-trials", "version": 1}
NOT_LIVE = "model_picker needs a live model: a script or a recording says nothing about new descriptions."
GIVE_UP_AFTER = 8  # failures in a row
Question = tuple[list[Json], str]


class ModelPicker:
    def __init__(self, client: anthropic.Anthropic, model: str, workers: int, store: Path) -> None:
        self.client, self.model, self.workers, self.store = (
            client.with_options(max_retries=0),
            model,
            workers,
            store,
        )
        self.label = f"live: {model} at {client.base_url.netloc.decode()}"
        self._lock, self._failures, self._given_up = threading.Lock(), 0, ""

    def pick_all(self, questions: list[Question]) -> list[Pick]:
        """Each finished trial goes to disk at once, and is never asked for again. Failed ones are."""
        save = appender(self.store, HEADER)
        done = {record.pop("key"): Pick(**record) for record in read_lines(self.store, HEADER)}
        keys = list(self.keys(questions))
        todo = {key: question for key, question in zip(keys, questions, strict=True) if key not in done}
        print(self.forecast(list(todo.values()), len(keys)), file=sys.stderr, flush=True)
        self._failures, self._given_up = 0, ""

        def trial(key: str) -> None:
            pick = Pick(error=f"not sent: {self._given_up}") if self._given_up else self.pick(*todo[key])
            with self._lock:
                done[key], self._failures = pick, self._failures + 1 if pick.error else 0
                if not pick.error:
                    save({"key": key, **asdict(pick)})
                elif self._failures >= GIVE_UP_AFTER:
                    self._given_up = self._given_up or pick.error

        pool = ThreadPoolExecutor(self.workers)
        try:
            futures = [pool.submit(trial, key) for key in todo]
            for future in tqdm(as_completed(futures), total=len(todo), unit="trial", disable=not todo):
                future.result()
        finally:
            pool.shutdown(cancel_futures=True)  # those in flight are paid for, so let them be saved
        return [done[key] for key in keys]

    def keys(self, questions: list[Question]) -> list[str]:
        """The same question asked twice is two trials."""
        seen: Counter[str] = Counter()
        keys = []
        for question in questions:
            digest = hashlib.sha256(json.dumps([self.label, question], sort_keys=True).encode()).hexdigest()[:32]
            seen[digest] += 1
            keys.append(f"{digest}-{seen[digest]}")
        return keys

    def forecast(self, todo: list[Question], total: int) -> str:
        sizes = [cost.estimate(tools) + cost.hidden_prompt(tools) + cost.estimate(prompt) for tools, prompt in todo]
        prices = [cost.dollars(self.model, {"input_tokens": size, "output_tokens": 200}) for size in sizes]
        price = cost.money(None if None in prices else sum(filter(None, prices)))
        return (
            f"{len(todo)} of {total} trials are still to be asked of {self.model}. "
            f"Estimated: {sum(sizes):,} input tokens, 200 output tokens each, {price}."
        )

    def pick(self, tools: list[Json], prompt: str) -> Pick:
        request: Json = {"model": self.model, "max_tokens": 4000, "messages": [{"role": "user", "content": prompt}]}
        request |= {"tools": tools} if tools else {}  # tool_choice is left on auto
        try:
            reply = ask(self.client, request, Budget(Limits(seconds=120)), lambda *_, **__: None)
        except (Stop, TooLong) as error:
            return Pick(error=str(error) or "The tools do not fit the model's window.")
        except (anthropic.BadRequestError, anthropic.APIConnectionError) as error:
            return Pick(error=advice(error))
        if reply.model == cost.STAND_IN:
            raise SetupError(NOT_LIVE)
        if reply.stop_reason not in ("tool_use", "end_turn"):
            return Pick(error=f"The reply stopped with {reply.stop_reason}.")
        if not reply.calls:
            return Pick()
        call = reply.calls[0]
        if call.flaw:
            return Pick(call.name, fits=False)
        schema = next((tool["input_schema"] for tool in tools if tool["name"] == call.name), False)
        try:
            return Pick(call.name, jsonschema_rs.validator_for(schema, offline=True).is_valid(call.input))
        except (ValueError, jsonschema_rs.ReferencingError):  # a schema that cannot be applied must not cost the pick
            return Pick(call.name)


def model_picker(
    client: anthropic.Anthropic, model: str, *, workers: int = 4, store: str | Path | None = None
) -> ModelPicker:
    """`workers` bounds the requests in flight. `store` is the file of finished trials."""
    if str(client.base_url).startswith(NOWHERE):
        raise SetupError(f"{NOT_LIVE} Set the source to `claude` or a URL, or use embedding_picker().")
    return ModelPicker(client, model, workers, Path(store or home() / "trials.jsonl"))
