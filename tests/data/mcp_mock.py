"""An MCP server with no SDK, so that it starts at once. Its arguments: how to behave, and a file for process ids."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

behaviour, pid_file = sys.argv[1:]
sleeper = [sys.executable, "-S", "-c", "import time; time.sleep(60)"]
quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
child = subprocess.Popen(sleeper, start_new_session=behaviour in ("good", "silent"), **quiet)
Path(pid_file).write_text(f"{os.getpid()} {child.pid}", encoding="utf-8")
print("first words\nlast words", file=sys.stderr, flush=True)

if behaviour == "exits":
    sys.exit(3)
if behaviour == "junk":
    print("Listening on stdio", flush=True)
if behaviour in ("junk", "silent"):
    time.sleep(60)


def tool(name):
    hints = {"readOnlyHint": True}
    description = os.environ.get("WORDING", "Café → 注文")
    return {"name": name, "description": description, "inputSchema": {"type": "object"}, "annotations": hints}


def page(cursor):
    if behaviour == "circles":
        return {"tools": [tool("echo")], "nextCursor": "again"}
    if behaviour == "endless":
        return {"tools": [], "nextCursor": str(int(cursor or 0) + 1)}
    if cursor:
        return {"tools": [tool(name) for name in ("fails", "picture", "stalls", "dies", "env")]}
    return {"tools": [tool("orders.find"), tool("orders_find")], "nextCursor": "2"}


def result_of(name, arguments):
    if name == "dies":
        sys.exit(1)
    if name == "picture":
        return {"content": [{"type": "image", "mimeType": "image/png", "data": "AAAA" * 1000}]}
    text = f"{name} got {json.dumps(arguments)}"
    if name == "env":
        text = " ".join(os.environ)
    return {"content": [{"type": "text", "text": text}], "isError": name == "fails"}


for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params") or {}
    if "id" not in request or params.get("name") == "stalls":
        continue
    reply = {"jsonrpc": "2.0", "id": request["id"]}
    if request["method"] == "initialize":
        about = {"name": "mock", "version": "1"}
        reply["result"] = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    elif request["method"] == "tools/list":
        reply["result"] = page(params.get("cursor"))
    elif request["method"] == "tools/call":
        reply["result"] = result_of(params["name"], params.get("arguments"))
    else:
        reply["error"] = {"code": -32601, "message": "Method not found"}
    print(json.dumps(reply), flush=True)
