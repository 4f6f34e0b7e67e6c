import asyncio
import gzip
import json
from html.parser import HTMLParser

import anthropic
import httpx2
import pytest
import yaml
from rich.console import Console

from agentlab import Agent, Limits, Tool, Trace, allow_all, connect, file_tools, lesson, read_only
from agentlab.agent.approval import ALL
from agentlab.course import stages
from agentlab.trace import request_bodies
from agentlab.views import draw, inspector
from agentlab.views.chatbox import ChatBox
from agentlab.views.panel import Panel, answer_in
from agentlab.views.story import Story
from agentlab.views.terminal import Terminal
from agentlab.wire import sse
from tests.conftest import SHARED, need
from tests.helpers import EDIT, kinds, scripted, server, valid

HOSTILE = '<img src=x onerror="alert(1)"></div> $x$ \x1b[2J [red]hi[/red] \u202e'


def tags(html):
    found = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.update([tag, *dict(attributes)])
    parser.feed(html)
    return found


def test_a_hand_written_loop_shows_as_paired_cards_and_growing_bars(folder):
    link, messages = connect(), []
    for prompt in ["read missing", EDIT]:
        messages.append(stages.user(prompt))
        stages.loop(link.client, link.model, stages.simple_tools(folder), messages)
    story = Story(link.trace.records)
    assert [card.index for card in story.cards] == [0, 1, 3, 4, 5, 7]
    assert [(s.name, s.failed, s.diff) for card in story.cards for s in card.steps] == [
        ("read_file", True, ""),
        ("edit_file", False, "-one\n+1"),
    ]
    resent = [bar.parts[1] for bar in story.bars]
    assert resent[0] == 0 and resent == sorted(set(resent))
    assert sum(story.totals) == sum(sum(r["message"]["usage"].values()) for r in kinds(link.trace, "response"))


def test_a_chat_box_counts_rightly_after_another_cell_has_run(tools):
    agent, trace = scripted(tools)
    chat = ChatBox(Panel(trace), agent.run, [], "scripted")
    for prompt in ["list", "read a.txt"]:
        Agent(agent.client, agent.model, tools).run(prompt)
        asyncio.run(chat.turn(prompt))
        assert chat.panel.story.bars and all(bar.parts[0] > 300 for bar in chat.panel.story.bars)
    asyncio.run(chat.turn("list"))
    assert [card.text for card in chat.panel.story.cards if card.role == "user"] == ["list", "read a.txt", "list"]


def test_a_chat_and_the_cells_around_it_keep_their_records_apart(tools):
    agent, trace = scripted(tools)
    chat = ChatBox(Panel(trace), agent.run, [], "scripted")
    cell = Panel(trace)
    with cell.following():
        for prompt in ["read a.txt", "list"]:
            Agent(agent.client, agent.model, tools, approve=read_only).run(EDIT)
            asyncio.run(chat.turn(prompt))
    bodies = request_bodies(trace.records)
    assert len(bodies) == 8
    assert request_bodies(cell.records) == {n: bodies[n] for n in [1, 2, 5, 6]}
    assert request_bodies(chat.panel.records) == {n: bodies[n] for n in [3, 4, 7, 8]}


def test_only_a_result_that_went_is_labelled_sent_back(tools):
    agent, trace = scripted(tools, limits=Limits(steps=1))
    agent.run("read a.txt")
    drawn = draw.picture(Story(trace.records)).html
    assert "not sent to the model" in drawn and "sent back" not in drawn
    agent.run("Hello")
    assert "sent back in messages[2]" in draw.picture(Story(trace.records)).html

    link = connect(max_requests=1)
    assert Agent(link.client, link.model, tools).run("read a.txt").stop == "cap"
    drawn = draw.picture(Story(link.trace.records)).html
    assert "not sent to the model" in drawn and "sent back" not in drawn


def test_a_refusals_reason_is_drawn_once(tools):
    agent, trace = scripted(tools, approve=lambda _: "Ask me on Tuesday")
    agent.run(EDIT)
    story = Story(trace.records)
    story.cards.pop()  # the stand-in's last reply may quote the reason
    assert draw.picture(story).html.count("Ask me on Tuesday") == 1


def test_no_reason_turns_deny_into_a_permission():
    assert answer_in({"choice": "all", "reason": ""}) == ALL
    assert answer_in({"choice": "deny", "reason": ALL}) not in (ALL, True)
    assert answer_in({"choice": "deny", "reason": " "}) is False


def test_an_answer_to_one_question_cannot_settle_the_next(tools, folder):
    agent, trace = scripted(tools)
    panel = Panel(trace)
    agent.approve = panel.ask

    async def answer_late():
        run = asyncio.create_task(panel.run(lambda: [agent.run(EDIT), agent.run(EDIT)]))
        for number in [1, 2]:
            while panel.controls.question.get("number") != number:
                assert not run.done()
                await asyncio.sleep(0.01)
            panel._hear({"event": "answer", "number": number - 1, "choice": "approve", "reason": ""})
            panel._hear({"event": "answer", "number": number, "choice": "deny", "reason": ""})
        await run

    asyncio.run(answer_late())
    assert [record["approved"] for record in kinds(trace, "decision")] == [False, False]
    assert (folder / "a.txt").read_bytes() == b"one\ntwo\n"


def test_a_question_is_typed_if_no_buttons_appear(tools, monkeypatch):
    monkeypatch.setattr("agentlab.views.panel.SECONDS_TO_APPEAR", 0)
    monkeypatch.setattr("builtins.input", lambda _: "Typed instead")
    agent, trace = scripted(tools)
    panel = Panel(trace)
    agent.approve = panel.ask
    asyncio.run(panel.run(lambda: agent.run(EDIT)))
    assert [record["reason"] for record in kinds(trace, "decision")] == ["Typed instead"]


def test_a_wait_is_shown_and_each_request_is_warned_about_once():
    trace = Trace()
    story = Story()
    trace.listeners.append(story.add)
    for prompt in ["one", "two"]:
        n = trace.add_request({"messages": [stages.user(prompt)]}, source="live", label="live")
        assert draw.wait_html(story) == ""
        trace.add({"kind": "silent", "n": n, "seconds": 3})
        assert "Waiting for the model: 3 s" in draw.wait_html(story) and "minutes" not in draw.wait_html(story)
        trace.add({"kind": "silent", "n": n, "seconds": 34})
        assert "minutes" in draw.wait_html(story)
        trace.add({"kind": "warning", "text": "From the transport"})
        trace.add({"kind": "warning", "text": "From the agent", "run": 1, "parent": None})
    assert [card.text for card in story.cards] == ["one", "From the transport", "two", "From the transport"]


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("agentlab.course.watching.attended", lambda: True)
    return lesson("confirmation")


def use_chat(box, *messages):
    """Deliver messages as the browser would, each once the last has been dealt with."""
    entry = box.children[0].children[1]

    async def deliver():
        for message in messages:
            entry._handle_custom_msg(message, [])
            while entry.busy:
                await asyncio.sleep(0.01)

    asyncio.run(deliver())


def test_save_keeps_the_watched_run_and_a_chat_only_when_asked(lab, tmp_path):
    page = tmp_path / "run.html"
    with pytest.raises(ValueError, match="no request to save"):
        lab.save(page)
    assert not page.exists()
    with lab.watch():
        Agent(lab.client, lab.model).run("For show")
    box = lab.chat(Agent(lab.client, lab.model).run)
    for messages in [[], [{"event": "send", "text": "In private"}]]:
        use_chat(box, *messages)
        lab.save(page)
        assert b"For show" in page.read_bytes() and b"In private" not in page.read_bytes()
    assert "In private" in repr(lab.inspect())
    lab.save(page, chat=True)
    assert b"In private" in page.read_bytes() and b"For show" not in page.read_bytes()


def test_a_learners_own_function_hears_of_an_undo_once(lab):
    Agent(lab.client, lab.model, file_tools(lab.workspace), approve=allow_all).run("replace noon with ten in notes.md")
    heard = []
    box = lab.chat(heard.append, undo=lab.workspace.undo)
    use_chat(box, {"event": "undo"}, {"event": "send", "text": "one"}, {"event": "send", "text": "two"})
    assert b"noon" in (lab.folder / "notes.md").read_bytes()
    assert heard == ["one\n\n[agent] The user asked to take an edit back. Undid the last edit to notes.md.", "two"]


@pytest.mark.parametrize("lines", [9, 10, 30])
def test_a_long_error_shows_its_end_unfolded(lines):
    text = "line\n" * (lines - 1) + "the end"
    assert "the end" in draw.result_html(text, True, None).split("</details>")[1]
    assert "the end" in draw.result_html(text, False, None).split("</details>")[0]


def test_text_stays_text_and_keys_stay_hidden_in_every_view(folder, tools, tmp_path):
    (folder / "a.txt").write_text(f"one {HOSTILE} sk-ant-api03-abcdefghij", encoding="utf-8")
    agent, trace = scripted(tools, approve=allow_all)
    console = Console(record=True, quiet=False, width=300)
    trace.listeners.append(Terminal(console))
    for prompt in ["read a.txt", EDIT, HOSTILE]:
        agent.run(prompt)
    inspector.export(trace.records, tmp_path / "run.html")
    picture = draw.picture(story := Story(trace.records))
    pages = [picture.html, draw.live_html(story), inspector.Exchanges(trace.records).picture(5).html]
    for page in pages:
        assert tags(page) <= {"div", "span", "b", "details", "summary", "style"} and "$x$" not in page
    printed, exported = console.export_text(), (tmp_path / "run.html").read_text(encoding="utf-8")
    assert "[red]hi[/red]" in printed and not {"img", "script"} & tags(exported)
    for text in [*pages, repr(picture), printed, exported]:
        assert not any(part in text for part in ("\x1b", "\u202e", "sk-ant-api03-abcdefghij"))
    assert all("scripted stand-in" in text for text in [*pages, repr(picture), exported])


def test_a_live_update_does_not_grow_with_the_run(tools):
    agent, trace = scripted(tools, context=None)
    sizes = []
    for _ in range(2):
        for _ in range(20):
            agent.run("read a.txt")
        sizes.append(len(draw.live_html(Story(trace.records))))
    assert sizes[1] < sizes[0] * 1.05


def claudes_replies(name):
    """The responses of one third-party cassette, in whichever of its four layouts."""
    need((SHARED / "recorded").is_dir(), "Claude's recorded replies in ../shared")
    [path] = (SHARED / "recorded").glob(f"{name}-*")
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".sse":
        bodies = [text]
    elif path.suffix == ".json":
        bodies = [exchange["response"]["body"] for exchange in json.loads(text)]
    else:
        responses = [exchange["response"] for exchange in yaml.safe_load(text)["interactions"]]
        bodies = [r.get("parsed_body") or r["body"].get("string") or r["body"]["content"] for r in responses]
    for body in bodies:
        if isinstance(body, bytes):
            body = (gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body).decode()
        body = json.loads(body) if isinstance(body, str) and body.startswith("{") else body
        if isinstance(body, str):
            yield httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=body + "\n\n")
        elif body.get("type") == "error":
            yield sse.json_response(body, 400)
        elif body.get("type") == "message":
            yield sse.respond(body, stream=True)


RECORDED = {  # the calls that must run, each run's stop, and the tokens that the file itself reports
    "01": (["get_weather"], ["done"], 656 + 74 + 770 + 38),
    "02": (["pelican_name_generator"] * 2, ["done"], 542 + 62 + 678 + 82),
    "03": (["retrieve_entity_info"] * 4, ["done"], 423 + 202 + 771 + 77),
    "04": (["fixed_version"], ["done"], 598 + 92 + 707 + 89),
    "05": ([], ["max_tokens"], 450 + 124),
    "06": (["get_weather"], ["done"], 656 + 74 + 760 + 63),
    "07": ([], ["done", "done"], 1111 + 3 + 406 + 418 + 1111 + 3 + 33),
    "08": ([], ["done"], 1111 + 3 + 414),
    "09": ([], [400], 0),
    "10": ([], [400, "done"], 45 + 226),
}


@pytest.mark.parametrize(("name", "calls", "stops", "tokens"), [(name, *row) for name, row in RECORDED.items()])
def test_claudes_real_replies_pass_through_the_agent_the_trace_and_the_panel(name, calls, stops, tokens):
    replies, ran, results = list(claudes_replies(name)), [], []
    offered = [Tool(n, "", {"type": "object"}, lambda n=n, **_: ran.append(n), True) for n in {*calls, "make_file"}]
    with server(lambda _: replies.pop(0)) as (url, _):
        link = connect(url)
        agent = Agent(link.client, link.model, offered, on_event=link.trace.add)
        while replies:
            try:
                results.append(agent.run("Go."))
            except anthropic.BadRequestError:
                results.append(None)
    story = Story(link.trace.records)
    assert ran == calls and [result.stop if result else 400 for result in results] == stops and valid(agent.messages)
    assert sum(result.tokens for result in results if result) == sum(story.totals) == tokens
    assert [step.name for card in story.cards for step in card.steps if step.result] == calls
    assert f"{tokens:,} tokens" in draw.picture(story).html
