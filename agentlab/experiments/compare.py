"""Put the same prompts to several versions of a tool set, and see which tool is picked."""

import random
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from agentlab.agent.tools import Tool
from agentlab.cost import estimate, hidden_prompt
from agentlab.experiments.report import Report, Trial
from agentlab.messages import Json

Tools = Iterable[Tool | Json]
Case = tuple[str, str | None]


@dataclass(frozen=True)
class Pick:
    tool: str | None = None
    fits: bool | None = None  # whether the call's arguments fit its schema, where there was a call
    error: str = ""  # why there was no answer; not the same as a wrong one


def spec(tool: Tool | Json) -> Json:
    """A Tool, or a tool in Anthropic's shape or MCP's, as it would be sent."""
    if isinstance(tool, Tool):
        return tool.spec()
    if not isinstance(tool, dict) or not isinstance(tool.get("name"), str):
        raise ValueError(f"A tool needs a name, and this has none: {str(tool)[:80]}")
    schema = tool.get("input_schema") or tool.get("inputSchema") or {"type": "object", "properties": {}}
    if not isinstance(schema, dict) or not isinstance(description := tool.get("description") or "", str):
        raise ValueError(f"The tool {tool['name']} needs text as its description and an object as its schema.")
    return {"name": tool["name"], "description": description, "input_schema": schema}


def compare(
    variants: Mapping[str, Tools | Callable[[str], Tools]],
    cases: Iterable[Case],
    picker: Any,
    *,
    repeats: int = 1,
    seed: int = 0,
    same_as: Mapping[str, str] | None = None,
) -> Report:
    """Measure each variant on each case. The first variant is the one that the others are compared with.

    A variant is a list of tools, or a function from a prompt to the tools to offer for it. A picker is
    `model_picker(...)`, `embedding_picker()`, or any function from (tools, prompt) to a tool's name or None.
    `same_as` maps names that count as one answer, for a tool that a variant renames or merges.
    """
    cases = list(cases)
    same: dict[Any, Any] = dict(same_as or {})
    if not variants or not cases or repeats < 1:
        raise ValueError("A comparison needs at least one variant, one case and one repeat.")
    offers = {name: offered(name, tools, [prompt for prompt, _ in cases]) for name, tools in variants.items()}
    check_cases(
        cases, {tool["name"] for offer in offers.values() for tools in offer.values() for tool in tools} | {*same}
    )
    plan = [(name, prompt, right, n) for prompt, right in cases for n in range(repeats) for name in variants]
    questions = [(shuffled(offers[name][prompt], f"{seed} {n} {prompt}"), prompt) for name, prompt, _, n in plan]
    ask_all = getattr(picker, "pick_all", None)
    picks = ask_all(questions) if ask_all else [Pick(picker(*question)) for question in questions]
    trials = [
        Trial(
            name,
            prompt,
            n,
            same.get(right, right),
            same.get(p.tool, p.tool),
            p.fits,
            p.error,
            estimate(tools) + hidden_prompt(tools),
        )
        for (name, prompt, right, n), (tools, _), p in zip(plan, questions, picks, strict=True)
    ]
    return Report(trials, getattr(picker, "label", "your own picker"))


def offered(name: str, variant: Tools | Callable[[str], Tools], prompts: list[str]) -> dict[str, list[Json]]:
    def specs(tools: Tools) -> list[Json]:
        found = [spec(tool) for tool in tools]
        if len({tool["name"] for tool in found}) < len(found):
            raise ValueError(f"Two tools in the variant {name!r} have the same name.")
        return found

    return {p: specs(variant(p)) for p in prompts} if callable(variant) else dict.fromkeys(prompts, specs(variant))


def check_cases(cases: list[Case], names: set[str]) -> None:
    seen: dict[str, str | None] = {}
    for row, (prompt, right) in enumerate(cases, 1):
        if not isinstance(prompt, str) or not prompt.strip():
            raise ValueError(f"The case in row {row} has no prompt.")
        if right is not None and right not in names:
            raise ValueError(f"The case in row {row} expects {right!r}, but no variant has a tool of that name.")
        if seen.setdefault(prompt, right) != right:
            raise ValueError(f"The case in row {row} repeats an earlier prompt with a different tool.")


def shuffled(tools: list[Json], seed: str) -> list[Json]:
    """A model may favour the first tool. Every variant gets the same order for a prompt, so that cancels out."""
    tools = sorted(tools, key=lambda tool: tool["name"])
    random.Random(seed).shuffle(tools)
    return tools
