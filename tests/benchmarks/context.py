"""What a long session costs under each strategy, on the stand-in's estimated tokens and simulated cache."""

from agentlab import Context, Workspace, cost, file_tools
from agentlab.agent.context import DEFAULT_CONTEXT
from agentlab.course.exercise import scratch
from agentlab.course.lessons.l09_context import SCRIPTS, log
from agentlab.experiments.replay import bill
from tests.benchmarks import session
from tests.helpers import kinds

LOWER_TIER = {  # Haiku 5.5, dollars a million. The baselines are spared the fivefold price above 100,000 tokens.
    "input_tokens": 0.10,
    "cache_creation_input_tokens": 0.125,
    "cache_read_input_tokens": 0.01,
    "output_tokens": 0.50,
}
STRATEGIES = {"naive": Context(), "caching alone": Context(cache=True), "default": DEFAULT_CONTEXT}


def usages(trace):
    return [response["message"]["usage"] for response in kinds(trace, "response")]


def price(trace):
    return sum(usage[kind] * rate for usage in usages(trace) for kind, rate in LOWER_TIER.items()) / 1e6


def largest(trace):
    return max(map(cost.input_tokens, usages(trace)))


def report(workload, traces):
    """The first strategy is the baseline."""
    baseline = next(iter(traces))
    for name, trace in traces.items():
        folds = [record["how"] for record in kinds(trace, "compacted")]
        print(
            f"{workload:13} {name:14} ${price(trace):.4f}, {price(trace) / price(traces[baseline]):.1%} of {baseline}, "
            f"{len(usages(trace))} requests, largest {largest(trace):,}, "
            f"{folds.count('masked')} masks, {folds.count('summarised')} summaries"
        )


def main():
    if session.SHAPE.exists():
        report("real session", {name: session.replay(STRATEGIES[name]) for name in ("caching alone", "default")})
    else:
        print(f"The real session is left out: there is no {session.SHAPE}.")
    with scratch({f"logs/day-{day:04}.txt": log(day) for day in range(1, 2001)}) as folder:
        tools = file_tools(Workspace(folder))
        for reads in (20, 200, 2000):
            traces = {}
            for name in STRATEGIES if reads < 2000 else ["default"]:
                found = bill(STRATEGIES[name], f"Read the first {reads} files in logs/.", tools, SCRIPTS)
                assert found.stop == "done" and len(kinds(found.trace, "result")) == reads
                traces[name] = found.trace
            report(f"{reads} reads", traces)
