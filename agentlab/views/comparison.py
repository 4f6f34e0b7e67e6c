"""A comparison of tool descriptions, as HTML and text."""

from collections import Counter, defaultdict

from agentlab.scores import Scores
from agentlab.views import style
from agentlab.views.style import AMBER, BLUE, GREEN, GREY, RED, SMALL, Picture, chip, div, escape, tint

VERDICTS = {"better": GREEN, "worse": RED, "cannot tell": GREY}
CELL = 17  # pixels, in a heat map of many tools
LARGE_CELL = 26
MOST_FLIPS = 10  # in the text version


def name_of(tool: str | None) -> str:
    return tool or "(no tool)"


def accuracy(report: Scores) -> Picture:
    title = "prompts with the right pick, and 95% interval"
    html = style.heading(title)
    lines = [title]
    for name in report.variants:
        low, high = report.interval[name]
        share = report.accuracy[name]
        said = "no answers"
        if report.scores[name]:
            said = f"{share:.0%} ({low:.0%} to {high:.0%}) of {len(report.scores[name])}"
        whisker = div(f"margin:2px 0 0 {low:.1%};width:{high - low:.1%};height:3px;background-color:{tint(GREY)};")
        bar = div(f"background-color:{tint(GREY, 0.15)};", style.stack([(share, BLUE)]))
        html += style.bar_row(name, bar + whisker, said, 80, 160)
        lines.append(f"{name:28} {said}")
    return Picture(html, "\n".join(lines))


def flips(report: Scores, first: str, second: str) -> list[str]:
    """A line for each prompt whose score changed, the losses first."""
    picks: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for trial in report.answered[first] + report.answered[second]:
        picks[trial.variant, trial.prompt][name_of(trial.picked)] += 1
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
    wrong = {trial.prompt: trial for trial in report.answered[variant] if trial.picked != trial.expected}
    if not wrong:
        return ""
    rows = [(prompt, name_of(trial.expected), name_of(trial.picked)) for prompt, trial in wrong.items()]
    return style.frame(style.table(["still missed", "right tool", "picked"], rows).html)


def heat_map(report: Scores, variant: str) -> Picture:
    counts = report.confusion(variant)
    wrong = []
    for (expected, picked), count in counts.most_common():
        if expected != picked:
            wrong.append(f"{name_of(expected)} taken for {name_of(picked)}: {count}")
    title = f"Confusions in {variant} · {report.picker}"
    text = "\n".join([title, *(wrong[:8] or ["none"])])
    return Picture(div(SMALL, escape(title)) + grid(counts), text)


def grid(counts: Counter[tuple[str | None, str | None]]) -> str:
    names = list(dict.fromkeys([expected for expected, _ in counts] + [picked for _, picked in counts]))
    top = max(counts.values(), default=1)
    size = LARGE_CELL
    if len(names) > 16:
        size = CELL
    square = f"width:{size}px;line-height:{size}px;text-align:center;font-size:10px;"
    label = "width:190px;font-size:11px;text-align:right;padding-right:6px;overflow:hidden;"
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
    return div("overflow-x:auto;", div(f"width:{200 + size * len(names)}px;", *rows))


def problems(report: Scores) -> list[str]:
    found = []
    for name in report.variants:
        errors = [trial.error for trial in report.trials if trial.variant == name and trial.error]
        if errors:
            found.append(f"{name}: {len(errors)} requests failed, and are not counted as wrong. {errors[0]}")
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
    charts = [accuracy(report), style.bar_chart("tool tokens a request, estimated", costs, widths=(80, 50))]
    first, *others = report.variants
    verdicts = [verdict(report, first, name) for name in others]

    html = [chip(report.picker, AMBER), style.columns(*charts, first=2)]
    html += [part.html for part in verdicts]
    html += [style.box(RED, escape(problem)) for problem in problems(report)]
    html += [style.details(f"What {name} took for what", heat_map(report, name).html) for name in report.variants]
    lines = [f"[{report.picker}]"]
    lines += [part.text for part in charts + verdicts]
    return Picture(style.frame(*html), "\n".join(lines + problems(report)))
