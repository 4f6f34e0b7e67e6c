"""python3 start.py bench [NAME...]. docs/performance.md has the method and the current figures."""

import os
import platform
import sys
from importlib import import_module

from scripts.notebooks import scripted_env

NAMES = ["context", "overhead", "files", "lessons", "classroom"]

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"There is no benchmark called {unknown.pop()}. There are: {', '.join(NAMES)}.")
    clean = scripted_env()
    os.environ.clear()
    os.environ.update(clean)
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in sys.argv[1:] or NAMES:
        print(f"\n## {name}", flush=True)
        import_module(f"tests.benchmarks.{name}").main()
