import copy
from typing import get_args, get_type_hints

import anthropic
import pytest
from anthropic.types import ContentBlockParam

from agentlab import connect, cost
from agentlab.trace import request_bodies
from agentlab.wire import message_rules, namesakes
from agentlab.wire.scripts import Use
from tests.helpers import call, scripted

HI = {"role": "user", "content": "Hi"}
CALLS = {"role": "assistant", "content": [call("a")]}
RESULT = {"type": "tool_result", "tool_use_id": "t1", "content": "x"}
TOOL = {"name": "a", "input_schema": {"type": "object"}}
MARK = {"type": "text", "text": "x", "cache_control": {"type": "ephemeral"}}
THINKING = {"type": "thinking", "thinking": "", "signature": "x"}
SYSTEM = {"role": "system", "content": "Be brief."}
NO_THINKING = {"thinking": {"type": "disabled"}}
CACHED = {"cache_control": {"type": "ephemeral"}}


def taking(**arguments):
    return {"tools": [{"name": "a", "input_schema": {"type": "object", "properties": arguments}}]}


def user(*content):
    return {"role": "user", "content": list(content)}


def send(link, **request):
    return link.client.messages.create(**{"model": link.model, "max_tokens": 500, "messages": [HI], **request})


@pytest.mark.parametrize(
    ("request_", "fragment"),
    [
        ({"messages": []}, "non-empty"),
        ({"messages": [HI, CALLS, HI]}, "ids were found without"),
        ({"messages": [user(RESULT)]}, "unexpected"),
        ({"messages": [HI, CALLS, user(RESULT, RESULT)]}, "single result"),
        ({"messages": [HI, CALLS, HI, user(RESULT)]}, "must come first"),
        ({"messages": [HI, CALLS, user(RESULT), CALLS, user(RESULT)]}, "must be unique"),
        ({"messages": [HI, CALLS, user({**RESULT, "content": "", "is_error": True})]}, "cannot be empty if"),
        ({"messages": [HI, CALLS, user({**RESULT, "content": 7})]}, "string or a list"),
        ({"messages": [HI, CALLS, user({**RESULT, "is_error": True, "status": "failed"})]}, "exclude"),
        ({"messages": [HI, CALLS, user({**RESULT, "content": [MARK]})]}, "cache_control"),
        ({"messages": [{"role": "user", "content": " "}]}, "non-whitespace"),
        ({"messages": [{"role": "system", "content": "x"}]}, "must follow a user"),
        ({"messages": [HI, CALLS, SYSTEM, user(RESULT)]}, "must follow a user"),
        ({"messages": [HI, CALLS, {"role": "tool", "content": "x"}]}, "user.*assistant"),
        ({"messages": [HI, CALLS, user(RESULT), {"role": "system", "content": [RESULT]}]}, "cannot have this role"),
        ({"messages": [user({"type": "txt", "text": "Hi"})]}, "no block of type 'txt'"),
        ({"messages": [HI, CALLS, user({**RESULT, "content": [{"type": "json"}]})]}, "cannot hold"),
        ({"system": [{"type": "image"}]}, "must be text"),
        (taking(loaves={"type": "int"}), "loaves.type: JSON schema is invalid"),
        (taking(loaves={"type": "array", "items": {"type": "str"}}), "items.type: JSON schema is invalid"),
        (taking(loaves={"type": "integer", "required": True}), "JSON schema is invalid"),
        (taking(loaves="integer"), "JSON schema is invalid"),
        (taking(**{"file name": {}}), "Property keys should match"),
        (taking(**{"x" * 65: {}}), "Property keys should match"),
        ({"model": "claude-sonnet-5-6", **NO_THINKING}, "not supported"),
        ({"model": "claude-opus-5-5", **NO_THINKING}, "not supported"),
        ({"model": "claude-fable-5-2", **NO_THINKING}, "not supported"),
        ({"output_config": {"effort": "max"}, **NO_THINKING}, "not supported"),
        ({"model": "claude-haiku-4-5", "thinking": {"type": "adaptive"}}, "not supported"),
        ({"thinking": {"type": "off"}}, "not supported"),
        ({"max_tokens": -1}, "0 or more"),
        ({"max_tokens": 0, "stream": True}, "cannot be 0"),
        ({"max_tokens": 0, "tools": [TOOL], "tool_choice": {"type": "any"}}, "cannot be 0"),
        ({"messages": [HI, {"role": "assistant", "content": "So"}]}, "prefill"),
        ({"messages": [HI, {"role": "assistant", "content": [THINKING]}, HI]}, "final block"),
        ({"messages": [user({"type": "text", "text": "x", "colour": 1})]}, "Extra inputs"),
        ({"messages": [user(*[MARK] * 4)], "cache_control": {"type": "ephemeral"}}, "maximum of 4"),
        ({"messages": [user(MARK)], "cache_control": {"type": "ephemeral", "ttl": "1h"}}, "1h marks"),
        ({"messages": [{"role": "user", "content": "x" * 5000}]}, "prompt is too long"),
        ({"system": [{"type": "text", "text": ""}]}, "non-empty"),
        ({"tools": [TOOL, TOOL]}, "must be unique"),
        ({"tools": [{**TOOL, "name": "a b"}]}, "should match pattern"),
        ({"tools": [{**TOOL, "input_schema": {"type": "object", "anyOf": []}}]}, "at the top level"),
        ({"tools": [{**TOOL, "input_examples": [3]}]}, "does not fit"),
        ({"model": "claude-sonnet-5-6", "tool_choice": {"type": "any"}}, "not supported for this model"),
        ({"thinking": {"type": "enabled", "budget_tokens": 1024}}, "not supported"),
        ({"extra_body": {"temperature": 1}}, "temperature"),
    ],
)
def test_the_stand_in_refuses_what_the_api_would_and_says_what_to_mend(request_, fragment):
    with pytest.raises(anthropic.BadRequestError, match=f"{fragment}.*To mend it"):
        send(connect(window=1000), **request_)


@pytest.mark.parametrize(
    ("change", "refused"),
    [
        (lambda body: body.update(system="New."), True),
        (lambda body: body["tools"].pop(), True),
        (lambda body: body["messages"][2]["content"][0].update(content="trimmed"), True),
        (lambda body: body["messages"][1]["content"][0].update(thinking="edited"), True),
        (lambda body: body["messages"][3]["content"].pop(0), True),
        (lambda body: body["messages"].__delitem__(slice(4)), True),
        (lambda body: body["tools"].reverse(), False),
        (lambda body: body["messages"][1]["content"].pop(0), False),
        (lambda body: body["messages"][5]["content"].pop(0), False),
        (lambda body: body["messages"][2]["content"][0].update(cache_control={"type": "ephemeral"}), False),
    ],
)
def test_thinking_is_bound_to_what_came_before(tools, change, refused):
    agent, trace = scripted(tools)
    agent.run("read a.txt")
    agent.run("list")
    body = copy.deepcopy(request_bodies(trace.records)[4]) | {"stream": False}
    change(body)
    if refused:
        with pytest.raises(anthropic.BadRequestError, match=r"different conversation|cannot be modified"):
            agent.client.messages.create(**body)
    else:
        assert agent.client.messages.create(**body).stop_reason == "end_turn"


def test_the_cache_is_a_prefix_match_with_a_minimum():
    link, mark = connect(), {"cache_control": {"type": "ephemeral"}}
    long = {"role": "user", "content": "word " * 600}
    assert send(link, **mark).usage.cache_creation_input_tokens == 0
    written = send(link, messages=[long], **mark).usage.cache_creation_input_tokens
    assert send(link, messages=[long, HI], **mark).usage.cache_read_input_tokens == written > 512
    assert send(link, messages=[long, HI]).usage.cache_read_input_tokens == 0
    assert send(link, messages=[HI, long], **mark).usage.cache_read_input_tokens == 0
    assert link.client.messages.count_tokens(model=link.model, messages=[long]).input_tokens == written


def test_off_script_it_says_so_and_offers_only_what_it_can_play(tools):
    text = scripted(tools[:1])[0].run("Write a sonnet.").text
    assert all(part in text for part in ("not a model", "read NAME", "AGENTLAB_SOURCE")) and "replace" not in text


@pytest.mark.parametrize(
    "request_",
    [
        {"messages": [HI, SYSTEM]},
        {"messages": [HI, SYSTEM, CALLS, user(RESULT), SYSTEM]},
        {"messages": [HI, CALLS, user({**RESULT, "content": [{"type": "tool_reference", "tool_name": "a"}]})]},
        {"output_config": {"effort": "high"}, **NO_THINKING},
        {"model": "claude-sonnet-5", **NO_THINKING},
        {"model": "claude-sonnet-5-5", "thinking": {"type": "between_tools"}},
        taking(**{"file.name-2": {"type": ["string", "null"]}}),
        {"tools": [{**TOOL, "input_schema": {"type": "object", "$schema": "http://json-schema.org/draft-07/schema#"}}]},
    ],
)
def test_the_stand_in_accepts_what_the_api_would(request_):
    assert send(connect(), **request_).stop_reason == "end_turn"


def test_every_kind_of_block_in_the_sdk_is_known():
    for block in get_args(ContentBlockParam):
        kind = get_args(get_type_hints(block)["type"])[0]
        assert kind in message_rules.FIELDS or kind in message_rules.OTHER_KINDS


def test_a_system_message_is_neither_a_prompt_nor_an_answer():
    messages = [{"role": "user", "content": "read a.txt"}, SYSTEM]
    tools = [{**TOOL, "name": "read_file"}]
    assert send(connect(), messages=messages, tools=tools).content[-1].input == {"path": "a.txt"}
    messages += [CALLS, user(RESULT), SYSTEM]
    assert send(connect(), messages=messages, tools=tools).content[-1].text == "a.txt says:\nx"


def test_a_prompt_that_shares_a_message_with_results_is_a_prompt():
    after_interrupt = user({**RESULT, "is_error": True}, {"type": "text", "text": "read b.txt"})
    reply = send(connect(), messages=[HI, CALLS, after_interrupt], tools=[{**TOOL, "name": "read_file"}])
    assert reply.content[-1].input == {"path": "b.txt"}


def test_no_tokens_gives_no_reply_but_fills_the_cache():
    link = connect()
    request = {"system": "word " * 600, **CACHED}
    warming = send(link, max_tokens=0, **request)
    assert (warming.content, warming.stop_reason, warming.usage.output_tokens) == ([], "max_tokens", 0)
    assert send(link, **request).usage.cache_read_input_tokens == warming.usage.cache_creation_input_tokens > 0


@pytest.mark.parametrize(("model", "minimum"), [("claude-haiku-5-5", 512), ("claude-haiku-4-5", 4096)])
def test_the_caches_minimum_depends_on_the_model(model, minimum):
    def written(tokens):
        usage = send(connect(), model=model, system="xxxxx" * (tokens // 2), **CACHED).usage
        return usage.cache_creation_input_tokens

    assert written(minimum - 50) == 0 and written(minimum) >= minimum


def test_a_token_is_two_and_a_half_characters_and_tools_bring_one_hidden_prompt():
    def billed(*names):
        return send(connect(), tools=[{**TOOL, "name": name} for name in names]).usage.input_tokens

    assert cost.estimate("x" * 1000) == 400 and cost.hidden_prompt([]) == 0
    one_tool = billed("a", "b") - billed("a")
    assert billed("a") - billed() - one_tool == cost.hidden_prompt([TOOL]) == 450


# What other agents send


def in_thread(link, previous, *messages, **request):
    thread = {"type": "create"}
    if previous:
        thread = {"type": "continue", "previous_message_id": previous}
    return send(link, messages=list(messages), extra_body={"thread": thread}, **request)


def thread_error(link, previous, **request):
    with pytest.raises(anthropic.APIStatusError) as caught:
        in_thread(link, previous, HI, **request)
    return caught.value.status_code, caught.value.body["error"]["details"]["error_code"]


def test_a_thread_is_played_checked_and_billed_as_its_whole_history():
    link = connect("scripted")
    tools = [{**TOOL, "name": "read_file"}]
    ask = {"role": "user", "content": "read a.txt"}
    first = in_thread(link, None, ask, tools=tools)
    with pytest.raises(anthropic.BadRequestError, match="ids were found without"):
        in_thread(link, first.id, HI)
    answer = user({**RESULT, "tool_use_id": first.content[-1].id, "content": "rye 4"})
    second = in_thread(link, first.id, answer)
    whole = send(link, messages=[ask, {"role": "assistant", "content": first.content}, answer], tools=tools)
    assert "rye 4" in second.content[-1].text and second.usage == whole.usage and second.id != first.id


def test_a_thread_that_cannot_be_continued_gives_the_code_that_the_sdk_goes_by():
    link = connect("scripted")
    first = in_thread(link, None, HI, system="Bake.", tools=[TOOL])
    assert thread_error(link, "msg_unknown") == (404, "thread_not_found")
    assert thread_error(link, first.id, system="Brew.") == (400, "thread_fingerprint_mismatch")
    assert thread_error(link, first.id, tools=[{**TOOL, "name": "b"}]) == (400, "thread_fingerprint_mismatch")
    in_thread(link, first.id, HI, system=[{**MARK, "text": "Bake."}], tools=[{**TOOL, **CACHED}])
    assert thread_error(link, first.id) == (400, "thread_already_continued")


def test_a_threads_old_cache_marks_do_not_count_against_the_limit_of_four():
    link = connect("scripted")
    reply = in_thread(link, None, user(MARK), system="Bake. " * 500)
    for _ in range(5):
        written = cost.input_tokens(reply.usage.to_dict())
        reply = in_thread(link, reply.id, user(MARK))
        assert reply.usage.cache_read_input_tokens == written


@pytest.mark.parametrize("note", [SYSTEM, {"role": "system", "content": [], "output_config": {"effort": "low"}}])
def test_a_system_message_may_follow_a_user_message_and_is_no_prompt(note):
    link = connect("scripted")
    tools = [{**TOOL, "name": "read_file"}]
    messages = [{"role": "user", "content": "read a.txt"}, note]
    first = send(link, messages=messages, tools=tools)
    answer = user({**RESULT, "tool_use_id": first.content[-1].id, "content": "rye 4"})
    messages += [{"role": "assistant", "content": first.content}, answer, note]
    assert "rye 4" in send(link, messages=messages, tools=tools).content[-1].text


@pytest.mark.parametrize("name", ["temperature", "top_p", "top_k"])
def test_sampling_is_accepted_only_under_an_old_version_of_the_api(name):
    link = connect("scripted")
    assert send(link, extra_body={name: 1}, extra_headers={"anthropic-version": "2023-06-01"}).stop_reason == "end_turn"
    with pytest.raises(anthropic.BadRequestError, match=f"{name}: is no longer supported"):
        send(link, extra_body={name: 1})


def needing(*names, **schemas):
    properties = {**{name: {"type": "string"} for name in names}, **schemas}
    return {"type": "object", "properties": properties, "required": list(properties)}


@pytest.mark.parametrize(
    ("prompt", "name", "schema", "arguments"),
    [
        ("read a.txt", "Read", needing("file_path"), {"file_path": "a.txt"}),
        ("read a.txt", "read", needing("path", "limit"), {"path": "a.txt", "limit": None}),
        ('list "my docs"', "bash", needing("command"), {"command": "ls 'my docs'"}),
        (
            "replace 4 with 5 in a.txt",
            "edit",
            needing("filePath", "oldString", "newString"),
            {"filePath": "a.txt", "oldString": "4", "newString": "5"},
        ),
        (
            "replace 4 with 5 in a.txt",
            "edit",
            needing("path", edits={"type": "array", "items": needing("oldText", "newText")}),
            {"path": "a.txt", "edits": [{"oldText": "4", "newText": "5"}]},
        ),
        ("delegate list", "task", needing("prompt", kind={"enum": ["x", "y"]}), {"prompt": "list", "kind": "x"}),
    ],
)
def test_a_command_calls_another_agents_tool_in_that_tools_own_terms(prompt, name, schema, arguments):
    tools = [TOOL, {"name": name, "input_schema": schema}]
    used = send(connect("scripted"), messages=[{"role": "user", "content": prompt}], tools=tools).content[-1]
    assert (used.name, used.input) == (name, arguments)


def test_our_own_tool_is_preferred_to_a_namesake_and_only_playable_commands_are_suggested():
    use = Use("read_file", {"path": "a.txt"})
    read = {"name": "read", "input_schema": needing("filePath")}
    assert namesakes.translated(use, [read, {**TOOL, "name": "read_file"}]) == use
    suggested = send(connect("scripted"), tools=[read]).content[-1].text
    assert "read NAME" in suggested and "replace A" not in suggested
