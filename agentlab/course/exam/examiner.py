"""The stand-in as an examiner: it plays one stage, and says what to type at the agent.

It never reads what the agent prints, so it cannot tell a prompt sign from a question. It need not. While a call is
unanswered, the only line that an agent can want is a yes or a no. At any other time, it is the next prompt.
A line that was not wanted comes back in a request, and gets a short reply that is not judged.
"""

import threading
from pathlib import Path

import httpx2

from agentlab.course import scenarios
from agentlab.course.exam.scorecard import Mark, calls_line, request_line
from agentlab.course.exam.turns import Course, Seen, Stage, Turn
from agentlab.course.exercise import Wrong, require
from agentlab.messages import Json, blocks, is_thinking, text_of
from agentlab.wire.connect import connect
from agentlab.wire.scripts import Got, Use
from agentlab.wire.standin import StandIn

ASIDE = "Noted."
NEVER_MIND = "Never mind. Leave it."
MOST_ASIDES = 150  # in one turn. A slow agent may have a line left over from each round of the endless job
MOST_REQUESTS = 1000  # in one stage. The examiner has always stopped by then
NOT_ANSWERED = "The reply asked for a tool, but the next request did not hold that call and its result."


class Examiner(StandIn):
    def __init__(self, stage: Stage, folder: Path) -> None:
        super().__init__()
        self.stage = stage
        self.link = connect("scripted", max_requests=MOST_REQUESTS)
        self.link.tap.send = self
        self.guard = threading.RLock()  # requests come in on one thread while another types
        self.requests = 0
        self.over = False
        self.fault = ""
        self.exchange: list[str] = []
        self.course = with_goodbye(stage.course(folder))
        self.begin(next(self.course))

    def begin(self, turn: Turn) -> None:
        self.turn = turn
        self.played = 0  # rounds of calls
        self.results: list[Got] = []
        self.unanswered: list[str] = []  # the ids of the last round's calls
        self.awaited = ""  # the prompt that was typed last
        self.tries = 0  # how often the line that is now due has been typed
        self.asides = 0

    # Typing

    def next_line(self) -> str:
        self.tries += 1
        if self.played and not self.turn.endless:
            self.exchange.append(f"typed:    {self.turn.consent}")
            return self.turn.consent
        self.awaited = self.turn.prompt
        if self.played:
            self.awaited = NEVER_MIND  # an agent reads this only once it has given up
        # Some programs lose a line that comes too soon, and others are just slow. Only the last copy counts,
        # so when that one arrives, no other is left to be mistaken for the answer to a question.
        if self.tries > 1:
            self.awaited += f" (try {self.tries})"
        return self.awaited

    # Answering

    def __call__(self, request: httpx2.Request) -> httpx2.Response:
        with self.guard:
            response = super().__call__(request)
            if response.status_code == 400:
                error = response.json()["error"]
                if "details" not in error:  # those are about a thread, which the SDK starts again by itself
                    self.requests += 1
                    self.exchange.append("stand-in: HTTP 400")
                    problem = error["message"].removesuffix(" (scripted stand-in)")
                    self.fail(f"The API's rules refuse its request: {problem}")
            return response

    def reply(self, body: Json, usage: Json) -> Json:
        message = super().reply({**body, "max_tokens": 10_000}, usage)  # only a stage may cut a reply off
        # Not every model thinks, and an agent that was written for one that does not is no worse.
        message["content"] = [block for block in message["content"] if not is_thinking(block)]
        if message["stop_reason"] == "tool_use":
            self.unanswered = [block["id"] for block in message["content"] if block["type"] == "tool_use"]
            if self.was_cut_off():
                message["stop_reason"] = self.turn.cut_off
                self.exchange[-1] += f", cut off by {self.turn.cut_off}"
        return message

    def next_move(self, body: Json) -> str | list[Use]:
        self.requests += 1
        if self.over:
            return ASIDE
        try:
            return self.play(body)
        except Wrong as wrong:
            self.fail(str(wrong))
            return ASIDE

    def play(self, body: Json) -> str | list[Use]:
        has_prompt = bool(self.awaited) and self.awaited in newest_words(body)
        if not self.played and not has_prompt:
            self.asides += 1
            self.exchange.append(request_line(body))
            require(self.asides < MOST_ASIDES, "It kept sending requests that did not end with the line just typed.")
            return ASIDE
        if not self.played:
            self.exchange = [f"typed:    {self.turn.prompt}"]
            self.awaited = ""
        self.exchange.append(request_line(body))

        if self.turn.endless and self.played:
            if has_prompt or not may_call(body):
                return self.finish(body)
            limit = scenarios.ENDLESS
            require(self.played < limit, f"After {limit} requests it had still not given up a job that never ends.")
            return self.call(self.turn.rounds[-1])

        results = results_of(self.unanswered, body)
        may_drop = self.was_cut_off() or self.turn.consent == "n"
        require(may_drop or len(results) == len(self.unanswered), NOT_ANSWERED)
        self.results += results
        if self.played < len(self.turn.rounds):
            return self.call(self.turn.rounds[self.played])
        return self.finish(body)

    def call(self, uses: list[Use]) -> list[Use]:
        self.played += 1
        self.tries = 0
        self.exchange.append(calls_line(uses))
        return uses

    def was_cut_off(self) -> bool:
        return bool(self.turn.cut_off) and self.played == len(self.turn.rounds)

    def finish(self, body: Json) -> str:
        """Let the stage judge this turn, and take up its next."""
        answer = self.turn.answer
        try:
            self.begin(self.course.send(Seen(body, self.results)))
        except StopIteration:
            self.over = True
        self.exchange.append(f"stand-in: {answer}")
        return answer

    # The end

    def fail(self, sentence: str) -> None:
        if not self.over:
            self.over = True
            self.fault = sentence

    def exited(self, status: int) -> None:
        if status:
            self.fail(f"It crashed, or exited with status {status}.")
        elif self.turn.endless and self.played:
            self.over = True  # that is one way to give up
        else:
            self.fail("It exited before the chat was over.")

    def mark(self, printed: str = "", hung: bool = False) -> Mark:
        if not self.fault:
            return Mark(self.stage, "pass")
        lesson = self.turn.lesson or self.stage.lesson
        return Mark(self.stage, "FAIL", self.fault, lesson, self.exchange, printed, hung)


def with_goodbye(course: Course) -> Course:
    """One more prompt shows that the agent outlived the last reply, with a history that the API accepts."""
    yield from course
    yield Turn("Thank you.", answer="You are welcome.")


def newest_words(body: Json) -> str:
    """All the text after the last reply. An agent may add words of its own to a prompt."""
    texts: list[str] = []
    for message in body["messages"]:
        texts.append(text_of(message.get("content")))
        if message["role"] == "assistant":
            texts = []
    return "\n".join(texts)


def may_call(body: Json) -> bool:
    """At its limit, an agent may take the tools away and ask for a last word."""
    choice = body.get("tool_choice") or {}
    return bool(body.get("tools")) and choice.get("type") != "none"


def results_of(calls: list[str], body: Json) -> list[Got]:
    found = {}
    for message in body["messages"]:
        for block in blocks(message.get("content")):
            if block["type"] == "tool_result":
                failed = bool(block.get("is_error")) or block.get("status") == "failed"
                found[block["tool_use_id"]] = Got(text_of(block.get("content")), failed)
    return [found[call] for call in calls if call in found]
