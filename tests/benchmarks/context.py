"""What a long session costs under each strategy, on the stand-in's estimated tokens and simulated cache."""

from agentlab import Context, Workspace, file_tools
from agentlab.agent.context import DEFAULT_CONTEXT
from agentlab.course.exercise import scratch
from agentlab.course.lessons.l09_context import SCRIPTS, log
from agentlab.experiments.replay import bill
from tests.helpers import kinds

LOWER_TIER = {  # Haiku 5.5, dollars a million. The naive loop is spared the fivefold price above 100,000 tokens.
    "input_tokens": 0.10,
    "cache_creation_input_tokens": 0.125,
    "cache_read_input_tokens": 0.01,
    "output_tokens": 0.50,
}


def main():
    strategies = {"naive": Context(), "caching alone": Context(cache=True), "default": DEFAULT_CONTEXT}
    with scratch({f"logs/day-{day:04}.txt": log(day) for day in range(1, 2001)}) as folder:
        tools = file_tools(Workspace(folder))
        for reads in (20, 200, 2000):
            prices = {}
            for name in strategies if reads < 2000 else ["default"]:
                found = bill(strategies[name], f"Read the first {reads} files in logs/.", tools, SCRIPTS)
                assert found.stop == "done" and len(kinds(found.trace, "result")) == reads
                usages = [response["message"]["usage"] for response in kinds(found.trace, "response")]
                prices[name] = sum(usage[kind] * rate for usage in usages for kind, rate in LOWER_TIER.items()) / 1e6
                share = f"{prices[name] / prices['naive']:.1%} of naive" if "naive" in prices else "naive not run"
                folds = [record["how"] for record in kinds(found.trace, "compacted")]
                print(
                    f"{reads:5} reads, {name:14} ${prices[name]:.4f}, {share}, largest request {found.largest:,}, "
                    f"{folds.count('masked')} masks, {folds.count('summarised')} summaries"
                )
