"""What a request is made of: the system prompt, each tool, the history, and the tools' results in that history."""

from dataclasses import dataclass, field

from agentlab import cost
from agentlab.trace import Trace
from agentlab.views.conversations import Conversations
from agentlab.views.requests import Request


@dataclass(frozen=True)
class Shares:
    """Estimated tokens. Both dictionaries go by a tool's name, and have the largest first."""

    system: int = 0
    each_tool: dict[str, int] = field(default_factory=dict)
    history: int = 0
    results: dict[str, int] = field(default_factory=dict)  # these are part of the history
    hidden: int = 0  # the instructions that Claude's API adds to a request with tools

    @property
    def tools(self) -> int:
        return sum(self.each_tool.values())

    @property
    def total(self) -> int:
        return self.system + self.tools + self.hidden + self.history

    def percent(self, tokens: int) -> str:
        share = tokens / max(1, self.total)
        if 0 < share < 0.005:
            return "<1%"
        return f"{share:.0%}"

    def parts(self) -> dict[str, int]:
        """The parts that make up the total, without any that is empty."""
        tools = f"{len(self.each_tool)} tools"
        if len(self.each_tool) == 1:
            tools = "1 tool"
        parts = {
            "system prompt": self.system,
            tools: self.tools,
            "added by the API": self.hidden,
            "history": self.history,
        }
        return {name: tokens for name, tokens in parts.items() if tokens}

    def summary(self) -> str:
        return " · ".join(f"{name} {self.percent(tokens)}" for name, tokens in self.parts().items())


def shares(trace: Trace) -> Shares:
    """The shares of the main conversation's last request. A story gives the same with `story.shares()`."""
    main = Conversations(trace.records).main()
    if main is None:
        return Shares()
    return shares_of(main.latest)


def shares_of(request: Request) -> Shares:
    preamble = request.preamble
    hidden = 0
    if "claude" in request.model:
        hidden = cost.hidden_prompt(preamble.tools)
    return Shares(
        system=cost.estimate(preamble.system),
        each_tool=largest_first(preamble.tool_tokens),
        history=request.history.tokens,
        results=largest_first(request.history.results),
        hidden=hidden,
    )


def largest_first(tokens: dict[str, int]) -> dict[str, int]:
    names = sorted(tokens, key=lambda name: -tokens[name])
    return {name: tokens[name] for name in names}
