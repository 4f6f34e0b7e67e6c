"""`agentlab record --dir` runs each notebook in an empty folder, so it must be told where its contents are."""

import os
from argparse import Namespace

from agentlab.commands import record
from agentlab.course.contents import SET_VARIABLE


def main(args: Namespace) -> int:
    before = os.environ.pop(SET_VARIABLE, None)
    if args.dir:
        os.environ[SET_VARIABLE] = str(args.dir.resolve())
    try:
        return record.main(args)
    finally:
        os.environ.pop(SET_VARIABLE, None)
        if before is not None:
            os.environ[SET_VARIABLE] = before
