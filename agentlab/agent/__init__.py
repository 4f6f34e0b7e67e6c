"""The agent that the lessons rebuild, one file an idea.

Read loop.py first: it has lesson 02's loop, and the path of one call. The others can wait until it sends you there.

    tools.py      what a tool is                     history.py    the list of messages
    approval.py   who says yes                       limits.py     when to stop
    run.py        the counters of one run            subagent.py   a tool that runs an agent

One request passes down through these:

    asking.py     shortens the history if need be, with context.py and digest.py
    model.py      sends it, and tries again if failures.py says that is worth it
    reply.py      reads what came back
"""
