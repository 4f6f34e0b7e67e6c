"""Where a stage is tried: a scratch folder, and a stand-in that plays whatever moves a check gives it."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from agentlab.course.building import reference
from agentlab.course.exercise import Wrong, require
from agentlab.given import Tool, user
from agentlab.messages import Json
from agentlab.trace import request_bodies
from agentlab.wire import rules
from agentlab.wire.connect import connect
from agentlab.wire.scripts import Got, Play, Scene, Script, Use
from agentlab.wire.standin import StandIn

MOST_REQUESTS = 30  # in one scene. No right answer comes near it
MODEL = "claude-sonnet-5-6"  # not the lessons' own, so that a model's name written into a stage shows up
SLIPS = (NameError, TypeError, AttributeError)  # nobody raises these on purpose, to refuse a call


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.model = MODEL
        self._link = connect("scripted", MODEL, scripts=[Script("", "", self._play)], max_requests=MOST_REQUESTS)
        self.client = self._link.client
        self._moves: list[list[Use]] = []
        self._answer = ""
        self._start = 0

    def _play(self, scene: Scene) -> Play:
        for move in self._moves:  # noqa: UP028 - a list cannot be sent the results
            yield move
        return self._answer

    def scene(self, *moves: list[Use], answer: str = "Done.", faults: Iterable[str] = ()) -> None:
        """Begin a new exchange, in which the stand-in makes these rounds of calls, and then answers."""
        self._start = self._link.trace.mark()
        self._link.tap.requests = 0
        self.next_turn(*moves, answer=answer, faults=faults)

    def next_turn(self, *moves: list[Use], answer: str = "Done.", faults: Iterable[str] = ()) -> None:
        """The same, for the next prompt of the exchange that is under way."""
        self._moves = list(moves)
        self._answer = answer
        assert isinstance(self._link.tap.send, StandIn)
        self._link.tap.send.faults = list(faults)

    @property
    def records(self) -> list[Json]:
        return self._link.trace.records[self._start :]

    @property
    def requests(self) -> list[Json]:
        return list(request_bodies(self.records).values())

    def must_be_valid(self, messages: list[Any]) -> None:
        """The user's next message has to be able to follow."""
        following = [*messages, user("Thank you.")]
        try:
            rules.check({"messages": as_json(following)}, signatures=False)
        except rules.Invalid as error:
            raise Wrong(f"The API would refuse the next message in this history. {error}") from None

    def try_tool(self, tool: Tool, prompt: str, **arguments: Any) -> Got:
        """Have the stand-in call a tool, through our own loop. Return what it was told."""
        values: list[Any] = []
        errors: list[Exception] = []

        def watched(**arguments: Any) -> Any:
            try:
                values.append(tool.function(**arguments))
            except Exception as error:
                errors.append(error)
                raise
            return values[-1]

        self.scene([Use(tool.name, arguments)], answer="Noted.")
        offered = Tool(tool.name, tool.description, tool.input_schema, watched)
        reference.loop(self.client, self.model, [offered], [user(prompt)])
        if errors and isinstance(errors[0], (NotImplementedError, *SLIPS)):
            raise errors[0]
        if errors:
            return Got(str(errors[0]), failed=True)
        require(isinstance(values[0], str), f"A tool's result must be text, but this one is {values[0]!r}.")
        return Got(values[0], failed=False)

    def file_tool(self, name: str, function: Callable[..., Any]) -> Tool:
        """One of the three file tools, with the learner's function in it."""
        [ours] = [tool for tool in reference.file_tools(self.folder) if tool.name == name]
        return Tool(name, ours.description, ours.input_schema, lambda **arguments: function(self.folder, **arguments))


def as_json(value: Any) -> Any:
    """The SDK also takes its own block objects in a history."""
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if isinstance(value, dict):
        return {name: as_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return value
