"""A story as HTML: the history on the left, the tokens on the right."""

from collections.abc import Callable
from functools import lru_cache

from agentlab.views import style
from agentlab.views.makeup import makeup_html
from agentlab.views.story import Bar, Card, Step, Story
from agentlab.views.style import AMBER, BLUE, GREEN, GREY, MONO, RED, SMALL, TEAL, VIOLET, chip, div, escape, tint
from agentlab.views.transcript import SIDE_REQUESTS, transcript

ROLES = {"user": TEAL, "assistant": VIOLET, "system": BLUE, "agent": GREY, "note": AMBER, "error": RED}
PARTS = {"tools and system": GREY, "re-sent history": AMBER, "new input": TEAL, "output": VIOLET}
DECISIONS = {"approved": GREEN, "denied": RED}
MOST_CHARACTERS = 1_500
MOST_CARDS = 40
LIVE_CARDS = 10
LONG_WAIT = 15  # seconds of silence after which a learner may wonder whether anything is happening


@lru_cache(maxsize=64)  # the live panel draws the same few cards again and again
def folded(text: str, look: str, limit: int | None, lines: int = 8, diff: bool = False) -> str:
    """Show the start of a text, and fold the rest away."""
    paint: Callable[[str], str] = escape
    head_lines = 2
    if diff:
        paint = coloured
        head_lines = lines // 2
    text = text.rstrip("\n")
    head = text
    if text.count("\n") >= lines or len(text) > lines * 70:
        first_lines = text.split("\n", head_lines)[:head_lines]
        head = "\n".join(first_lines)[: head_lines * 80]
    drawn = div(look, paint(head))
    rest = text[len(head) :].removeprefix("\n")
    if not rest:
        return drawn
    summary = f"{len(rest):,} more characters"
    if limit is not None and len(rest) > limit:
        rest = f"{rest[:limit]}\n[The inspector has the rest.]"
    return drawn + style.details(summary, div(look, paint(rest)))


def coloured(diff: str) -> str:
    lines = diff.split("\n")
    if diff.startswith("--- ") and "\n+++ " in diff:
        lines = lines[2:]
    rows = []
    for line in lines:
        look = "padding:0 4px;"
        if line.startswith("+"):
            look += f"background-color:{tint(GREEN, 0.2)};"
        elif line.startswith("-"):
            look += f"background-color:{tint(RED, 0.2)};"
        elif line[:1] in ("@", " ", ""):
            look += "opacity:0.7;"
        rows.append(div(look, escape(line or " ")))
    return "".join(rows)


def result_html(text: str, failed: bool, limit: int | None) -> str:
    """A long error keeps its last lines in view, since that is where a command says what failed."""
    start, *last_lines = text.rstrip().rsplit("\n", 2)
    ending = "\n".join(last_lines)
    if failed and start.count("\n") >= 6 and len(ending) <= 400:
        return folded(start, MONO, limit, 6) + div(MONO, escape(ending))
    return folded(text, MONO, limit)


def step_html(step: Step, place: str, limit: int | None) -> str:
    arguments = step.arguments
    if limit is not None:
        arguments = arguments[:400]
    call = f"<b>{escape(step.name)}</b>({escape(arguments)})"
    if step.decision:
        call += " " + chip(step.decision, DECISIONS[step.decision])
    parts = [div(f"{MONO}padding:4px 8px;", call)]
    if step.diff and step.diff != f"$ {step.input.get('command')}":
        parts.append(div("padding:0 4px 4px 4px;", folded(step.diff, MONO, limit, 20, diff=True)))
    if step.result is not None:
        colour = TEAL
        title = "↳ tool_result"
        if step.failed:
            colour = RED
            title = "<b>✗ tool_result: error</b>"
        result = result_html(step.result, step.failed, limit)
        parts.append(div(f"background-color:{tint(colour, 0.13)};padding:3px 8px;", div(SMALL, title, place), result))
    return div(f"border:1px solid {tint(GREY, 0.35)};border-radius:6px;margin:5px 0 2px 0;", *parts)


def title_html(card: Card) -> str:
    if card.index is None:
        return ""
    who = card.role
    if card.role == "agent":
        who = "user, written by the agent's own code"
    facts = [f"messages[{card.index}]"]
    if card.depth:
        facts.append("of a sub-agent")
    if card.thinking:
        facts.append("with thinking")
    if card.follows_results and card.text:
        facts.append("after the results")
    return f'<b style="font-size:12px;">{escape(who)}</b> <span style="{SMALL}">{" · ".join(facts)}</span>'


def card_html(card: Card, limit: int | None = MOST_CHARACTERS) -> str:
    parts = [title_html(card)]
    if card.role == "agent":  # mostly the output of a check that failed
        parts.append(result_html(card.text, True, limit))
    elif card.text:
        parts.append(folded(card.text, style.PROSE, limit, 12))
    for step in card.steps:
        place = ""
        if card.role == "assistant":
            place = " · " + (step.fate or f"sent back in messages[{step.index}]")
        parts.append(step_html(step, place, limit))
    return style.box(ROLES.get(card.role, GREY), *parts, style=f"margin-left:{24 * card.depth}px;")


def bar_html(bar: Bar, tallest: int) -> str:
    shares = [part / tallest for part in bar.parts]
    drawn = style.stack(zip(shares, PARTS.values(), strict=True))
    if bar.cached:
        drawn += div("margin-top:1px;", style.stack([(bar.cached / tallest, BLUE)], 3))
    label = str(bar.number)
    if bar.depth:
        label = f"↳{label}"
    if bar.side:
        label += " side"
    mark = ""
    if bar.mark:
        mark = div(f"{SMALL}margin:5px 0 0 36px;", "✂ ", escape(bar.mark))
    if bar.lost_cache:
        mark += div("margin:5px 0 0 36px;", chip("lost the cache", RED))
    return mark + style.bar_row(label, drawn, f"{bar.total:,}", 36)


def legend_row(name: str, colour: style.Colour, tokens: int, whole: int, height: int = 10) -> str:
    return div(
        f"{style.ROW}font-size:12px;",
        div(f"width:10px;height:{height}px;margin-right:7px;background-color:{tint(colour)};"),
        div("flex:1;", name),
        div("", f"{tokens:,}"),
        div(f"{SMALL}width:40px;text-align:right;", f"{tokens / whole:.0%}"),
    )


def chart_html(story: Story) -> str:
    whole = max(1, sum(story.totals))
    legend = []
    for name, tokens in zip(PARTS, story.totals, strict=True):
        legend.append(legend_row(name, PARTS[name], tokens, whole))
    if story.cached:
        legend.append(legend_row("input read from the cache", BLUE, story.cached, whole, height=3))

    bars = story.sample()
    title = "estimated tokens per request"
    notes = []
    if len(bars) < len(story.bars):
        notes.append(f"Showing {len(bars)} of {len(story.bars):,} requests.")
    if not story.estimated:
        title = "tokens per request"
        notes.append("The totals are the source's. The split of the input is estimated.")
    if story.delegated:
        notes.append(story.delegation())

    parts = [style.heading(title)]
    parts += [bar_html(bar, story.tallest) for bar in bars]
    parts.append(div(f"border-top:1px solid {tint(GREY, 0.35)};margin-top:8px;padding-top:6px;", *legend))
    parts.append(div(f"{SMALL}margin-top:4px;", escape(" ".join(notes))))
    return "".join(parts)


def source_chip(label: str) -> str:
    if label.startswith("live"):
        return chip(label, GREEN)
    if label.startswith("recorded") and "stand-in" not in label:
        return chip(label, BLUE)
    return chip(label, AMBER)


def side_html(story: Story, limit: int | None) -> str:
    if not story.side_cards:
        return ""
    cards = story.side_cards
    drawn = []
    if limit is not None and len(cards) > LIVE_CARDS:
        drawn.append(div(SMALL, f"{len(cards) - LIVE_CARDS:,} earlier cards are left out here."))
        cards = cards[-LIVE_CARDS:]
    drawn += [card_html(card, limit) for card in cards]
    return style.details(SIDE_REQUESTS, "".join(drawn))


def page(story: Story, history: str, limit: int | None = MOST_CHARACTERS) -> str:
    sources = " ".join(source_chip(label) for label in story.labels)
    top = div(
        f"{style.ROW}flex-wrap:wrap;",
        div("flex:1;min-width:200px;", sources),
        div("font-size:12px;", escape(story.summary())),
    )
    request = story.last_request()
    if request:
        top += makeup_html(request, limit)
    history += side_html(story, limit)
    columns = [div("flex:3;min-width:320px;margin-right:18px;", style.heading("history"), history)]
    if story.bars:
        columns.append(div("flex:2;min-width:230px;", chart_html(story)))
    return style.frame(top, div("display:flex;flex-wrap:wrap;", *columns))


def live_html(story: Story, every_card: bool = False) -> str:
    """Unless `every_card`, only the latest, so that an update costs the same however long the run has been."""
    earlier = len(story.cards) - LIVE_CARDS
    limit = 600
    if every_card:
        limit = MOST_CHARACTERS
    drawn = []
    if earlier > 0 and every_card:
        hidden = [card_html(card) for card in story.cards[:earlier]]
        drawn.append(style.details(f"{earlier:,} earlier cards", "".join(hidden)))
    elif earlier > 0:
        drawn.append(div(SMALL, f"{earlier:,} earlier cards, which can be opened when the run pauses"))
    drawn += [card_html(card, limit) for card in story.cards[-LIVE_CARDS:]]
    if story.typing is not None:
        drawn.append(style.box(VIOLET, div(style.PROSE, escape(story.typing[-1500:]), "▍")))
    # A reversed column stays scrolled to its end.
    look = "display:flex;flex-direction:column-reverse;max-height:440px;overflow-y:auto;"
    return page(story, div(look, div("", *drawn)), limit)


def wait_html(story: Story) -> str:
    if not story.silence:
        return ""
    words = f"Waiting for the model: {story.silence} s"
    if story.silence >= LONG_WAIT:
        words += ". A local model can take minutes to load and to read a request. To give up, interrupt the kernel."
    return style.box(VIOLET, words, style="max-width:1100px;")


def question_html(title: str, detail: str) -> str:
    preview = div(f"{MONO}max-height:320px;overflow-y:auto;", coloured(detail))
    return style.box(AMBER, f"<b>May the agent do this? {escape(title)}</b>", preview, style="font-size:13px;")


def picture(story: Story, whole: bool = False, every_card: bool = False) -> style.Picture:
    """`every_card` keeps the middle of a long run, folded. `whole` unfolds it, and cuts no text short."""
    if whole:
        drawn = [card_html(card, None) for card in story.cards]
        return style.Picture(page(story, "".join(drawn), None), transcript(story, story.cards))
    cards = story.outline(MOST_CARDS)
    if every_card:
        cards = story.cards
    drawn = [card_html(card) for card in cards]
    if len(drawn) > 12:
        middle = drawn[3:-3]
        fold = style.details(f"{len(middle)} more cards", "".join(middle))
        drawn[3:-3] = [div("margin:8px 0;", fold)]
    return style.Picture(page(story, "".join(drawn)), transcript(story, cards))
