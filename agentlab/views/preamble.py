"""What goes ahead of the messages in every request: the tools and the system prompt."""

import json
from dataclasses import dataclass
from functools import cached_property

from agentlab import cost
from agentlab.messages import Json, blocks, text_of
from agentlab.shapes import plain_part
from agentlab.wire.steady import steady


@dataclass
class Preamble:
    """It holds no cache marks, so two are equal if the model would read the same."""

    system: str
    tools: list[Json]

    @classmethod
    def of(cls, settings: Json) -> "Preamble":
        tools = []
        if isinstance(settings.get("tools"), list):
            # A deferred tool is sent, but the model does not read it until it looks it up.
            tools = [plain_part(tool) for tool in blocks(settings["tools"]) if not tool.get("defer_loading")]
        return cls(text_of(settings.get("system")), tools)

    @cached_property
    def by_name(self) -> dict[str, Json]:
        return {name_of(tool): tool for tool in self.tools}

    @cached_property
    def tool_tokens(self) -> dict[str, int]:
        tokens: dict[str, int] = {}
        for tool in self.tools:
            text = json.dumps(tool, ensure_ascii=False, separators=(",", ":"))
            name = name_of(tool)
            tokens[name] = tokens.get(name, 0) + cost.estimate(steady(text))
        return tokens


def name_of(tool: Json) -> str:
    return str(tool.get("name") or tool.get("type") or "(no name)")
