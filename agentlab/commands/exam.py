"""`agentlab exam -- COMMAND`: put any agent through the lessons' stages, and print a scorecard."""

import math
import signal
from argparse import Namespace

from agentlab.course.exam import as_program, scorecard, stages


def main(args: Namespace) -> int:
    if not 0 < args.patience < math.inf:
        raise ValueError("--patience must be a number of seconds, more than 0.")
    chosen = stages.up_to(args.up_to)
    argv = as_program.from_anywhere(args.command)
    print(scorecard.HEADING, flush=True)
    marks = []
    # Being told to end is taken as Ctrl-C, so that the agent is ended too.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        for mark in as_program.exam(chosen, argv, args.patience):
            print(scorecard.entry(mark).rstrip(), flush=True)
            marks.append(mark)
    finally:
        signal.signal(signal.SIGTERM, before)
    print(scorecard.total(marks))
    if scorecard.passed(marks):
        return 0
    return 1
