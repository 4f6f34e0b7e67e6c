"""The checks for the stages that speak the protocol. Each judges what was sent and what was run, and nothing else."""

from functools import partial
from typing import Any

from agentlab.course import scenarios
from agentlab.course.building.bench import Bench, as_json
from agentlab.course.exercise import Function, Wrong, require
from agentlab.given import Tool, as_message, calls_in, strings, user
from agentlab.messages import Json, blocks, text_of
from agentlab.wire.scripts import Use, use

SHELVES = {"rye": 7, "buns": 24, "focaccia": 0}
NOT_SOLD = "We do not sell that."


class Shop:
    """Two tools, and a note of each time that one has run."""

    def __init__(self) -> None:
        self.ran: list[str] = []
        self.tools = [
            Tool("count_stock", "Count an item.", strings(item="The item."), self.count_stock),
            Tool("check_oven", "Look at the bread.", strings(), self.check_oven),
        ]

    def count_stock(self, item: str) -> int:
        self.ran.append(item)
        if item not in SHELVES:
            raise LookupError(NOT_SOLD)
        return SHELVES[item]

    def check_oven(self) -> str:
        self.ran.append("oven")
        return "Still pale."


def said_in(messages: list[Any]) -> list[tuple[str, str]]:
    return [(message["role"], text_of(message["content"])) for message in as_json(messages)]


def check_say(say: Function, bench: Bench) -> None:
    messages: list[Any] = []
    expected = []
    bench.scene()
    for question, answer in scenarios.CHAT:
        bench.next_turn(answer=answer)
        got = say(bench.client, bench.model, messages, question)
        expected.append(("user", question))
        require(bench.requests, "No request was sent. Call client.messages.create, on the client that you are given.")
        sent = said_in(bench.requests[-1]["messages"])
        require(sent == expected, f"This request should hold the whole chat so far, {expected}, but it holds {sent}.")
        require(got == answer, f"It should return the reply's text, {answer!r}, but it returned {got!r}.")
        expected.append(("assistant", answer))
        kept = said_in(messages)
        require(kept == expected, f"Afterwards `messages` itself should hold {expected}, but it holds {kept}.")
    require(len(bench.requests) == 2, f"Two turns should take two requests, but these took {len(bench.requests)}.")
    check_model(bench)

    bench.next_turn(faults=["empty"])
    say(bench.client, bench.model, messages, "Say nothing.")
    bench.must_be_valid(messages)


def check_model(bench: Bench) -> None:
    for request in bench.requests:
        require(request["model"] == bench.model, f"It was given the model {bench.model}, and asked {request['model']}.")


def check_run_call(run_call: Function, bench: Bench) -> None:
    def result_of(name: str, **arguments: Any) -> Json:
        """One round by hand, as in the lesson, with the learner's function as its step 3."""
        bench.scene([use(name, **arguments)])
        specs = [{"name": name, "input_schema": {"type": "object"}}]
        ask = partial(bench.client.messages.create, model=bench.model, max_tokens=2000, tools=specs)
        messages: list[Any] = [user(f"Please call {name}.")]
        reply = ask(messages=messages)
        result = run_call(calls_in(reply)[0], shop.tools)
        is_result = isinstance(result, dict) and result.get("type") == "tool_result"
        require(is_result, f'It should return one block of type "tool_result", but it returned {result!r}.')
        ask(messages=[*messages, as_message(reply), user([result])])
        return dict(result)

    shop = Shop()
    for name, arguments, expected in [
        ("count_stock", {"item": "rye"}, "7"),
        ("check_oven", {}, "Still pale."),
        ("count_stock", {"item": "focaccia"}, "0"),
    ]:
        result = result_of(name, **arguments)
        told = text_of(result.get("content"))
        require(told == expected, f"{name} gave {expected}, but the model was told {told!r}.")
        require(not result.get("is_error"), "That call worked, but its result is marked as an error.")
    require(shop.ran == ["rye", "oven", "focaccia"], f"Each call should run once, but what ran was {shop.ran}.")

    for what, name, arguments in [
        ("a tool that raises", "count_stock", {"item": "cake"}),
        ("a tool that does not exist", "bake_cake", {}),
        ("an argument that does not exist", "count_stock", {"thing": "rye"}),
    ]:
        try:
            result = result_of(name, **arguments)
        except (LookupError, TypeError, StopIteration) as error:
            raise Wrong(f"Given {what}, it raised {error!r}. That must become a result for the model.") from None
        require(result.get("is_error") is True, f'Given {what}, the result needs "is_error": True.')
        if arguments == {"item": "cake"}:
            told = text_of(result.get("content"))
            require(NOT_SOLD in told, f"The model should be told the error's message, {NOT_SOLD!r}, not {told!r}.")


def check_loop(loop: Function, bench: Bench) -> None:
    for moves in scenarios.JOBS:
        check_job(loop, bench, moves)
    for fault in scenarios.CUT_OFFS:
        check_cut_off(loop, bench, fault)


def check_job(loop: Function, bench: Bench, moves: list[list[Use]]) -> None:
    should_run = []
    for move in moves:
        should_run += [call.input.get("item", "oven") for call in move]
    shop = Shop()
    messages: list[Any] = [user("What have we got?")]
    bench.scene(*moves, answer="That is all.")
    got = loop(bench.client, bench.model, shop.tools, messages, system="Be brief.")

    requests = bench.requests
    require(requests, "No request was sent. Call client.messages.create, on the client that you are given.")
    for request in requests:
        specs = [tool.spec() for tool in shop.tools]
        require(request.get("tools") == specs, "Every request must offer all the tools, each as its spec().")
        require(text_of(request.get("system")) == "Be brief.", "Every request must pass `system` on.")
    check_model(bench)
    require(shop.ran == should_run, f"The calls were for {should_run}, but what ran was {shop.ran}.")
    needed = len(moves) + 1
    require(len(requests) == needed, f"This job needs {needed} requests, but the loop sent {len(requests)}.")
    require(got == "That is all.", f"It should return the last reply's text, 'That is all.', not {got!r}.")
    told = results_in(requests[-1]["messages"])
    for item, result in zip(should_run, told, strict=True):
        expected = {"oven": "Still pale.", "cake": NOT_SOLD}.get(item) or str(SHELVES[item])
        require(expected in result, f"For {item}, the model should be told {expected!r}, not {result!r}.")
    whole = [*said_in(requests[-1]["messages"]), ("assistant", "That is all.")]
    require(said_in(messages) == whole, "Afterwards `messages` itself should hold everything, the last reply too.")
    bench.must_be_valid(messages)


def results_in(messages: list[Json]) -> list[str]:
    results = []
    for message in messages:
        for block in blocks(message["content"]):
            if block["type"] == "tool_result":
                results.append(text_of(block.get("content")))
    return results


def check_cut_off(loop: Function, bench: Bench, fault: str) -> None:
    shop = Shop()
    messages: list[Any] = [user("Is the bread done?")]
    bench.scene([use("check_oven")], faults=[fault])
    got = loop(bench.client, bench.model, shop.tools, messages)
    require(not bench.requests[0].get("system"), "With no `system` given, it should not send one of its own.")
    require(not shop.ran, f"That reply ended with {fault}, so its call may be half written. It must not be run.")
    require(isinstance(got, str) and got.strip(), f"After {fault}, return a sentence that says so, not {got!r}.")
    bench.must_be_valid(messages)


def check_limited_loop(limited_loop: Function, bench: Bench) -> None:
    look = [use("check_oven")]
    for steps in (3, 1, 8):
        shop = Shop()
        messages: list[Any] = [user("Tell me when the bread is done.")]
        bench.scene(*[look] * scenarios.ENDLESS)
        got = limited_loop(bench.client, bench.model, shop.tools, messages, steps=steps)
        sent = len(bench.requests)
        require(sent == steps, f"With steps={steps} and a job that never ends, it should send {steps}, not {sent}.")
        require(got is None, f"When it gives up it should return None, so that nobody takes {got!r} for an answer.")
        bench.must_be_valid(messages)

    bench.scene(look, look, answer="Just in time.")
    got = limited_loop(bench.client, bench.model, Shop().tools, [user("Is it done?")], steps=3)
    require(got == "Just in time.", f"An answer in the last request that is allowed still counts, but it gave {got!r}.")
    check_loop(partial(limited_loop, steps=10), bench)
