"""How the trials of a comparison came out: the kinds of miss, and the calls that were sent."""

import json
from collections import Counter

from agentlab.scores import ILL_FITTING, NO_CALL, RIGHT, WRONG_TOOL, WRONG_VALUES, Scores, Trial
from agentlab.views import style
from agentlab.views.style import MONO, Picture, div, escape

KINDS = (WRONG_VALUES, ILL_FITTING, WRONG_TOOL, NO_CALL)  # arguments first, as no heat map shows them
MOST_CALLS = 10
THE_REST = "A saved report has them all."


def name_of(tool: str | None) -> str:
    return tool or "(no tool)"


def is_unscored(trial: Trial) -> bool:
    """The right tool was picked, and the case has values for it, but the picker gave none to check."""
    called = bool(trial.tool_right) and trial.picked is not None and not trial.error
    return called and bool(trial.expected_arguments) and trial.arguments_right is None


def wanted(trial: Trial) -> str:
    return f"{name_of(trial.expected)} {trial.expected_arguments}".rstrip()


def sent(trial: Trial) -> str:
    if trial.error:
        return trial.error
    if trial.arguments is None:
        return name_of(trial.picked)
    return f"{name_of(trial.picked)} {json.dumps(trial.arguments, ensure_ascii=False)}"


def in_brief(trial: Trial) -> str:
    if trial.outcome == WRONG_VALUES:
        return f"{trial.picked} with {WRONG_VALUES}"
    return name_of(trial.picked)


def tally(report: Scores) -> Picture:
    title = "trials by outcome"
    lines = []
    for name in report.variants:
        counts = report.outcomes(name)
        parts = [f"{counts[RIGHT]} {RIGHT}"]
        parts += [f"{counts[kind]} {kind}" for kind in KINDS if counts[kind]]
        lines.append(f"{name}: {', '.join(parts)}")
    html = style.heading(title) + div(f"font-size:12px;{style.PROSE}", escape("\n".join(lines)))
    return Picture(html, "\n".join([title, *lines]))


def unscored(report: Scores) -> list[str]:
    """A line for each variant whose picker could not see the arguments that the cases ask for."""
    lines = []
    for name in report.variants:
        trials = report.answered[name]
        count = sum(is_unscored(trial) for trial in trials)
        if count:
            lines.append(
                f"{name}: arguments were not scored in {count} of {len(trials)} trials, because the picker "
                "cannot see them. There the right tool was enough."
            )
    return lines


def faulty_calls(report: Scores, variant: str) -> Picture | None:
    """What a model sent where it went wrong. A picker that gives only names is covered by the heat map."""
    trials = report.answered[variant]
    faulty = [trial for trial in trials if trial.outcome != RIGHT]
    if not faulty or all(trial.arguments is None for trial in trials):
        return None
    faulty.sort(key=lambda trial: KINDS.index(trial.outcome))
    entries = Counter(f"{t.outcome}: {t.prompt}\n    wanted {wanted(t)}\n    sent   {sent(t)}" for t in faulty)
    lines = []
    for entry, count in list(entries.items())[:MOST_CALLS]:
        if count > 1:
            entry += f"  ({count} times)"
        lines.append(f"  {entry}")
    if len(entries) > MOST_CALLS:
        lines.append(f"  and {len(entries) - MOST_CALLS} more. {THE_REST}")
    title = f"What {variant} sent where it went wrong"
    return Picture(style.details(title, div(MONO, escape("\n".join(lines)))), "\n".join([title, *lines]))


def table(first_column: str, trials: list[Trial]) -> str:
    """Every one of these trials. Repeats that came out alike share a row."""
    counts: Counter[tuple[str, str, str, str]] = Counter()
    for trial in trials:
        outcome = trial.outcome
        if is_unscored(trial):
            outcome = "right tool, arguments not scored"
        counts[trial.prompt, wanted(trial), sent(trial), outcome] += 1
    rows = []
    for (prompt, expected, call, outcome), count in counts.items():
        if count > 1:
            outcome += f" ({count} times)"
        rows.append([prompt, expected, call, outcome])
    return div(style.PROSE, style.table([first_column, "right tool", "picked", "outcome"], rows).html)
