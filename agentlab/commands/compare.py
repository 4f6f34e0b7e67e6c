"""`agentlab compare`: the experiment of lesson 10, on files, for a team's own tools and CI."""

import math
from argparse import Namespace
from typing import Any

from agentlab.experiments.compare import compare
from agentlab.experiments.embedding import embedding_picker
from agentlab.experiments.files import load_cases, load_tools
from agentlab.experiments.live import model_picker
from agentlab.settings import announce, number
from agentlab.views.style import visible
from agentlab.wire.connect import connect


def main(args: Namespace) -> int:
    if args.fail_under is not None and not 0 <= args.fail_under <= 1:
        raise ValueError("--fail-under takes a share from 0 to 1, such as 0.8.")
    for out in args.out:
        if out.suffix not in (".csv", ".json") or not out.parent.is_dir():
            raise ValueError(f"--out needs a .csv or .json name in a folder that exists, not {out}.")
        if out.resolve() in [path.resolve() for path in (args.cases, *args.tools)]:
            raise ValueError(f"--out would overwrite {out}, which is an input.")
    stems = [path.stem for path in args.tools]
    names = [stem if stems.count(stem) == 1 else f"{stem} ({i})" for i, stem in enumerate(stems, 1)]
    variants = dict(zip(names, map(load_tools, args.tools), strict=True))
    cases = load_cases(args.cases, {tool["name"] for tools in variants.values() for tool in tools})
    picker: Any
    if args.picker == "model" or (args.picker is None and (args.source or args.model)):
        # This many requests were asked for, with room for retries. The cap on money still holds.
        needed = number("AGENTLAB_MAX_REQUESTS", max(200, 2 * len(cases) * len(variants) * args.repeats))
        link = connect(args.source, args.model, max_requests=math.ceil(min(needed, 1e9)))
        from_env_file = f"{link.notice} {announce(['AGENTLAB_MAX_REQUESTS'])}".strip()
        if from_env_file:
            print(visible(from_env_file), flush=True)
        picker = model_picker(link.client, link.model, workers=args.workers)
    else:
        picker = embedding_picker()
    report = compare(variants, cases, picker, repeats=args.repeats, seed=args.seed)
    for out in args.out:
        (report.to_csv if out.suffix == ".csv" else report.to_json)(out)
    print(report, report.heat_map(names[-1]), sep="\n")
    if any(report.failed.values()):
        print("Some requests failed. Run this again: only those will be sent.")
        return 2
    if args.fail_under is not None and report.accuracy[names[-1]] < args.fail_under:
        print(f"{names[-1]} scores {report.accuracy[names[-1]]:.1%}, which is under {args.fail_under:.1%}.")
        return 1
    return 0
