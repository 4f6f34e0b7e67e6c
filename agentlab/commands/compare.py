"""`agentlab compare`: the experiment of lesson 10, on files, for a team's own tools and CI."""

import itertools
import math
from argparse import Namespace
from pathlib import Path
from typing import Any

from agentlab.experiments.compare import Variant, compare
from agentlab.experiments.embedding import embedding_picker
from agentlab.experiments.files import load_cases, load_tools, read_text
from agentlab.experiments.live import model_picker
from agentlab.experiments.report import Report
from agentlab.messages import Json
from agentlab.settings import announce, number
from agentlab.views.style import visible
from agentlab.wire.connect import connect

WRITERS = {".csv": Report.to_csv, ".json": Report.to_json, ".html": Report.to_html}
# A program that builds its own Namespace may leave these out.
OPTIONAL = {"system": None, "same_as": None, "orders": 4, "call_within": None, "fail_if_worse": False}


def main(args: Namespace) -> int:
    args = completed(args)
    count = len(args.tools) * len(args.model) * len(args.system)
    check_options(args, count)
    wordings = named([path.stem for path in args.tools], [load_tools(path) for path in args.tools])
    names: set[str] = set()
    for tools in wordings.values():
        names.update(tool["name"] for tool in tools)
    same_as = read_same_as(args.same_as or [], names)
    cases = load_cases(args.cases, names)
    systems = read_systems(args.system)
    pickers = make_pickers(args, trials=count * len(cases) * args.repeats)

    variants = combined(wordings, pickers, systems)
    report = compare(variants, cases, repeats=args.repeats, seed=args.seed, same_as=same_as, orders=args.orders)
    for out in args.out:
        WRITERS[out.suffix.lower()](report, out)
    print(report, report.heat_map(report.variants[-1]), sep="\n")
    return exit_status(report, args)


def completed(args: Namespace) -> Namespace:
    """A copy with every option, in which `model` and `system` are lists of at least one."""
    args = Namespace(**{**OPTIONAL, **vars(args)})
    if not isinstance(args.model, list):
        args.model = [args.model]
    if not isinstance(args.system, list):
        args.system = [args.system or ""]
    return args


def check_options(args: Namespace, variants: int) -> None:
    """All that can be refused is refused before a trial is paid for."""
    if args.fail_under is not None and not 0 <= args.fail_under <= 1:
        raise ValueError("--fail-under takes a share from 0 to 1, such as 0.8.")
    if args.fail_if_worse and variants < 2:
        raise ValueError("--fail-if-worse needs a baseline: give two files of tools, two models or two system prompts.")
    if args.picker == "embedding" and (len(args.model) > 1 or any(args.system) or args.call_within is not None):
        raise ValueError("Several models, a system prompt and --call-within need a model, not --picker embedding.")
    inputs = [path.resolve() for path in (args.cases, *args.tools, *args.system) if isinstance(path, Path)]
    for out in args.out:
        if out.suffix.lower() not in WRITERS or not out.parent.is_dir() or out.is_dir():
            raise ValueError(f"--out needs a .csv, .json or .html name in a folder that exists, not {out}.")
        if out.resolve() in inputs:
            raise ValueError(f"--out would overwrite {out}, which is an input.")


def named(names: list[str], values: list[Any]) -> dict[str, Any]:
    """Where names clash, they are numbered."""
    found = {}
    for place, (name, value) in enumerate(zip(names, values, strict=True), 1):
        if names.count(name) > 1:
            name = f"{name} ({place})"
        while name in found:
            name = f"{name} ({place})"
        found[name] = value
    return found


def read_same_as(pairs: list[str], names: set[str]) -> dict[str, str]:
    same: dict[str, str] = {}
    for pair in pairs:
        new, _, old = pair.partition("=")
        if not new or not old:
            raise ValueError(f"--same-as takes NEW=OLD, such as find_order=lookup, not {pair!r}.")
        for name in (new, old):
            if name not in names:
                raise ValueError(f"--same-as {pair}: no file has a tool called {name!r}.")
        if same.setdefault(new, old) != old:
            raise ValueError(f"--same-as gives {new} two meanings. For a merged tool, write OLD=NEW for each old one.")
    for new, old in same.items():
        if same.get(old, old) != old:
            raise ValueError(f"--same-as {new}={old}: {old} itself counts as {same[old]}. Point both at one name.")
    return same


def read_systems(given: list[str | Path]) -> dict[str, str]:
    names = []
    texts = []
    for place, system in enumerate(given, 1):
        if isinstance(system, Path):
            names.append(system.stem)
            texts.append(read_text(system).replace("\r\n", "\n").strip())
        elif system.strip():
            names.append(f"system {place}")
            texts.append(system)
        else:
            names.append("no system prompt")
            texts.append("")
    return named(names, texts)


def make_pickers(args: Namespace, trials: int) -> dict[str, Any]:
    needs_model = args.source or any(args.model) or any(args.system) or args.call_within is not None
    if args.picker == "embedding" or (args.picker is None and not needs_model):
        return {"embedding": embedding_picker()}
    # This many requests were asked for, with room for retries. The cap on money still holds.
    needed = number("AGENTLAB_MAX_REQUESTS", max(200, 2 * trials))
    links = [connect(args.source, model, max_requests=math.ceil(min(needed, 1e9))) for model in args.model]
    from_env_file = f"{links[0].notice} {announce(['AGENTLAB_MAX_REQUESTS'])}".strip()
    if from_env_file:
        print(visible(from_env_file), flush=True)
    pickers = []
    for link in links:
        pickers.append(model_picker(link.client, link.model, workers=args.workers, call_within=args.call_within))
    return named([link.model for link in links], pickers)


def combined(wordings: dict[str, list[Json]], pickers: dict[str, Any], systems: dict[str, str]) -> dict[str, Variant]:
    """Every combination, named by what differs. The first of each makes the baseline."""
    names = []
    variants = []
    for wording, model, system in itertools.product(wordings, pickers, systems):
        parts = []
        if len(wordings) > 1:
            parts.append(wording)
        if len(pickers) > 1:
            parts.append(model)
        if len(systems) > 1:
            parts.append(system)
        names.append(" + ".join(parts) or wording)
        variants.append(Variant(wordings[wording], systems[system], pickers[model]))
    return named(names, variants)


def exit_status(report: Report, args: Namespace) -> int:
    if any(report.failed.values()):
        print("Some requests failed. Run this again: only those will be sent.")
        return 2
    reasons = []
    baseline, *others = report.variants
    last = report.variants[-1]
    if args.fail_under is not None and report.accuracy[last] < args.fail_under:
        reasons.append(f"{last} scores {report.accuracy[last]:.1%}, which is under {args.fail_under:.1%}.")
    for name in others:
        if args.fail_if_worse and report.difference(baseline, name).verdict == "worse":
            reasons.append(f"{name} is worse than the baseline, {baseline}.")
    if reasons:
        print(visible("\n".join(reasons)))
        return 1
    return 0
