"""A comparison of tool descriptions, as HTML and text."""

from collections import Counter
from typing import TYPE_CHECKING

from agentlab.views import style
from agentlab.views.style import AMBER, BLUE, GREEN, GREY, RED, SMALL, Picture, chip, div, escape, tint

if TYPE_CHECKING:
    from agentlab.experiments.report import Report

VERDICTS = {"better": GREEN, "worse": RED, "cannot tell": GREY}
CELL = 17  # pixels


def name_of(tool: str | None) -> str:
    return tool or "(no tool)"


def accuracy(report: "Report") -> Picture:
    rows, lines = [], []
    for name in report.variants:
        (low, high), share, count = report.interval[name], report.accuracy[name], len(report.scores[name])
        said = f"{share:.0%} ({low:.0%} to {high:.0%}) of {count}" if count else "no answers"
        whisker = div(f"margin:2px 0 0 {low:.1%};width:{high - low:.1%};height:3px;background-color:{tint(GREY)};")
        bar = div(f"background-color:{tint(GREY, 0.15)};", style.stack([(share, BLUE)])) + whisker
        rows.append(style.bar_row(name, bar, said, 80, 160))
        lines.append(f"{name:28} {said}")
    title = "prompts with the right pick, and 95% interval"
    return Picture(style.heading(title) + "".join(rows), "\n".join([title, *lines]))


def flips(report: "Report", first: str, second: str) -> list[str]:
    picks: dict[tuple[str, str], Counter[str]] = {}
    for trial in report.answered[first] + report.answered[second]:
        picks.setdefault((trial.variant, trial.prompt), Counter())[name_of(trial.picked)] += 1
    return [
        f"{'+' if change > 0 else '-'} {prompt}  [{'/'.join(picks[first, prompt])} → {'/'.join(picks[second, prompt])}]"
        for prompt, change in sorted(report.flipped(first, second).items(), key=lambda item: item[1])
    ]


def misses(report: "Report", variant: str) -> str:
    """The prompts that a variant gets wrong, as HTML."""
    wrong = {trial.prompt: trial for trial in report.answered[variant] if trial.picked != trial.expected}
    rows = [(prompt, name_of(trial.expected), name_of(trial.picked)) for prompt, trial in wrong.items()]
    return style.frame(style.table(["still missed", "right tool", "picked"], rows).html) if rows else ""


def heat_map(report: "Report", variant: str) -> Picture:
    counts = report.confusion(variant)
    names = list(dict.fromkeys([*(expected for expected, _ in counts), *(picked for _, picked in counts)]))
    top, size = max(counts.values(), default=1), CELL if len(names) > 16 else 26
    square = f"width:{size}px;line-height:{size}px;text-align:center;font-size:10px;"
    label = "width:190px;font-size:11px;text-align:right;padding-right:6px;overflow:hidden;"
    rows = [div(style.ROW, div(label, "right tool ↓ picked →"), *(div(square, str(i + 1)) for i in range(len(names))))]
    for i, expected in enumerate(names):
        cells, gap = [], 0
        for picked in names:
            if count := counts[expected, picked]:
                shade = tint(GREEN if picked == expected else RED, 0.2 + 0.6 * count / top)
                cells.append(div(f"{square}margin-left:{gap * size}px;background-color:{shade};", str(count)))
            gap = 0 if count else gap + 1
        stripe = tint(GREY, 0.12 if i % 2 else 0.05)
        lane = f"display:flex;width:{size * len(names)}px;height:{size}px;background-color:{stripe};"
        rows.append(div(style.ROW, div(label, escape(f"{name_of(expected)} {i + 1}")), div(lane, *cells)))
    wrong = [f"{name_of(a)} taken for {name_of(b)}: {n}" for (a, b), n in counts.most_common() if a != b]
    title = f"Confusions in {variant} · {report.picker}"
    grid = div("overflow-x:auto;", div(f"width:{200 + size * len(names)}px;", *rows))
    return Picture(div(SMALL, escape(title)) + grid, "\n".join([title, *(wrong[:8] or ["none"])]))


def problems(report: "Report") -> list[str]:
    found = []
    for name in report.variants:
        if report.failed[name]:
            first = next(trial.error for trial in report.trials if trial.variant == name and trial.error)
            found.append(f"{name}: {report.failed[name]} requests failed, and are not counted as wrong. {first}")
        if unfit := sum(trial.arguments_fit is False for trial in report.answered[name]):
            found.append(f"{name}: {unfit} calls had arguments that do not fit the schema.")
    return found


def picture(report: "Report") -> Picture:
    costs = [(name, report.tokens[name], f"{report.tokens[name]:,}") for name in report.variants]
    charts = [
        accuracy(report),
        style.bar_chart("tool tokens a request, estimated", costs, widths=(80, 50)),
    ]
    html = [chip(report.picker, AMBER), style.columns(*charts, first=2)]
    text = [f"[{report.picker}]", *(chart.text for chart in charts)]
    first, *others = report.variants
    for name in others:
        difference, flipped = report.difference(first, name), flips(report, first, name)
        verdict = f"{name} against {first}: {difference.verdict}"
        listed = (
            style.box(GREEN if line[0] == "+" else RED, escape(line), style="padding:1px 8px;") for line in flipped
        )
        count = f"{len(flipped)} prompt{'s' * (len(flipped) > 1)} flipped"
        fold = style.details(count, "".join(listed)) if flipped else ""
        said = f"<b>{escape(verdict)}.</b> {escape(str(difference))}"
        html.append(style.box(VERDICTS[difference.verdict], said, fold, style="margin-top:8px;"))
        text += [f"{verdict}. {difference}", *(f"  {line}" for line in flipped[:10])]
        text += [f"  and {len(flipped) - 10} more"] * (len(flipped) > 10)
    html += [style.box(RED, escape(problem)) for problem in problems(report)]
    html += [style.details(f"What {name} took for what", heat_map(report, name).html) for name in report.variants]
    return Picture(style.frame(*html), "\n".join(text + problems(report)))
