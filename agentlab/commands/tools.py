"""`agentlab tools`: an MCP server's tools, as JSON that `agentlab compare` takes."""

import argparse
import json
import os

from agentlab.toolbox.mcp_connection import Connection


def main(args: argparse.Namespace) -> int:
    env = {}
    for name in args.env:
        if name not in os.environ:
            shown = name.partition("=")[0]  # what follows an = may be a secret
            raise ValueError(f"--env takes only the name of a variable that is set. Set {shown} first.")
        env[name] = os.environ[name]
    connection = Connection(args.server, env, args.timeout)
    try:
        tools = connection.open()
    finally:
        connection.close()
    # json.dumps escapes all but ASCII, so no console's code page can spoil a description.
    print(json.dumps({"tools": tools}, indent=2))
    return 0
