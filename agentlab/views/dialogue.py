"""What the wire alone tells of a story: a card for each message, in its own conversation, and a bar for each reply."""

from dataclasses import dataclass, field

from agentlab import cost
from agentlab import records as kinds
from agentlab.messages import Json, blocks, is_fold, is_note, is_thinking, text_of
from agentlab.views.cache_loss import cache_loss
from agentlab.views.cards import NOT_SENT, Bar, Card, Sent, Step
from agentlab.views.conversations import Conversation, Conversations, Place
from agentlab.views.histories import NO_SUCH_CALL
from agentlab.views.requests import Request
from agentlab.views.shares import Shares, shares_of
from agentlab.views.tally import Tally, fixed_size, measure


@dataclass
class Part:
    """One conversation's part in the story."""

    conversation: Conversation
    cards: list[Card] = field(default_factory=list)
    bars: list[Bar] = field(default_factory=list)
    steps: dict[str, Step] = field(default_factory=dict)
    billed: Request | None = None  # its latest request that got a reply
    kept_out: int = 0

    @property
    def apart(self) -> bool:
        """An agent that reports its own runs has words for each request, so all its cards stay in one column."""
        return self.conversation.side and not self.conversation.told


class Dialogue(Tally):
    def __init__(self) -> None:
        super().__init__()
        self.cards: list[Card] = []
        self.side_cards: list[Card] = []
        self.cache_losses: dict[int, str] = {}  # by the number of the request's bar
        self.labels: dict[str, None] = {}
        self.awaited: int | None = None  # the number of the request that has no reply yet
        self.typing: str | None = None  # that reply so far
        self.silence = 0  # seconds for which its server has sent nothing
        self._conversations = Conversations()
        self._parts: dict[Conversation, Part] = {}
        self._sent: dict[Request, Sent] = {}  # the latest of each conversation
        self._last_sent = Sent(0, [], 0)
        self._unanswered: dict[int, tuple[Place, Sent]] = {}
        self._steps: dict[tuple[int, str], Step] = {}
        self._outgoing: list[Step] = []  # the steps whose results the latest request was the first to carry
        self._uncalled: dict[int, list[Step]] = {}  # by depth: the latest reply's steps that have not begun
        # An agent that reports its own runs keeps the rest up to date.
        self._runs: list[int] = []
        self._depth = 0
        self._mark = ""
        self._summarising = False
        self._warned = False

    def last_request(self) -> Request | None:
        """That of the main conversation."""
        main = self._conversations.main()
        if main is None:
            return None
        return main.latest

    def shares(self) -> Shares:
        request = self.last_request()
        if request is None:
            return Shares()
        return shares_of(request)

    def end_wait(self) -> None:
        self.awaited = None
        self.typing = None
        self.silence = 0

    def withdraw(self, fate: str = NOT_SENT) -> None:
        """The latest request did not reach a model after all, so neither did the results in it."""
        for step in self._outgoing:
            step.fate = fate

    def _request(self, record: kinds.Request) -> None:
        place = self._place(record)
        part = self._parts[place.conversation]
        keep = place.keep
        added = place.request.history.since(keep)
        self._measure(place, added)
        if place.previous and place.previous.reply:
            if not added:
                self._show(Card("note", "The same messages are sent again."), part)
            drawn = drawn_already(place.previous, keep, added)
            added = added[drawn:]
            keep += drawn
        self.labels[record["label"]] = None
        if record["source"] == "scripted":
            self.estimated = True
        self.awaited = record["n"]
        self.typing = ""
        self.silence = 0
        self._warned = False

        # Results that an earlier request failed to deliver go again, if this one keeps their message.
        self._outgoing = [step for step in self._outgoing if step.fate and step.index < keep]
        self.withdraw("")
        for index, message in enumerate(added, keep):
            self._message(message, index, part)

    def _place(self, record: kinds.Request) -> Place:
        depth = None
        if self._runs:
            depth = self._depth
        place = self._conversations.place(record, depth)
        conversation = place.conversation
        if conversation not in self._parts:
            self._parts[conversation] = Part(conversation)
            if self._summarising and conversation.told:
                conversation.side = True
        for moved in place.moved:
            self._move(self._parts[moved])
        return place

    def _move(self, part: Part) -> None:
        """What seemed to be the main conversation has turned out to be a side request, or a sub-agent."""
        for card in part.cards:
            card.depth = part.conversation.depth
        for bar in part.bars:
            bar.depth = part.conversation.depth
            bar.side = part.apart
            if bar.depth:
                self.delegated += bar.total
        self._keep_out(part)
        if part.apart and part.cards:
            moving = {id(card) for card in part.cards}
            self.cards = [card for card in self.cards if id(card) not in moving]
            self.side_cards += part.cards

    def _keep_out(self, part: Part) -> None:
        """Another program's sub-agent does not say when it stops, so its history is counted as it grows."""
        if part.conversation.depth and part.bars and not part.conversation.told:
            history = sum(part.bars[-1].parts[1:3])
            self.kept_out += history - part.kept_out
            part.kept_out = history

    def _measure(self, place: Place, added: list[Json]) -> None:
        base = self._last_sent
        if place.previous:
            base = self._sent[place.previous]
            if place.conversation.began != place.request.number:
                del self._sent[place.previous]
        sent = measure(fixed_size(place.request), base, place.keep, added)
        self._sent[place.request] = sent
        self._last_sent = sent
        self._unanswered[place.request.number] = (place, sent)

    def _show(self, card: Card, part: Part) -> None:
        card.depth = part.conversation.depth
        part.cards.append(card)
        if part.apart:
            self.side_cards.append(card)
        else:
            self.cards.append(card)

    def _message(self, message: Json, index: int, part: Part) -> None:
        content = blocks(message.get("content"))
        card = Card(str(message.get("role", "(no role)")), text_of(content), index)
        card.thinking = any(is_thinking(block) for block in content)
        for block in content:
            if block.get("type") == "tool_use":
                self._call(block, card, part)
            elif block.get("type") == "tool_result":
                self._result(block, card, index, part)
        if card.role == "user" and (self._summarising or is_note(message) or is_fold(message)):
            card.role = "agent"
        if card.role == "assistant":
            self._uncalled[self._depth] = list(card.steps)
        if card.text or card.steps or card.role == "assistant":
            self._show(card, part)

    def _call(self, block: Json, card: Card, part: Part) -> None:
        step = Step(str(block.get("name")), {})
        if isinstance(block.get("input"), dict):
            step.input = block["input"]
        card.steps.append(step)
        part.steps[str(block.get("id"))] = step
        self._steps[self._depth, str(block.get("id"))] = step

    def _result(self, block: Json, card: Card, index: int, part: Part) -> None:
        call_id = str(block.get("tool_use_id"))
        step = part.steps.get(call_id) or self._steps.get((self._depth, call_id))
        if step is None:
            step = Step(NO_SUCH_CALL, {})
            card.steps.append(step)
        step.result = text_of(block.get("content"))
        step.failed = bool(block.get("is_error"))
        step.index = index
        step.fate = ""
        card.follows_results = True
        self._outgoing.append(step)

    def _response(self, record: kinds.Response) -> None:
        if record["n"] not in self._unanswered:
            return  # its request came before this story began
        place, sent = self._unanswered.pop(record["n"])
        part = self._parts[place.conversation]
        self._conversations.requests.answer(record)
        message = record["message"]
        if record["n"] == self.awaited:
            self.end_wait()
        if message.get("usage"):
            self._bar(record, place.request, sent, part)
        if record["error"]:
            self._failure(record["status"], record["error"], part)
            return
        sent.replied = True
        self._message({**message, "role": "assistant"}, len(sent.sizes), part)
        if message.get("stop_reason") not in ("end_turn", "tool_use"):
            self._show(Card("note", f"stop_reason: {message.get('stop_reason')}"), part)

    def _failure(self, status: int, error: str, part: Part) -> None:
        if status == 0:
            self.withdraw("in a request that got no answer")
        elif status == 402:  # the status with which our own cap holds a request back
            self.withdraw()
        if status >= 300:
            error = f"HTTP {status}: {error}"
        self._show(Card("error", error), part)

    def _bar(self, record: kinds.Response, request: Request, sent: Sent, part: Part) -> None:
        usage = record["message"]["usage"]
        parts = [*sent.split(cost.input_tokens(usage)), usage.get("output_tokens") or 0]
        cached = usage.get("cache_read_input_tokens") or 0
        bar = Bar(len(self.bars) + 1, parts, cached, part.conversation.depth, self._mark, part.apart)
        if self._summarising:
            bar.mark = "the request for a summary"
        self._mark = ""
        if request.reply:
            self._check_cache(request, bar, part)
        if record["message"].get("model") == cost.STAND_IN:
            self.estimated = True
        self.count(bar, record["dollars"])
        part.bars.append(bar)
        self._keep_out(part)

    def _check_cache(self, request: Request, bar: Bar, part: Part) -> None:
        loss = ""
        if part.billed:
            loss = cache_loss(part.billed, request)
        part.billed = request
        if loss:
            bar.lost_cache = True
            self.cache_losses[bar.number] = f"Request {bar.number} lost the cache: {loss}"
            self._show(Card("note", self.cache_losses[bar.number]), part)


def drawn_already(previous: Request, keep: int, added: list[Json]) -> int:
    """How many of the added messages have cards. As a rule that is one: the reply to the previous request."""
    if keep == previous.history.length:
        if added and added[0].get("role") == "assistant":
            return 1
    elif keep == previous.history.length - 1 and previous.reply:
        # Some agents end each request with a reminder, which they reword or take out in the next.
        for count, message in enumerate(added[:2], 1):
            if message.get("role") == "assistant" and gist(message) == gist(previous.reply):
                return count
    return 0


def gist(reply: Json) -> tuple[str, list[str]]:
    """A reply's words and the ids of its calls. An agent may drop the rest."""
    calls = [str(block.get("id")) for block in blocks(reply.get("content")) if block.get("type") == "tool_use"]
    return text_of(reply.get("content")), calls
