"""python3 start.py bench [NAME...]. docs/performance.md has the method and the current figures."""

import os
import platform
import subprocess
import sys

from scripts.notebooks import scripted_env

NAMES = ["startup", "first_panel", "context", "overhead", "watch", "files", "lessons", "classroom", "trials", "bfcl"]

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"There is no benchmark called {unknown.pop()}. There are: {', '.join(NAMES)}.")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in sys.argv[1:] or NAMES:
        print(f"\n## {name}", flush=True)
        code = f"from tests.benchmarks.{name} import main; main()"
        subprocess.run([sys.executable, "-c", code], env=scripted_env(), check=True)
