"""A comparison of tool descriptions, as HTML and text."""

from collections import Counter, defaultdict

from agentlab.scores import RIGHT, Scores
from agentlab.views import outcomes, style
from agentlab.views.outcomes import THE_REST, name_of
from agentlab.views.style import AMBER, BLUE, GREEN, GREY, RED, SMALL, Picture, chip, div, escape, tint

VERDICTS = {"better": GREEN, "worse": RED, "cannot tell": GREY}
CELL = 17  # pixels, in a heat map of many tools
LARGE_CELL = 26
MOST_FLIPS = 10  # this and the next are for the text version
MOST_CONFUSIONS = 8
LETTER = 7  # pixels, roughly


def room_for(names: list[str], least: int, most: int) -> int:
    """The width for a column of names. A longer name wraps, since it is often the end that tells two apart."""
    longest = max((len(name) for name in names), default=0)
    return max(least, min(most, LETTER * longest))


def accuracy(report: Scores) -> Picture:
    title = "prompts with the right pick, and 95% interval"
    html = style.heading(title)
    lines = [title]
    room = room_for(report.variants, 80, 200)
    for name in report.variants:
        low, high = report.interval[name]
        share = report.accuracy[name]
        said = "no answers"
        if report.scores[name]:
            said = f"{share:.0%} ({low:.0%} to {high:.0%}) of {len(report.scores[name])}"
        whisker = div(f"margin:2px 0 0 {low:.1%};width:{high - low:.1%};height:3px;background-color:{tint(GREY)};")
        bar = div(f"background-color:{tint(GREY, 0.15)};", style.stack([(share, BLUE)]))
        html += style.bar_row(name, bar + whisker, said, room, 160)
        lines.append(f"{name:28} {said}")
    return Picture(html, "\n".join(lines))


def flips(report: Scores, first: str, second: str) -> list[str]:
    """A line for each prompt whose score changed, the losses first."""
    picks: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for trial in report.answered[first] + report.answered[second]:
        picks[trial.variant, trial.prompt][outcomes.in_brief(trial)] += 1
    changes = report.flipped(first, second)
    lines = []
    for prompt in sorted(changes, key=changes.__getitem__):
        sign = "-"
        if changes[prompt] > 0:
            sign = "+"
        lines.append(f"{sign} {prompt}  [{'/'.join(picks[first, prompt])} → {'/'.join(picks[second, prompt])}]")
    return lines


def misses(report: Scores, variant: str) -> str:
    """The prompts that a variant gets wrong, as HTML."""
    wrong = [trial for trial in report.answered[variant] if trial.outcome != RIGHT]
    if not wrong:
        return ""
    return style.frame(outcomes.table("still missed", wrong))


def heat_map(report: Scores, variant: str) -> Picture:
    counts = report.confusion(variant)
    wrong = []
    for (expected, picked), count in counts.most_common():
        if expected != picked:
            wrong.append(f"{name_of(expected)} taken for {name_of(picked)}: {count}")
    title = f"Confusions in {variant} · {report.picker}"
    lines = wrong[:MOST_CONFUSIONS] or ["none"]
    if len(wrong) > MOST_CONFUSIONS:
        lines.append(f"and {len(wrong) - MOST_CONFUSIONS} more. {THE_REST}")
    text = "\n".join([title, *lines])
    return Picture(div(SMALL, escape(title)) + grid(counts), text)


def grid(counts: Counter[tuple[str | None, str | None]]) -> str:
    names = list(dict.fromkeys([expected for expected, _ in counts] + [picked for _, picked in counts]))
    top = max(counts.values(), default=1)
    size = LARGE_CELL
    if len(names) > 16:
        size = CELL
    room = room_for([f"{name_of(name)} 00" for name in names], 190, 340)
    square = f"width:{size}px;"
    label = f"width:{room}px;padding-right:6px;text-align:right;line-height:1.2;"
    numbers = [div(square, str(place + 1)) for place in range(len(names))]
    rows = [div(style.ROW, div(label, "right tool ↓ picked →"), *numbers)]
    for place, expected in enumerate(names):
        cells = []
        gap = 0  # empty squares are not drawn, which keeps a map of 40 tools small
        for picked in names:
            count = counts[expected, picked]
            if not count:
                gap += 1
                continue
            colour = RED
            if picked == expected:
                colour = GREEN
            shade = tint(colour, 0.2 + 0.6 * count / top)
            cells.append(div(f"{square}margin-left:{gap * size}px;background-color:{shade};", str(count)))
            gap = 0
        stripe = tint(GREY, 0.05)
        if place % 2:
            stripe = tint(GREY, 0.12)
        lane = f"display:flex;width:{size * len(names)}px;height:{size}px;background-color:{stripe};"
        rows.append(div(style.ROW, div(label, escape(f"{name_of(expected)} {place + 1}")), div(lane, *cells)))
    inherited = f"font-size:11px;line-height:{size}px;text-align:center;overflow-wrap:anywhere;"  # said once, for size
    return div("overflow-x:auto;", div(f"width:{room + 10 + size * len(names)}px;{inherited}", *rows))


def problems(report: Scores) -> list[str]:
    found = []
    for name in report.variants:
        errors = [trial.error for trial in report.trials if trial.variant == name and trial.error]
        if errors:
            said = f"{name}: {len(errors)} requests failed, and are not counted as wrong. {errors[0]}"
            others = len(set(errors)) - 1
            if others:
                said += f" (and {others} more with other words. {THE_REST})"
            found.append(said)
        unfit = [trial for trial in report.answered[name] if trial.arguments_fit is False]
        if unfit:
            found.append(f"{name}: {len(unfit)} calls had arguments that do not fit the schema.")
    return found


def verdict(report: Scores, first: str, second: str) -> Picture:
    difference = report.difference(first, second)
    flipped = flips(report, first, second)
    headline = f"{second} against {first}: {difference.verdict}"
    said = f"<b>{escape(headline)}.</b> {escape(str(difference))}"
    html = style.box(VERDICTS[difference.verdict], said, flips_html(flipped), style="margin-top:8px;")
    lines = [f"{headline}. {difference}"]
    lines += [f"  {line}" for line in flipped[:MOST_FLIPS]]
    if len(flipped) > MOST_FLIPS:
        lines.append(f"  and {len(flipped) - MOST_FLIPS} more")
    return Picture(html, "\n".join(lines))


def flips_html(flipped: list[str]) -> str:
    if not flipped:
        return ""
    colours = {"+": GREEN, "-": RED}
    listed = [style.box(colours[line[0]], escape(line), style="padding:1px 8px;") for line in flipped]
    summary = f"{len(flipped)} prompts flipped"
    if len(flipped) == 1:
        summary = "1 prompt flipped"
    return style.details(summary, "".join(listed))


def picture(report: Scores) -> Picture:
    costs = [(name, report.tokens[name], f"{report.tokens[name]:,}") for name in report.variants]
    widths = (room_for(report.variants, 80, 140), 50)
    charts = [accuracy(report), style.bar_chart("tool tokens a request, estimated", costs, widths)]
    first, *others = report.variants
    parts = [outcomes.tally(report)]
    parts += [verdict(report, first, name) for name in others]
    parts += [Picture(style.box(AMBER, escape(note)), note) for note in outcomes.unscored(report)]
    parts += [Picture(style.box(RED, escape(problem)), problem) for problem in problems(report)]
    for name in report.variants:
        calls = outcomes.faulty_calls(report, name)
        if calls:
            parts.append(calls)

    html = [chip(report.picker, AMBER), style.columns(*charts, first=2)]
    html += [part.html for part in parts]
    html += [style.details(f"What {name} took for what", heat_map(report, name).html) for name in report.variants]
    lines = [f"[{report.picker}]"]
    lines += [part.text for part in charts + parts]
    return Picture(style.frame(*html), "\n".join(lines))


def page(report: Scores) -> str:
    """A whole HTML document: the picture, and below it every trial, the misses first."""
    body = [picture(report).html]
    for name in report.variants:
        trials = [trial for trial in report.trials if trial.variant == name]
        trials.sort(key=lambda trial: trial.outcome == RIGHT)
        body.append(f"<h3>Every trial of {escape(name)}</h3>")
        body.append(style.frame(outcomes.table("prompt", trials)))
    head = '<meta charset="utf-8"><meta name="color-scheme" content="light dark"><title>An agentlab comparison</title>'
    look = "font-family:system-ui,sans-serif;max-width:1130px;margin:24px auto;overflow-wrap:anywhere;"
    return f'<!doctype html><html lang="en">{head}<body style="{look}">{"".join(body)}</body></html>'
