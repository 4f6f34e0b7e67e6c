"""Each request as the model read it, whether the client sent its history or a server held it in a thread."""

from dataclasses import dataclass

from agentlab import records as kinds
from agentlab.messages import Json
from agentlab.views.histories import History, as_messages
from agentlab.views.preamble import Preamble

UNSEEN = {"role": "(not seen)"}  # for a message that was sent before these records began


@dataclass(eq=False, repr=False)
class Request:
    number: int
    history: History
    settings: Json  # as they were sent
    preamble: Preamble
    held: int = 0  # how many of its messages the server supplied
    reply: Json | None = None

    @property
    def model(self) -> str:
        return str(self.settings.get("model"))


class Requests:
    def __init__(self) -> None:
        self.empty = History()
        self.by_number: dict[int, Request] = {}
        self.by_reply: dict[str, Request] = {}

    def add(self, record: kinds.Request) -> Request:
        base = self.by_number.get(record["base"])
        if base is None:
            base = Request(0, self.empty.plus([UNSEEN] * record["keep"]), {}, Preamble("", []))
        settings = record.get("settings", base.settings)
        preamble = base.preamble
        if "settings" in record and Preamble.of(settings) != preamble:
            preamble = Preamble.of(settings)

        start = self.empty
        continued = self.continued_by(settings)
        if continued and continued.reply:
            start = continued.history.plus([{"role": "assistant", "content": continued.reply.get("content")}])
            preamble = continued.preamble  # a thread keeps the tools and system that it was created with
        kept = self.kept(base, record["keep"], start)
        history = kept.plus(as_messages(record["add"]))
        request = Request(record["n"], history, settings, preamble, start.length)
        self.by_number[request.number] = request
        return request

    def kept(self, base: Request, keep: int, start: History) -> History:
        """`start`, and then the first `keep` of the messages that the client sent in `base`."""
        if not keep:
            return start
        if base.held or start.length:
            return start.plus(base.history.since(base.held)[:keep])
        return base.history.first(keep)

    def continued_by(self, settings: Json) -> Request | None:
        thread = settings.get("thread")
        if not isinstance(thread, dict):
            return None
        return self.by_reply.get(str(thread.get("previous_message_id")))

    def answer(self, record: kinds.Response) -> None:
        request = self.by_number.get(record["n"])
        if request and not record["error"]:
            request.reply = record["message"]
            self.by_reply[str(request.reply.get("id", ""))] = request
