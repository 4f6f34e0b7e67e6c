"""A story as plain text."""

from textwrap import indent

from agentlab.agent.context import clip
from agentlab.views.story import Card, Story


def card_text(card: Card) -> str:
    lines = [f"{card.role}: {clip(card.text, 1200)}".rstrip()]
    for step in card.steps:
        lines.append(f"  -> {step.name}({clip(step.arguments, 400)}) {step.decision}".rstrip())
        lines += [indent(clip(step.diff, 1200), "     ")] if step.diff else []
        if step.result is not None:
            result = clip(step.result, 600).rstrip().replace("\n", "\n     ")
            lines.append(f"  {'<x' if step.failed else '<-'} {result}")
    return indent("\n".join(lines), "    " * card.depth)


def transcript(story: Story, cards: list[Card]) -> str:
    lines = [f"[{'; '.join(story.labels)}]", *map(card_text, cards)]
    lines += ["", "request  tools+system  re-sent      new   output  (cached)"] if story.bars else []
    for bar in story.sample():
        fixed, resent, new, output = bar.parts
        row = f"{bar.number:7} {fixed:13,} {resent:8,} {new:8,} {output:8,} {bar.cached:9,}"
        lines.append(f"{row}  {'sub-agent ' * bool(bar.depth)}{bar.mark}".rstrip())
    return "\n".join([*lines, story.summary(), *[story.delegation()] * bool(story.delegated)])
