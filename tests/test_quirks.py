"""Servers that are nearly the API, and tools that are nearly ordinary."""

import asyncio
import functools
import json

import anthropic
import pytest

from agentlab import Agent, Limits, Tool, allow_all, connect, cost, tool
from agentlab.views.story import Story
from agentlab.wire import sse
from tests.helpers import call, in_turn, kinds, message, mocked, scripted, server, valid

READ = call("read_file", path="a.txt")


def streamed(reply, change):
    events = list(sse.to_events(reply))
    change(events)
    return sse.stream_response(events)


def with_arguments(text):
    def change(events):
        events[2:-3] = [{**events[2], "delta": {"type": "input_json_delta", "partial_json": text}}]

    return streamed(message(READ), change)


def results(agent):
    return [b for m in agent.messages if isinstance(m["content"], list) for b in m["content"] if "tool_use_id" in b]


def dropped_at_the_end():
    yield from list(sse.to_events(message(READ)))[:-1]
    raise ConnectionAbortedError


ODD_BUT_WHOLE = {
    "end_turn after a call": lambda: message(READ, stop="end_turn"),
    "OpenAI's stop reason": lambda: message(READ, stop="tool_calls"),
    "no stop reason": lambda: streamed(message(READ), lambda e: e[-2]["delta"].update(stop_reason=None)),
    "no message_stop": lambda: streamed(message(READ), lambda e: e.pop()),
    "no block stop": lambda: streamed(message(READ), lambda e: e.pop(-3)),
    "hung up at the end": lambda: sse.stream_response(dropped_at_the_end()),
    "no id": lambda: streamed(message(READ), lambda e: e[1]["content_block"].pop("id")),
    "a number as id": lambda: message({**READ, "id": 7}),
    "null input": lambda: streamed(message(READ), lambda e: e[1]["content_block"].update(input=None)),
    "null usage at first": lambda: streamed(message(READ), lambda e: e[0]["message"].update(usage=None)),
    "null usage at last": lambda: streamed(message(READ), lambda e: e[-2].update(usage=None)),
    "odd counts": lambda: {**message(READ), "usage": {"input_tokens": "12", "output_tokens": -1, "cache_creation": 3}},
    "null model": lambda: message(READ, model=None),
    "null text": lambda: streamed(message("", READ), lambda e: e[1]["content_block"].update(text=None)),
    "indexes from 5": lambda: streamed(message(READ), lambda e: [x.update(index=5) for x in e if "index" in x]),
    "not streamed at all": lambda: sse.json_response(message(READ)),
}


@pytest.mark.parametrize("quirk", ODD_BUT_WHOLE)
def test_a_whole_reply_is_used_once_however_odd(quirk, tools):
    with server(in_turn(ODD_BUT_WHOLE[quirk]())) as (url, seen):
        link = connect(url)
        agent = Agent(link.client, link.model, tools, on_event=link.trace.add)
        result = agent.run("Go.")
    assert (result.stop, len(seen)) == ("done", 2) and valid(agent.messages)
    assert [block["content"] for block in results(agent)] == ["one\ntwo\n"]
    assert [step.result for card in Story(link.trace.records).cards for step in card.steps] == ["one\ntwo\n"]


def test_repeated_ids_are_told_apart_in_the_history_and_the_panel(tools):
    twins = message(READ, call("read_file", path="missing"))
    with server(in_turn(twins, twins)) as (url, _):
        link = connect(url)
        agent = Agent(link.client, link.model, tools, on_event=link.trace.add)
        agent.run("Go.")
    assert valid(agent.messages) and ["is_error" in block for block in results(agent)] == [False, True] * 2
    assert [step.failed for card in Story(link.trace.records).cards for step in card.steps] == [False, True] * 2


@pytest.mark.parametrize("text", ['{"path": "a\n.txt"}', "{'path': 'a.txt'}", '["a.txt"]', '"a.txt"', '{"path": "a'])
def test_the_model_is_told_of_malformed_arguments(text, tools):
    agent = Agent(mocked(in_turn(with_arguments(text))), "m", tools)
    assert agent.run("Go.").steps == 2 and valid(agent.messages)
    assert results(agent)[0]["is_error"] and "JSON" in results(agent)[0]["content"]


@pytest.mark.parametrize(
    ("sent", "got"),
    [
        ({"name": "3", "count": "3", "hot": "True"}, ["3", 3, True, None]),
        ({"name": "a", "count": None, "sizes": "[1, 2.5]"}, ["a", 1, False, [1, 2.5]]),
        ({"name": "a", "count": "three"}, None),
        ({"name": "a", "count": "2.5"}, None),
        ({"name": None}, None),
    ],
)
def test_values_sent_as_text_are_read_where_their_meaning_is_plain(sent, got):
    ran = []

    @tool
    def bake(name: str, count: int = 1, hot: bool = False, sizes: list[float] | None = None) -> None:
        """Bake."""
        ran.append([name, count, hot, sizes])

    agent = Agent(mocked(in_turn(message({**call("bake"), "input": sent}))), "m", [bake], approve=allow_all)
    agent.run("Go.")
    assert ran == ([got] if got else []) and agent.messages[1]["content"][0]["input"] == sent


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "This model's maximum context length is 8192 tokens. However, you requested 9900."),
        (400, "the request exceeds the available context size, try increasing it"),
        (400, "Input is too long for requested model."),
        (400, "context_length_exceeded"),
        (400, "The input token count (9900) exceeds the maximum number of tokens allowed (8192)."),
        (400, "The decoder prompt (length 9900) is longer than the maximum model length of 8192."),
        (422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192."),
        (500, "Trying to keep the first 9900 tokens when context overflows."),
        (413, "No."),
        (200, "Context size has been exceeded."),
    ],
)
def test_any_wording_of_too_long_leads_to_a_shorter_history(status, words):
    def answer(body):
        if len(json.dumps(body)) < 30_000:
            return message(call("log")) if body["messages"][-1]["content"] == "Go." else message("ok")
        if status == 200:
            return sse.stream_response([{"type": "error", "error": {"message": words}}])
        return sse.error_response(status, "error", words)

    log = Tool("log", "", {"type": "object"}, lambda: "all is well\n" * 4000, read_only=True)
    assert Agent(mocked(answer), "m", [log]).run("Go.").text == "ok"


def test_another_complaint_about_max_tokens_is_not_taken_for_too_long():
    refusal = sse.error_response(400, "error", "`max_tokens` must be greater than `thinking.budget_tokens`: 20000")
    with pytest.raises(anthropic.BadRequestError):
        Agent(mocked(lambda _: refusal), "m").run("Go.")


def test_a_server_that_counts_the_room_for_the_reply_gets_less_of_it():
    def answer(body):
        if body["max_tokens"] > 8192:
            return sse.error_response(400, "error", "'max_tokens' is too large: the maximum context length is 8192.")
        return message("ok")

    assert Agent(mocked(answer), "m").run("Go.").text == "ok"


@pytest.mark.parametrize(
    ("error", "tries"),
    [
        ({"message": "No.", "details": {"error_code": "contract_spend_limit_reached"}}, 1),
        ({"message": "You exceeded your current quota.", "code": "insufficient_quota"}, 1),
        ({"message": "Too many tokens a minute."}, 2),
    ],
)
def test_only_a_limit_that_passes_is_waited_out(error, tries, no_waits):
    refusal = sse.json_response({"type": "error", "error": {"type": "rate_limit_error", **error}}, 429)
    with server(in_turn(refusal)) as (url, seen):
        agent = Agent(connect(url).client, "m")
        if tries == 1:
            with pytest.raises(anthropic.RateLimitError):
                agent.run("Go.")
        else:
            agent.run("Go.")
    assert len(seen) == tries


def test_a_proxy_variable_that_cannot_be_used_is_named_and_spares_this_machine(monkeypatch):
    with server(in_turn()) as (url, _):
        monkeypatch.setenv("all_proxy", url.replace("http", "socks4"))
        assert Agent(connect(url).client, "m").run("Go.").stop == "done"
        with pytest.raises(anthropic.AnthropicError, match="ALL_PROXY"):
            Agent(connect("http://model.invalid").client, "m").run("Go.")


@pytest.mark.parametrize(
    "name",
    [
        *("claude-opus-5-6-20261101", "anthropic/claude-opus-5.6", "us.anthropic.claude-opus-5-6-20261101-v1:0"),
        *("claude-opus-5-6@20261101", "Claude-Opus-5-6-latest", "claude-opus-5-6[1m]", "claude-opus-5-6-1m"),
    ],
)
def test_a_known_model_keeps_its_price_under_any_name(name):
    assert cost.dollars(name, {"input_tokens": 100_000}) == pytest.approx(0.4)


def test_the_dollar_limit_holds_when_a_gateway_answers_under_its_own_name(tools):
    agent = Agent(
        mocked(lambda _: message(READ, model="house-blend", tokens=100_000)), "claude-opus-5-6", tools, limits=Limits()
    )
    result = agent.run("Go.")
    assert (result.stop, result.steps) == ("dollars", 2)


@pytest.mark.parametrize("in_a_notebook", [False, True])
@pytest.mark.parametrize("wrapped", [False, True])
def test_an_async_tool_runs(in_a_notebook, wrapped):
    ran = []

    async def note(text: str) -> str:
        """Save a note."""
        await asyncio.sleep(0)
        ran.append(text)
        return 1 / len(text)

    made = Tool("note", "", {"type": "object"}, functools.partial(note)) if wrapped else tool(note)
    replies = in_turn(message(call("note", "1", text="milk"), call("note", "2", text="")))
    agent = Agent(mocked(replies), "m", [made], approve=allow_all)

    async def cell():
        agent.run("Go.")

    asyncio.run(cell()) if in_a_notebook else agent.run("Go.")
    first, second = (block["content"] for block in results(agent))
    assert ran == ["milk", ""] and first == "0.25" and "ZeroDivisionError" in second


def test_pauses_do_not_use_up_the_tries_of_verify():
    checks = []
    agent, _ = scripted(
        wire={"faults": ["pause_turn", "pause_turn", None] * 4}, verify=lambda: checks.append(1) or "Red."
    )
    assert agent.run("Go.").stop == "unverified" and len(checks) == 4


def test_request_options_are_passed_through_and_checked():
    options = {"thinking": {"type": "disabled"}, "output_config": {"effort": "low"}}
    agent, trace = scripted(options=options)
    agent.run("Go.")
    assert options.items() <= kinds(trace, "request")[0]["settings"].items()
    for name, said in [("thinkng", "no request option"), ("messages", "itself")]:
        with pytest.raises(ValueError, match=said):
            scripted(options={name: 1})
