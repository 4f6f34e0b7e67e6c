"""A story as HTML: the history on the left, the tokens on the right."""

from functools import lru_cache

from agentlab.views import style
from agentlab.views.story import Bar, Card, Step, Story
from agentlab.views.style import AMBER, BLUE, GREEN, GREY, MONO, RED, SMALL, TEAL, VIOLET, chip, div, escape, tint
from agentlab.views.transcript import transcript

ROLES = {"user": TEAL, "assistant": VIOLET, "agent": GREY, "note": AMBER, "error": RED}
PARTS = {"tools and system": GREY, "re-sent history": AMBER, "new input": TEAL, "output": VIOLET}
MOST_CHARACTERS, MOST_CARDS = 1_500, 40


@lru_cache(maxsize=64)  # the live panel draws the same few cards again and again
def folded(text: str, look: str, limit: int | None, lines: int = 8, diff: bool = False) -> str:
    """Show the start of a text, and fold the rest away."""
    text = text.rstrip("\n")
    head = text
    if text.count("\n") >= lines or len(text) > lines * 70:
        lines = lines // 2 if diff else 2
        head = "\n".join(text.split("\n", lines)[:lines])[: lines * 80]
    rest = text[len(head) :].removeprefix("\n")
    shown = rest if limit is None or len(rest) <= limit else f"{rest[:limit]}\n[The inspector has the rest.]"
    paint = coloured if diff else escape
    more = style.details(f"{len(rest):,} more characters", div(look, paint(shown))) if rest else ""
    return div(look, paint(head)) + more


def coloured(diff: str) -> str:
    rows = []
    lines = diff.split("\n")
    for line in lines[2:] if diff.startswith("--- ") and "\n+++ " in diff else lines:
        colour = {"+": GREEN, "-": RED}.get(line[:1])
        look = f"background-color:{tint(colour, 0.2)};" if colour else "opacity:0.7;" * (line[:1] in "@ ")
        rows.append(div(f"padding:0 4px;{look}", escape(line or " ")))
    return "".join(rows)


def result_html(text: str, failed: bool, limit: int | None) -> str:
    """A long error keeps its last lines in view, since that is where a command says what failed."""
    start, *ending = text.rstrip().rsplit("\n", 2)
    if failed and start.count("\n") >= 6 and sum(map(len, ending)) < 400:
        return folded(start, MONO, limit, 6) + div(MONO, escape("\n".join(ending)))
    return folded(text, MONO, limit)


def step_html(step: Step, place: str, limit: int | None) -> str:
    decision = " " + chip(step.decision, GREEN if step.decision == "approved" else RED) if step.decision else ""
    call = f"<b>{escape(step.name)}</b>({escape(step.arguments[: limit and 400])})"
    parts = [div(f"{MONO}padding:4px 8px;", call, decision)]
    if step.diff and step.diff != f"$ {step.input.get('command')}":
        parts.append(div("padding:0 4px 4px 4px;", folded(step.diff, MONO, limit, 20, diff=True)))
    if step.result is not None:
        colour = RED if step.failed else TEAL
        title = div(SMALL, "<b>✗ tool_result: error</b>" if step.failed else "↳ tool_result", place)
        result = result_html(step.result, step.failed, limit)
        parts.append(div(f"background-color:{tint(colour, 0.13)};padding:3px 8px;", title, result))
    return div(f"border:1px solid {tint(GREY, 0.35)};border-radius:6px;margin:5px 0 2px 0;", *parts)


def card_html(card: Card, limit: int | None = MOST_CHARACTERS) -> str:
    title = ""
    if card.index is not None:
        who = "user, written by the agent's own code" if card.role == "agent" else card.role
        facts = [
            f"messages[{card.index}]",
            *["of a sub-agent"] * bool(card.depth),
            *["with thinking"] * card.thinking,
        ]
        title = f'<b style="font-size:12px;">{escape(who)}</b> <span style="{SMALL}">{" · ".join(facts)}</span>'
    if card.role == "agent":  # mostly the output of a check that failed
        text = result_html(card.text, True, limit)
    else:
        text = folded(card.text, style.PROSE, limit, 12) if card.text else ""
    place = f" · sent back in messages[{(card.index or 0) + 1}]" * (card.role == "assistant")
    steps = (step_html(step, place, limit) for step in card.steps)
    return style.box(ROLES.get(card.role, GREY), title, text, *steps, style=f"margin-left:{24 * card.depth}px;")


def bar_html(bar: Bar, tallest: int) -> str:
    drawn = style.stack((part / tallest, colour) for part, colour in zip(bar.parts, PARTS.values(), strict=True))
    if bar.cached:
        drawn += div("margin-top:1px;", style.stack([(bar.cached / tallest, BLUE)], 3))
    mark = div(f"{SMALL}margin:5px 0 0 36px;", "✂ ", escape(bar.mark)) if bar.mark else ""
    return mark + style.bar_row(f"{'↳' * bool(bar.depth)}{bar.number}", drawn, f"{bar.total:,}", 36)


def chart_html(story: Story) -> str:
    bars, whole = story.sample(), max(1, sum(story.totals))
    rows = [*zip(PARTS, PARTS.values(), story.totals, strict=True)]
    rows += [("input read from the cache", BLUE, story.cached)] if story.cached else []
    legend = (
        div(
            f"{style.ROW}font-size:12px;",
            div(f"width:10px;height:{3 if colour == BLUE else 10}px;margin-right:7px;background-color:{tint(colour)};"),
            div("flex:1;", name),
            div("", f"{tokens:,}"),
            div(f"{SMALL}width:40px;text-align:right;", f"{tokens / whole:.0%}"),
        )
        for name, colour, tokens in rows
    )
    notes = [f"Showing {len(bars)} of {len(story.bars):,} requests."] * (len(bars) < len(story.bars))
    notes += ["The totals are the source's. The split of the input is estimated."] * (not story.estimated)
    if story.delegated:
        notes.append(story.delegation())
    return "".join(
        [
            style.heading("estimated tokens per request" if story.estimated else "tokens per request"),
            *(bar_html(bar, story.tallest) for bar in bars),
            div(f"border-top:1px solid {tint(GREY, 0.35)};margin-top:8px;padding-top:6px;", *legend),
            div(f"{SMALL}margin-top:4px;", escape(" ".join(notes))),
        ]
    )


def page(story: Story, history: str) -> str:
    sources = " ".join(chip(label, GREEN if label.startswith("live") else AMBER) for label in story.labels)
    top = div(
        f"{style.ROW}flex-wrap:wrap;",
        div("flex:1;min-width:200px;", sources),
        div("font-size:12px;", escape(story.summary())),
    )
    left = div("flex:3;min-width:320px;margin-right:18px;", style.heading("history"), history)
    right = div("flex:2;min-width:230px;", chart_html(story)) if story.bars else ""
    return style.frame(top, div("display:flex;flex-wrap:wrap;", left, right))


def live_html(story: Story) -> str:
    """Only the latest cards, so that an update costs the same however long the run has been."""
    cards = [card_html(card, 600) for card in story.cards[-10:]]
    if len(story.cards) > 10:
        cards.insert(0, div(SMALL, f"{len(story.cards) - 10:,} earlier cards"))
    if story.typing is not None:
        cards.append(style.box(VIOLET, div(style.PROSE, escape(story.typing[-1500:]), "▍")))
    # A reversed column stays scrolled to its end.
    return page(
        story, div("display:flex;flex-direction:column-reverse;max-height:440px;overflow-y:auto;", div("", *cards))
    )


def picture(story: Story, whole: bool = False) -> style.Picture:
    cards = story.cards if whole else story.outline(MOST_CARDS)
    drawn = [card_html(card, None if whole else MOST_CHARACTERS) for card in cards]
    if len(drawn) > 12 and not whole:
        drawn[3:-3] = [div("margin:8px 0;", style.details(f"{len(drawn) - 6} more cards", "".join(drawn[3:-3])))]
    return style.Picture(page(story, "".join(drawn)), transcript(story, cards))
