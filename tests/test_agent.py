import json
import sys
import time
from typing import Literal

import pytest

from agentlab import Agent, Approval, Call, Limits, Tool, allow_all, delegate_tool, read_only, tool
from agentlab.agent.approval import ALL, ALWAYS
from agentlab.course.lessons import l06_confirmation, l07_limits
from tests.helpers import EDIT, call, in_turn, kinds, message, mocked, scripted, valid

OBJECT = {"type": "object"}


def results(agent):
    return [b for m in agent.messages if isinstance(m["content"], list) for b in m["content"] if "tool_use_id" in b]


def playing(calls, tools, **options):
    """An agent whose model makes these calls, one a reply."""
    replies = [message({**block, "id": f"t{i}"}) for i, block in enumerate(calls)]
    return Agent(mocked(in_turn(*replies)), "claude-haiku-5-5", tools, **options)


def test_a_run_streams_and_leaves_plain_json(tools):
    agent, trace = scripted(tools)
    pieces = []
    trace.listeners.append(lambda record: pieces.append(record["text"]) if record["kind"] == "text" else None)
    result = agent.run("read a.txt")
    assert (result.stop, result.text, result.steps) == ("done", "a.txt says:\none\ntwo", 2)
    assert "".join(pieces).strip() == result.text
    assert json.loads(json.dumps(agent.messages)) == agent.messages


def test_the_decorator_reads_types_and_the_docstring():
    @tool(read_only=True)
    def bake(kind: Literal["rye", "bun"], count: int = 1) -> dict:
        """Bake something.

        Args:
            count: How many.
        """
        return {kind: count}

    assert (bake.name, bake.description, bake.input_schema["required"]) == ("bake", "Bake something.", ["kind"])
    assert bake.input_schema["properties"]["count"] == {"default": 1, "type": "integer", "description": "How many."}
    assert bake.run({"kind": "rye"}) == '{"rye": 1}'
    with pytest.raises(ValueError, match="docstring"):
        tool(lambda: 1)


@pytest.mark.parametrize(
    ("block", "said"),
    [
        (call("nope"), "no tool called nope"),
        (call("read_file"), '"path" is a required'),
        (call("read_file", path=3), "path: 3 is not of type"),
        (call("read_file", path="a.txt", colour="red"), "colour"),
        (call("crash"), "ZeroDivisionError"),
        (call("leave"), "SystemExit"),
    ],
)
def test_a_failure_goes_back_as_an_error_result(tools, block, said):
    extra = [Tool("crash", "", OBJECT, lambda: 1 / 0, True), Tool("leave", "", OBJECT, sys.exit, True)]
    agent = playing([block], tools + extra)
    assert agent.run("Go.").stop == "done"
    assert results(agent)[0]["is_error"] and said in results(agent)[0]["content"]


@pytest.mark.parametrize("approve", [None, read_only, lambda c: None, lambda c: 1, lambda c: "yes", lambda c: 1 / 0])
def test_only_true_approves(tools, folder, approve):
    agent, _ = scripted(tools, approve=approve)
    agent.run(EDIT)
    assert (folder / "a.txt").read_bytes() == b"one\ntwo\n"
    assert agent.run("read a.txt").stop == "done"


def test_the_approver_sees_the_diff_and_the_model_sees_the_reason(tools):
    seen = []
    agent, _ = scripted(tools, approve=lambda call: seen.append(call) or "Use words.")
    agent.run(EDIT)
    assert seen[0].preview == "--- a.txt\n+++ a.txt\n@@ -1,2 +1,2 @@\n-one\n+1\n two"
    result, reason = agent.messages[2]["content"]
    assert result["is_error"] and "Use words." not in result["content"]
    assert reason["type"] == "text" and reason["text"].endswith("Use words.")


def test_each_reason_follows_all_the_results_and_names_its_call(tools):
    answers = ["First.", " ", False, "Last \ud83d"]
    edits = [call("edit_file", f"t{n}", path="a.txt", old_str="one", new_str=str(n)) for n in range(4)]
    checked = []
    agent = Agent(mocked(in_turn(message(*edits))), "m", tools, approve=lambda _: answers.pop(0))
    agent.on_event = lambda event: event["kind"] == "result" and checked.append(valid(agent.messages))
    assert agent.run("Go.").stop == "done" and len(checked) == 4
    assert [block["text"] for block in agent.messages[2]["content"][4:]] == [
        "I did not approve the edit_file call (t0). First.",
        "I did not approve the edit_file call (t3). Last \ufffd",
    ]


def test_the_stand_in_takes_a_reason_for_an_answer_and_what_follows_a_stop_for_a_prompt(tools, folder):
    (folder / "prices.csv").write_bytes(b"rye,4.00\n")
    answers = ["Make it 4.20", True, "read b.txt"]
    agent, _ = scripted(tools, {"scripts": l06_confirmation.SCRIPTS}, approve=lambda _: answers.pop(0))
    assert agent.run("In prices.csv, raise rye to 9.50.").text == "The price of rye is now 4.20."
    agent.limits = Limits(steps=1)
    assert agent.run(EDIT).stop == "steps"
    agent.limits = Limits()
    assert agent.run("read a.txt").text.startswith("a.txt says")


def test_standing_permissions_last_until_a_refusal():
    answers, asked = [ALWAYS, False, ALL, True], []
    approve = Approval(lambda call: asked.append(call.name) or answers.pop(0))
    names = ["run", "run", "edit", "run", "edit"]
    assert [approve(Call("1", name, {})) for name in names] == [True, True, False, True, True]
    assert asked == ["run", "edit", "run"]  # once the edit was refused, a command could not make it unasked
    assert approve(Call("1", "run", {}, always_ask=True)) is True and len(asked) == 4
    assert Approval(allow_all, "read-only")(Call("1", "edit", {})) is not True


@pytest.mark.parametrize("limit", [{"steps": 3}, {"tokens": 500}, {"dollars": 0.0001}, {"seconds": 0.3}])
def test_each_limit_stops_a_runaway_and_the_next_run_works(limit):
    oven = Tool("check_oven", "", OBJECT, lambda: time.sleep(0.02) or "Pale.", read_only=True)
    agent, _ = scripted([oven], {"scripts": l07_limits.SCRIPTS}, limits=Limits(**limit))
    assert [agent.run("Tell me when the bread is done.").stop] == list(limit)
    agent.limits = Limits(steps=1)
    assert agent.run("Never mind. Thank you.").stop == "done"


def test_the_time_that_a_person_takes_is_not_counted(tools, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("agentlab.agent.limits.time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    agent, _ = scripted(tools, approve=lambda call: clock.__setitem__(0, 9999) or True)
    assert agent.run(EDIT).stop == "done"


@pytest.mark.parametrize(("paths", "steps"), [("xxxxxx", 3), ("xyxyxy", 5)])
def test_identical_and_alternating_failures_stop(tools, paths, steps):
    result = playing([call("read_file", path=path) for path in paths], tools).run("Go.")
    assert (result.stop, result.steps) == ("repeats", steps)


@pytest.mark.parametrize(("values", "stop"), [("123456", "done"), ("121212", "repeats")])
def test_a_failing_test_may_be_rerun_after_each_new_edit(values, stop):
    tools = [Tool("test", "", OBJECT, lambda: 1 / 0), Tool("edit", "", OBJECT, lambda to: "ok")]
    calls = [block for value in values for block in (call("edit", to=value), call("test"))]
    assert playing(calls, tools, approve=allow_all).run("Go.").stop == stop


def test_a_failing_test_may_be_rerun_after_a_helpers_edit():
    tools = [Tool("test", "", OBJECT, lambda: 1 / 0), Tool("edit", "", OBJECT, lambda to: "ok"), delegate_tool()]
    rounds = [[call("test"), call("delegate", task="Mend."), call("edit", to=to), "Mended."] for to in "1234"]
    replies = [message(block) for blocks in rounds for block in blocks]
    assert Agent(mocked(in_turn(*replies)), "m", tools, approve=allow_all).run("Go.").stop == "done"


def test_two_edits_to_one_file_in_one_reply(tools, folder):
    edits = [call("edit_file", old, path="a.txt", old_str=old, new_str=old.upper()) for old in ("one", "two")]
    Agent(mocked(in_turn(message(*edits))), "m", tools, approve=allow_all).run("Go.")
    assert (folder / "a.txt").read_bytes() == b"ONE\nTWO\n"


def test_an_interrupt_keeps_the_results_that_were_finished():
    def interrupt():
        raise KeyboardInterrupt

    tools = [Tool("a", "", OBJECT, lambda: "fine", True), Tool("b", "", OBJECT, interrupt, True)]
    agent = Agent(mocked(in_turn(message(call("a", "1"), call("b", "2"), call("a", "3")))), "m", tools)
    with pytest.raises(KeyboardInterrupt):
        agent.run("Go.")
    first, second, third = (result["content"] for result in results(agent))
    assert first == "fine" and "may or may not" in second and "Not run" in third
    assert valid(agent.messages) and agent.run("Go on.").stop == "done"


def test_changing_the_tools_or_the_system_prompt_drops_old_thinking(tools):
    agent, trace = scripted(tools)
    agent.run("read a.txt")
    agent.run("list")
    assert agent.messages[1]["content"][0]["type"] == "thinking"
    agent.system = "Be brief."
    assert agent.run("list").stop == "done"
    agent.tools.pop()
    assert agent.run("list").stop == "done"
    assert not any(response["error"] for response in kinds(trace, "response"))


@pytest.mark.parametrize(
    ("complaints", "stop", "steps"), [(["red"], "done", 2), ([False] * 9, "unverified", 4), ([1] * 9, "unverified", 4)]
)
def test_verify_sends_the_agent_back(complaints, stop, steps):
    agent = Agent(mocked(in_turn()), "m", verify=lambda: complaints.pop() if complaints else None)
    result = agent.run("Go.")
    assert (result.stop, result.steps) == (stop, steps)


def test_a_child_starts_fresh_and_returns_only_its_answer(tools):
    agent, trace = scripted([*tools, delegate_tool()])
    assert "one\ntwo" in agent.run("delegate read a.txt").text
    parent, child = kinds(trace, "started")
    assert child["parent"] == parent["run"] and len(agent.messages) == 4
    assert kinds(trace, "request")[1]["add"] == [{"role": "user", "content": "read a.txt"}]


def test_a_child_asks_the_same_approver_and_has_no_more_tools(tools, folder):
    asked = []
    agent, _ = scripted([*tools, delegate_tool()], approve=lambda call: asked.append(call.name))
    agent.run(f"delegate {EDIT}")
    assert asked == ["edit_file"]
    agent, _ = scripted([tools[0], delegate_tool(only=["edit_file"])], approve=allow_all)
    assert "not offered" in agent.run(f"delegate {EDIT}").text
    assert (folder / "a.txt").read_bytes() == b"one\ntwo\n"


def test_a_childs_spending_stops_its_parent():
    oven = Tool("check_oven", "", OBJECT, lambda: "Pale.", read_only=True)
    agent, trace = scripted([oven, delegate_tool()], limits=Limits(tokens=3000))
    agent.client = mocked(
        lambda body: (
            message(call("check_oven", str(len(body["messages"]))), tokens=1000)
            if body["messages"][0]["content"] == "child"
            else message(call("delegate", task="child"))
        )
    )
    result = agent.run("parent")
    assert (result.stop, result.steps) == ("tokens", 4)
    assert [record["stop"] for record in kinds(trace, "stopped")] == ["tokens", "tokens"]


def test_depth_is_limited(tools):
    agent, trace = scripted([*tools, delegate_tool(max_depth=2)])
    assert "only 2 deep" in agent.run("delegate delegate delegate list").text
    assert len(kinds(trace, "started")) == 3


def test_bad_arguments_are_named(tools):
    for make, said in [
        (lambda: Limits(steps=-1), "steps"),
        (lambda: Tool("a b", "", OBJECT, str), "'a b'"),
        (lambda: scripted(tools * 2), "Two tools"),
        (lambda: scripted()[0].run(" "), "blank"),
    ]:
        with pytest.raises(ValueError, match=said):
            make()
