"""`agentlab chat --agent FILE`: the learner's own agent, in a terminal."""

import runpy
from argparse import Namespace
from contextlib import chdir, suppress
from pathlib import Path

from agentlab.views.story import Story
from agentlab.views.style import visible
from agentlab.wire.connect import Link, connect


def first_line(link: Link, root: Path) -> str:
    if link.notice:
        return f"[{link.label}] in {root}. {link.notice}"
    return f"[{link.label}] in {root}"


def own_agent(args: Namespace, root: Path) -> int:
    """The learner's file decides on its own tools and approval. We supply only the client and the folder."""
    ours_only = [args.read_only, args.read, args.write, args.verify, getattr(args, "effort", None)]
    if any(ours_only) or args.resume is not None:
        raise ValueError("With --agent, your file is the whole agent: only --dir, --source and --model apply.")
    link = connect(args.source, args.model)
    file = args.agent.resolve()
    if not file.is_file():
        raise ValueError(f"There is no file {args.agent}. Lesson 05 writes my_agent.py beside its notebook.")
    print(visible(first_line(link, root)))
    with chdir(root), suppress(EOFError):
        main = runpy.run_path(str(file)).get("main")
        if not callable(main):
            raise ValueError(f"{args.agent} needs a function main(client, model).")
        main(link.client, link.model)
    print(Story(link.trace.records).summary())
    return 0
