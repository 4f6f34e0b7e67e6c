"""A story as plain text."""

from textwrap import indent

from agentlab.agent.context import clip
from agentlab.views.makeup import makeup_text
from agentlab.views.story import Bar, Card, Story

SIDE_REQUESTS = "Side requests, which are no part of this conversation"
MOST_SIDE_CARDS = 10


def card_text(card: Card) -> str:
    lines = [f"{card.role}: {clip(card.text, 1200)}".rstrip()]
    for step in card.steps:
        lines.append(f"  -> {step.name}({clip(step.arguments, 400)}) {step.decision}".rstrip())
        if step.diff:
            lines.append(indent(clip(step.diff, 1200), "     "))
        if step.result is not None:
            arrow = "<-"
            if step.failed:
                arrow = "<x"
            result = clip(step.result, 600).rstrip().replace("\n", "\n     ")
            lines.append(f"  {arrow} {result}")
    return indent("\n".join(lines), "    " * card.depth)


def bar_text(bar: Bar) -> str:
    fixed, resent, new, output = bar.parts
    row = f"{bar.number:7} {fixed:13,} {resent:8,} {new:8,} {output:8,} {bar.cached:9,}  "
    if bar.depth:
        row += "sub-agent "
    if bar.side:
        row += "side request "
    if bar.lost_cache:
        row += "lost the cache "
    return (row + bar.mark).rstrip()


def side_text(cards: list[Card]) -> list[str]:
    lines = [f"{SIDE_REQUESTS}:"]
    if len(cards) > MOST_SIDE_CARDS:
        lines.append(f"    ({len(cards) - MOST_SIDE_CARDS:,} earlier cards are left out here.)")
    return lines + [indent(card_text(card), "    ") for card in cards[-MOST_SIDE_CARDS:]]


def transcript(story: Story, cards: list[Card]) -> str:
    lines = [f"[{'; '.join(story.labels)}]"]
    lines += [card_text(card) for card in cards]
    if story.side_cards:
        lines += ["", *side_text(story.side_cards)]
    request = story.last_request()
    if request:
        lines += ["", *makeup_text(request)]
    if story.bars:
        lines += ["", "request  tools+system  re-sent      new   output  (cached)"]
    lines += [bar_text(bar) for bar in story.sample()]
    lines.append(story.summary())
    if story.delegated:
        lines.append(story.delegation())
    return "\n".join(lines)
