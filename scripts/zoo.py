"""Run the zoo's experiments on SmolLM3-3B under Ollama, and keep the trials. Usage: start.py zoo [EXPERIMENT...]

It carries on where it was stopped. Afterwards run `start.py notebooks 10 11`, and check their text against the figures.
"""

import datetime
import sys

from agentlab import connect, model_picker
from agentlab.course.zoo.experiments import CALL_WITHIN, EXPERIMENTS, TRIALS, experiment
from agentlab.experiments.report import Report
from scripts.recordings import MODEL


def main(names: list[str]) -> int:
    link = connect("ollama", MODEL, max_requests=10_000)
    picker = model_picker(link.client, link.model, workers=1, call_within=CALL_WITHIN)
    TRIALS.mkdir(exist_ok=True)
    for name in names or EXPERIMENTS:
        trials = experiment(name).run(picker).trials
        report = Report(trials, f"recorded: {MODEL} ({link.tap.precision}), {datetime.date.today()}")
        print(report, flush=True)
        if any(report.failed.values()):
            return 1
        report.to_json(TRIALS / f"{name}.json")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
