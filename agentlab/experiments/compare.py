"""Put the same prompts to several versions of a tool set, and see which tool is picked."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from agentlab.agent.tools import Tool
from agentlab.cost import estimate, hidden_prompt
from agentlab.experiments.cases import NO_TOOL, Case, Expectation, read_cases
from agentlab.experiments.questions import Pick, Question, in_order, order_for, shuffled
from agentlab.experiments.report import Report, Trial
from agentlab.experiments.specs import spec
from agentlab.messages import Json

__all__ = ["Case", "PerCase", "Pick", "Tools", "Variant", "check_cases", "compare", "offered", "shuffled", "spec"]

Tools = Iterable[Tool | Json]
ToolsFor = Callable[[str], Tools]


class PerCase(list[Tools]):
    """A variant with tools of their own for each case, in the cases' order, as public test sets have."""


Offer = Tools | ToolsFor | PerCase


@dataclass(frozen=True)
class Variant:
    """For a variant that differs in more than its tools. What it leaves out is the experiment's."""

    tools: Offer
    system: str | None = None
    picker: Any = None


def compare(
    variants: Mapping[str, Offer | Variant],
    cases: Iterable[Case],
    picker: Any = None,
    *,
    repeats: int = 1,
    seed: int = 0,
    same_as: Mapping[str, str] | None = None,
    system: str = "",
    orders: int = 4,
) -> Report:
    """Measure each variant on each case. The first variant is the one that the others are compared with.

    A variant is a list of tools, a function from a prompt to the tools to offer for it, or a `Variant`. A picker is
    `model_picker(...)`, `embedding_picker()`, or any function from (tools, prompt) to a tool's name or None.
    `same_as` maps names that count as one answer, for a tool that a variant renames or merges.
    """
    cases = list(cases)
    same = dict(same_as or {})
    if not variants or not cases or repeats < 1 or orders < 1:
        raise ValueError("A comparison needs at least one variant, one case, one repeat and one order.")
    setups = {name: completed(name, variant, system, picker) for name, variant in variants.items()}
    check_systems_are_read(setups)
    prompts = [case[0] for case in cases]
    offers = {name: offered_in_turn(name, setup.tools, prompts) for name, setup in setups.items()}
    own_tools = any(isinstance(setup.tools, PerCase) for setup in setups.values())
    expectations = read_cases(cases, names_in(offers) | set(same), may_repeat=own_tools)
    plan = [(row, repeat) for row in range(len(cases)) for repeat in range(repeats)]

    columns = []  # for each variant, a trial for each step of the plan
    for name, setup in setups.items():
        questions = []
        for row, repeat in plan:
            case = expectations[row]
            order = order_for(case.prompt, repeat, seed, orders)
            tools = in_order(offers[name][row], order, seed, orders, same)
            earlier_seed = f"{seed} {repeat} {case.prompt}"
            questions.append(Question(tools, case.prompt, setup.system or "", bool(case.arguments), earlier_seed))
        columns.append(questions)
    picks = ask_all([setup.picker for setup in setups.values()], columns)

    trials = []
    for step, (row, repeat) in enumerate(plan):
        for column, name in enumerate(setups):
            trials.append(score(name, repeat, expectations[row], columns[column][step], picks[column][step], same))
    labels = [getattr(setup.picker, "label", "your own picker") for setup in setups.values()]
    return Report(trials, "; ".join(dict.fromkeys(labels)))


def completed(name: str, variant: Offer | Variant, system: str, picker: Any) -> Variant:
    if not isinstance(variant, Variant):
        variant = Variant(variant)
    if variant.system is None:
        variant = replace(variant, system=system)
    if variant.picker is None:
        variant = replace(variant, picker=picker)
    if variant.picker is None:
        raise ValueError(f"The variant {name!r} has no picker. Give one to `compare`, or to its Variant.")
    return variant


def check_systems_are_read(setups: dict[str, Variant]) -> None:
    for name, setup in setups.items():
        if setup.system and not hasattr(setup.picker, "answer"):
            raise ValueError(f"The variant {name!r} has a system prompt, which only a model can read. Use a model.")


def offered(name: str, variant: Offer, prompts: list[str]) -> dict[str, list[Json]]:
    return dict(zip(prompts, offered_in_turn(name, variant, prompts), strict=True))


def offered_in_turn(name: str, variant: Offer, prompts: list[str]) -> list[list[Json]]:
    """The tools that a variant offers for each case."""

    def specs(tools: Tools) -> list[Json]:
        found = [spec(tool) for tool in tools]
        if len({tool["name"] for tool in found}) < len(found):
            raise ValueError(f"Two tools in the variant {name!r} have the same name.")
        return found

    if isinstance(variant, PerCase):
        if len(variant) != len(prompts):
            raise ValueError(f"The variant {name!r} has tools for {len(variant)} cases, but there are {len(prompts)}.")
        return [specs(tools) for tools in variant]
    if callable(variant):
        return [specs(variant(prompt)) for prompt in prompts]
    return [specs(variant)] * len(prompts)


def names_in(offers: dict[str, list[list[Json]]]) -> set[str]:
    names: set[str] = set()
    for offer in offers.values():
        for tools in offer:
            names.update(tool["name"] for tool in tools)
    return names


def check_cases(cases: list[Case], names: set[str]) -> None:
    read_cases(cases, names)


def ask_all(pickers: list[Any], columns: list[list[Question]]) -> list[list[Pick]]:
    """Each picker gets all its questions at once, so that it can put them in the cheapest order."""
    picks: list[list[Pick]] = [[] for _ in columns]
    for picker in {id(picker): picker for picker in pickers}.values():
        places = [place for place, other in enumerate(pickers) if other is picker]
        questions = [question for place in places for question in columns[place]]
        answers = iter(ask(picker, questions))
        for place in places:
            picks[place] = [next(answers) for _ in columns[place]]
    return picks


def ask(picker: Any, questions: list[Question]) -> list[Pick]:
    if hasattr(picker, "answer"):
        return list(picker.answer(questions))
    if hasattr(picker, "pick_all"):
        return list(picker.pick_all([(question.tools, question.prompt) for question in questions]))
    return [as_pick(picker(question.tools, question.prompt)) for question in questions]


def as_pick(answer: Any) -> Pick:
    """A picker of your own returns a name, None, or a name and its arguments."""
    if isinstance(answer, tuple):
        name, arguments = answer
        return Pick(name, arguments=arguments)
    return Pick(answer)


def score(variant: str, repeat: int, case: Expectation, question: Question, pick: Pick, same: Json) -> Trial:
    accepted = tuple(dict.fromkeys(same.get(tool or "", tool) for tool in case.tools))
    picked = same.get(pick.tool or "", pick.tool)
    expected = accepted[0]
    if len(accepted) > 1:
        expected = "|".join(tool or NO_TOOL for tool in accepted)
    values_right = None
    if case.arguments and picked in accepted and pick.arguments is not None:
        values_right = case.has_right_values(pick.arguments)
    return Trial(
        variant=variant,
        prompt=case.prompt,
        repeat=repeat,
        expected=expected,
        picked=picked,
        arguments_fit=pick.fits,
        error=pick.error,
        tool_tokens=estimate(question.tools) + hidden_prompt(question.tools),
        tool_right=picked in accepted,
        arguments=pick.arguments,
        expected_arguments=case.wanted(),
        arguments_right=values_right,
    )
