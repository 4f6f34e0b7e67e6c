"""The views, on traffic in the shapes that other agents send. All its words are our own."""

import copy
import tracemalloc

import pytest

from agentlab import Trace, connect, cost
from agentlab.messages import blocks
from agentlab.views import draw, histories, inspector
from agentlab.views.cards import Step
from agentlab.views.shares import Shares, shares
from agentlab.views.story import Story
from tests.helpers import call, message
from tests.test_views import HOSTILE, tags

MARK = {"cache_control": {"type": "ephemeral"}}
SYSTEM = "You run a bakery.\n" + "Mind the oven. " * 200


def tool(name, description="Does a thing."):
    return {"name": name, "description": description, "input_schema": {"type": "object"}}


MAIN = {"model": "claude-sonnet-5-5", "system": SYSTEM, "tools": [tool("read"), tool("task", "Hands over. " * 50)]}
HELPER = {**MAIN, "tools": [tool("read")]}
TITLE = {"model": "claude-haiku-5-5", "system": "Name this chat."}


def user(text):
    return {"role": "user", "content": text}


def result(text, id="t1"):
    return user([{"type": "tool_result", "tool_use_id": id, "content": text}])


def plain(messages):
    return messages


def marked(messages, last=2):
    """The last messages become lists, and get cache marks that they lose again in the next request."""
    messages = [*messages[:-last], *copy.deepcopy(messages[-last:])]
    for sent in messages[-last:]:
        sent["content"] = blocks(sent["content"])
        sent["content"][-1].update(MARK)
    return messages


def reminded(messages):
    return [*messages, user("Keep it short.")]


class Chat:
    """One conversation of some agent, written straight into a trace."""

    def __init__(self, trace, settings=MAIN, shape=plain):
        self.trace = trace
        self.settings = settings
        self.shape = shape
        self.messages = []

    def ask(self, said, *reply, **usage):
        self.messages.append(user(said) if isinstance(said, str) else said)
        body = {**self.settings, "messages": self.shape(list(self.messages))}
        n = self.trace.add_request(body, source="scripted", label="scripted stand-in")
        answer = message(*reply, tokens=2000)
        answer["usage"].update(usage)
        self.trace.add({"kind": "response", "n": n, "status": 200, "message": answer, "error": "", "dollars": 0})
        self.messages.append({"role": "assistant", "content": answer["content"]})


def told(cards):
    return [(card.depth, card.index, card.text or [step.result for step in card.steps]) for card in cards]


def job(trace, shape=plain):
    chat = Chat(trace, shape=shape)
    chat.ask("Prices?", call("read"))
    chat.ask(result("rye 4\n" * 50), call("task", "t2"))
    chat.ask(result("fine", "t2"), "Rye is 4.")
    chat.ask("Thanks", "Welcome")
    return trace


JOB = [
    (0, 0, "Prices?"),
    (0, 1, ["rye 4\n" * 50]),
    (0, 3, ["fine"]),
    (0, 5, "Rye is 4."),
    (0, 6, "Thanks"),
    (0, 7, "Welcome"),
]


# One conversation, however it is written


@pytest.mark.parametrize("last", [1, 2])
def test_moving_marks_and_changing_shapes_change_no_card_bar_or_share(last):
    simple = Story(job(Trace()).records)
    story = Story(job(Trace(), lambda messages: marked(messages, last)).records)
    assert told(story.cards) == told(simple.cards) == JOB
    assert story.bars == simple.bars and story.shares() == simple.shares()
    assert all(bar.parts[1] for bar in story.bars[1:])


def test_a_reminder_that_is_taken_back_draws_no_reply_twice():
    story = Story(job(Trace(), reminded).records)
    replies = [card for card in story.cards if card.role == "assistant"]
    assert [text for _, _, text in told(replies)] == [["rye 4\n" * 50], ["fine"], "Rye is 4.", "Welcome"]


def test_a_system_message_gets_a_card_only_if_it_has_words():
    chat = Chat(Trace())
    chat.messages.append(user("Hi"))
    chat.ask({"role": "system", "content": [], "output_config": {"effort": "low"}}, "Hello")
    chat.messages.append(user("Again"))
    chat.ask({"role": "system", "content": "Be brief."}, "Yes")
    assert [card.role for card in Story(chat.trace.records).cards] == [
        *("user", "assistant"),
        *("user", "system", "assistant"),
    ]


def test_a_thread_is_drawn_as_if_the_client_had_sent_it_all():
    stories = []
    for threaded in [False, True]:
        link = connect("scripted")
        history = []
        reply = None
        for prompt in ["Hello", "Again", "Again", "Bye"]:  # the same new message twice is not a request sent twice
            history.append(user(prompt))
            request = {**MAIN, "messages": list(history)}
            if threaded and reply:
                thread = {"type": "continue", "previous_message_id": reply.id}
                request = {"model": MAIN["model"], "messages": history[-1:], "extra_body": {"thread": thread}}
            elif threaded:
                request["extra_body"] = {"thread": {"type": "create"}}
            reply = link.client.messages.create(max_tokens=999, **request)
            history.append({"role": "assistant", "content": reply.to_dict()["content"]})
        stories.append(Story(link.trace.records))
    whole, threaded = stories
    assert [card.index for card in threaded.cards] == list(range(8))
    assert threaded.cards == whole.cards and threaded.bars == whole.bars and threaded.shares() == whole.shares()
    assert threaded.bars[-1].parts[1] > 10 * threaded.bars[-1].parts[2]


# Shares


def test_shares_name_each_tool_and_the_results_that_fill_the_history():
    trace = job(Trace())
    Chat(trace, TITLE).ask("Prices?", "Rye")
    found = shares(trace)
    assert found == Story(trace.records).shares()
    assert found.system == cost.estimate(SYSTEM) and found.hidden == cost.HIDDEN_PROMPT
    assert list(found.each_tool.items()) == [("task", 266), ("read", 32)]  # 665 and 78 characters of JSON
    assert list(found.results.items()) == [("read", 162), ("task", 24)]
    assert found.summary() == "system prompt 54% · 2 tools 13% · added by the API 20% · history 12%"
    assert shares(Trace()) == Shares() and Shares().summary() == ""


def test_a_deferred_tool_takes_no_share():
    chat = Chat(Trace(), {**MAIN, "tools": [tool("read"), {**tool("rare"), "defer_loading": True}]})
    chat.ask("Hi", "Hello")
    assert list(shares(chat.trace).each_tool) == ["read"]


def test_every_view_shows_the_system_prompt_and_the_tools_folded_and_as_text(tmp_path):
    chat = Chat(Trace(), {**MAIN, "system": f"Bake. {HOSTILE}", "tools": [tool(HOSTILE, f"Slices. {HOSTILE}")]})
    chat.ask("Go", call(HOSTILE))
    chat.ask(result("rye"), "Done")
    story = Story(chat.trace.records)
    inspector.export(chat.trace.records, tmp_path / "run.html")
    exported = (tmp_path / "run.html").read_text(encoding="utf-8")
    for page in [draw.picture(story).html, draw.live_html(story), exported]:
        unfolded, folded = page.split("HISTORY")[0].split("<details>", 1)
        assert all(words in folded and words not in unfolded for words in ["Bake.", "Slices.", "results of"])
        assert not {"img", "onerror", "open"} & tags(page) and "\x1b" not in page and "$x$" not in page
    text = repr(draw.picture(story))
    assert story.shares().summary() in text and "results in the history: <img" in text and "\x1b" not in text


@pytest.mark.parametrize("settings", [{"system": 7}, {"tools": "read"}, {"tools": [7, {}]}, {"thread": "x"}])
def test_settings_of_the_wrong_type_are_still_drawn(settings):
    chat = Chat(Trace(), settings)
    chat.ask("Hi", "Hello")
    assert "assistant: Hello" in repr(draw.picture(Story(chat.trace.records)))


# Side requests and sub-agents


@pytest.mark.parametrize("when", [0, 1, 2])
def test_a_request_for_a_title_is_kept_apart_whenever_it_comes(when):
    trace = Trace()
    main = Chat(trace, shape=marked)
    steps = [lambda: main.ask("Prices?", call("read")), lambda: main.ask(result("rye 4"), "Rye is 4.")]
    steps.insert(when, lambda: Chat(trace, TITLE).ask("Prices?", "About rye"))
    for step in steps:
        step()
    story = Story(trace.records)
    assert told(story.cards) == [(0, 0, "Prices?"), (0, 1, ["rye 4"]), (0, 3, "Rye is 4.")]
    assert told(story.side_cards) == [(0, 0, "Prices?"), (0, 1, "About rye")]
    assert [bar.number for bar in story.bars if bar.side] == [when + 1]
    picture = draw.picture(story)
    for view in [picture.html, picture.text, draw.live_html(story)]:
        assert view.index("Rye is 4.") < view.index("Side requests") < view.index("About rye")


def test_a_side_request_may_borrow_the_whole_history():
    main = Chat(Trace())
    main.ask("Hi", "Hello", cache_creation_input_tokens=900)
    side = Chat(main.trace, TITLE)
    side.messages = list(main.messages)
    side.ask("Sum up", "A greeting")
    main.ask("Bye", "Bye now", cache_read_input_tokens=900)
    story = Story(main.trace.records)
    assert [card.text for card in story.cards] == ["Hi", "Hello", "Bye", "Bye now"]
    assert told(story.side_cards) == [(0, 2, "Sum up"), (0, 3, "A greeting")]


def test_separate_experiments_are_neither_side_requests_nor_sub_agents():
    trace = Trace()
    Chat(trace, {"model": MAIN["model"]}).ask("prices.txt", "I have no tools.")
    Chat(trace).ask("prices.txt", call("read", path="prices.txt"))  # and nobody answers it
    Chat(trace, HELPER).ask("prices.txt", "Hm")
    Chat(trace, HELPER).ask("Now read prices.txt", "Hm")
    story = Story(trace.records)
    assert [card.depth for card in story.cards] == [0] * 8 and not story.side_cards and not story.delegated


@pytest.mark.parametrize("settings", [MAIN, HELPER])
def test_sub_agents_that_work_at_once_keep_their_own_results(settings):
    trace = Trace()
    main, first, second = Chat(trace, shape=marked), Chat(trace, settings, marked), Chat(trace, settings, marked)
    main.ask("Go", call("task", prompt="Rye?"), call("task", "t2", prompt="Buns?"))
    first.ask("Rye?", call("read"))  # every conversation uses the id t1
    second.ask("Buns?", call("read"))
    first.ask(result("rye 4"), "4")
    second.ask(result("bun 3"), "3")
    main.ask(user(result("4")["content"] + result("3", "t2")["content"]), "7")
    story = Story(trace.records)
    assert told(story.cards) == [
        *[(0, 0, "Go"), (0, 1, ["4", "3"])],
        *[(1, 0, "Rye?"), (1, 1, ["rye 4"]), (1, 0, "Buns?"), (1, 1, ["bun 3"]), (1, 3, "4"), (1, 3, "3")],
        (0, 3, "7"),
    ]
    assert story.delegated == 4 * 2005 and story.kept_out == sum(sum(bar.parts[1:3]) for bar in story.bars[3:5])
    assert list(story.shares().results) == ["task"]


def test_a_sub_agent_whose_task_was_reworded_is_known_once_its_parent_carries_on():
    main = Chat(Trace())
    main.ask("Go", call("task", prompt="Rye?"))
    Chat(main.trace, HELPER).ask("Find what rye costs.", "4")
    main.ask(result("4"), "It is 4.")
    story = Story(main.trace.records)
    assert [card.depth for card in story.cards] == [0, 0, 1, 1, 0]
    assert [bar.depth for bar in story.bars] == [0, 1, 0] and story.delegated == 2005


# The cache


def losses(second):
    """Three requests to the stand-in, which keeps a cache. From the second on, they have these changes."""
    link = connect("scripted")
    opening = [user("Hi"), {"role": "assistant", "content": "Hello"}, user("Prices?")]
    link.client.messages.create(max_tokens=999, messages=opening, **MAIN, **MARK)
    request = {**MAIN, **MARK, "messages": opening, **second}
    for prompt in ["More", "Yet more"]:
        request["messages"] = [*request["messages"], {"role": "assistant", "content": "Rye"}, user(prompt)]
        link.client.messages.create(max_tokens=999, **request)
    return Story(link.trace.records)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"model": "claude-opus-5-5"}, "the model, from claude-sonnet-5-5 to claude-opus-5-5"),
        ({"system": SYSTEM + "It is noon."}, "the system prompt, at line 2"),
        ({"tools": [tool("read", "Reads."), MAIN["tools"][1]]}, "the tool read"),
        ({"tools": [*MAIN["tools"], tool("bash")]}, "the tool bash was added"),
        ({"tools": MAIN["tools"][:1]}, "the tool task was removed"),
        ({"tools": MAIN["tools"][::-1]}, "the order of the tools"),
        ({"tool_choice": {"type": "none"}}, "the setting tool_choice"),
        ({"messages": [user("Hi"), {"role": "assistant", "content": "Hey"}, user("Prices?")]}, "messages[1]"),
    ],
)
def test_the_request_that_lost_the_cache_is_named_with_what_changed(change, words):
    story = losses(change)
    assert list(story.cache_losses) == [2] and story.cache_losses[2].endswith(f"What changed: {words}.")
    assert [bar.lost_cache for bar in story.bars] == [False, True, False]
    assert words in draw.picture(story).html and words in draw.picture(story).text


def test_a_cache_that_holds_is_not_reported_and_one_that_lapses_is_not_blamed_on_a_change():
    kept = losses({"system": [{"type": "text", "text": SYSTEM, **MARK}]})
    assert kept.cached and not kept.cache_losses
    chat = Chat(Trace())
    chat.ask("One", "1", cache_creation_input_tokens=900)
    chat.ask("Two", "2", cache_read_input_tokens=880)
    chat.ask("Three", "3", cache_creation_input_tokens=950)
    found = Story(chat.trace.records).cache_losses
    assert list(found) == [3] and "it read 0 of the 880 tokens" in found[3] and "Nothing in it had changed" in found[3]


# Edits


@pytest.mark.parametrize(
    ("arguments", "diff", "shown"),
    [
        ({"oldString": "a", "newString": "b", "replaceAll": True}, "-a\n+b", "replaceAll=true"),
        ({"oldText": "a", "newText": ""}, "-a", ""),
        ({"old_string": "a\nb", "new_string": "c"}, "-a\n-b\n+c", ""),
        ({"edits": [{"oldText": "a", "newText": "b"}, {"oldText": "c", "newText": "d"}]}, "-a\n+b\n@@\n-c\n+d", ""),
        ({"edits": [{"old_string": "a", "new_string": "b", "all": True}]}, "-a\n+b", 'edits=[{"all": true}]'),
        ({"edits": [{"oldText": "a"}, 7]}, "", 'edits=[{"oldText": "a"}, 7]'),
        ({"oldString": "a", "newString": None}, "", 'oldString="a", newString=null'),
    ],
)
def test_an_edit_has_a_diff_whatever_its_arguments_are_called(arguments, diff, shown):
    step = Step("edit", arguments)
    assert (step.diff, step.arguments) == (diff, shown)


# A long run


def long_run(requests):
    chat = Chat(Trace(), shape=marked)
    chat.ask("Go", call("read", "t0"))
    for step in range(requests - 1):
        chat.ask(result(f"line {step}", f"t{step}"), call("read", f"t{step + 1}"))
    return chat.trace


def test_a_long_run_reads_each_message_a_few_times_and_draws_no_more(monkeypatch):
    short, long = long_run(100), long_run(2000)
    small = Story(short.records)
    read = []
    monkeypatch.setattr(
        histories, "plain_message", lambda sent, real=histories.plain_message: read.append(1) or real(sent)
    )
    tracemalloc.start()
    story = Story(long.records)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(story.cards) == 2001 and len(read) <= 4 * 2000
    assert peak < 15_000_000  # one list of messages kept for each request would alone take 32 MB
    for view in [draw.live_html, lambda story: draw.picture(story).html]:
        assert len(view(story)) < 1.1 * len(view(small))
