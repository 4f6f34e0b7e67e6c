"""Conversations that the stand-in holds, for a client that sends only what is new (the beta's `thread`)."""

import threading

from agentlab.messages import Json, blocks
from agentlab.shapes import plain_content, plain_part, unmarked
from agentlab.wire.parts import need, type_of

START_AGAIN = 'send the whole history with "thread": {"type": "create"}'


class ThreadError(Exception):
    """The SDK goes by the code, and for a thread that is lost it sends the whole history again."""

    def __init__(self, status: int, kind: str, code: str, problem: str) -> None:
        super().__init__(f"thread: {problem}. To mend it: {START_AGAIN}.")
        self.status = status
        self.kind = kind
        self.code = code


class Threads:
    def __init__(self) -> None:
        self.held: dict[str, Json] = {}  # by the id of a thread's latest reply: its system, tools and messages
        self.continued: set[str] = set()
        self.replies = 0
        self.lock = threading.Lock()

    def whole(self, body: Json) -> Json:
        """The request as it would be if the client had kept the history itself."""
        kind = type_of(body, "thread")
        need(kind in (None, "create", "continue"), "thread.type", 'must be "create" or "continue"', "correct it")
        if kind != "continue":
            return body
        held = self.find(str(body["thread"].get("previous_message_id")))
        for name, plain in [("system", plain_content), ("tools", plain_tools)]:
            if name in body and plain(body[name]) != plain(held.get(name)):
                problem = f"`{name}` differs from the one that the thread was created with"
                raise ThreadError(400, "invalid_request_error", "thread_fingerprint_mismatch", problem)
        return {**body, **held, "messages": held["messages"] + body.get("messages", [])}

    def find(self, reply: str) -> Json:
        with self.lock:
            if reply in self.continued:
                problem = f"the reply {reply} has been continued already"
                raise ThreadError(400, "invalid_request_error", "thread_already_continued", problem)
            if reply not in self.held:
                raise ThreadError(404, "not_found_error", "thread_not_found", f"no thread ends in the reply {reply}")
            return self.held[reply]

    def hold(self, whole: Json, reply: Json) -> str:
        """Keep a request and its reply. Return the id under which they can be continued."""
        held: Json = {name: whole[name] for name in ("system", "tools") if name in whole}
        held["messages"] = [without_marks(message) for message in whole["messages"]]
        if reply["content"]:
            held["messages"].append({"role": "assistant", "content": reply["content"]})
        with self.lock:
            self.replies += 1
            name = f"{reply['id']}_{self.replies}"
            self.held[name] = held
        return name

    def move_on(self, body: Json) -> None:
        """A reply can be continued only once."""
        if type_of(body, "thread") == "continue":
            previous = body["thread"]["previous_message_id"]
            with self.lock:
                self.held.pop(previous, None)
                self.continued.add(previous)


def plain_tools(tools: list[Json] | None) -> list[Json]:
    return [plain_part(tool) for tool in tools or []]


def without_marks(message: Json) -> Json:
    """A cache mark is for the request that sent it. Kept, they would soon be more than a request may have."""
    content = blocks(message.get("content"))
    if not any("cache_control" in block for block in content):
        return message
    return {**message, "content": [unmarked(block) for block in content]}
