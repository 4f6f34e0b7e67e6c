"""The "multiple" cases of the Berkeley Function Calling Leaderboard (Apache-2.0), which are not part of this project.

As a benchmark it asks every fourth of them of the model under Ollama at TEST_OLLAMA_HOST.
"""

import json
import os
from collections import Counter
from functools import partial
from pathlib import Path

from agentlab import compare, connect, model_picker
from agentlab.experiments.cases import same_value
from agentlab.experiments.compare import PerCase

FOLDER = Path(__file__).parents[3] / "shared/bfcl"
CALL_WITHIN = 100  # tokens


def rows(name):
    return [json.loads(line) for line in (FOLDER / name).read_text(encoding="utf-8").splitlines()]


def is_accepted(accepted, sent):
    """`accepted` lists the right values of each argument, at any depth. "" means that it may be left out."""
    if isinstance(accepted, dict):
        return isinstance(sent, dict) and all(
            any(is_accepted(value, sent[name]) for value in values) if name in sent else "" in values
            for name, values in accepted.items()
        )
    if isinstance(accepted, list):
        return isinstance(sent, list) and len(sent) == len(accepted) and all(map(is_accepted, accepted, sent))
    return same_value(accepted, sent)


def load():
    """The tools of each case, the cases, and the accepted values of each."""
    tools, cases, answers = PerCase(), [], []
    for case, answer in zip(rows("multiple.jsonl"), rows("multiple-answers.jsonl"), strict=True):
        [[(name, accepted)]] = [call.items() for call in answer["ground_truth"]]
        tools.append(case["function"])
        cases.append((case["question"][0][0]["content"], name, partial(is_accepted, accepted)))
        answers.append(accepted)
    return tools, cases, answers


def main():
    if not (FOLDER.is_dir() and os.environ.get("TEST_OLLAMA_HOST")):
        print(f"Left out: it needs {FOLDER}, and an Ollama in TEST_OLLAMA_HOST.")
        return
    os.environ["OLLAMA_HOST"] = os.environ["TEST_OLLAMA_HOST"]
    link, (tools, cases, _) = connect("ollama"), load()
    picker = model_picker(link.client, link.model, workers=1, call_within=CALL_WITHIN)
    report = compare({"bfcl": PerCase(tools[::4])}, cases[::4], picker)
    print(report, Counter(trial.outcome for trial in report.trials), sep="\n")
