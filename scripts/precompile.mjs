// Compile, with the browser's own Python, each module that a lesson loads as it starts.
// Usage: node precompile.mjs RUNTIME PACKAGES
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [runtime, packages] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(join(runtime, "pyodide.mjs")));
const python = await loadPyodide({ indexURL: runtime });
python.mountNodeFS("/packages", packages);
const code = `
import py_compile
import sys

sys.path.insert(0, "/packages")
import agentlab.course.lab
import IPython.core.completer
import IPython.core.shellapp
import micropip

for module in list(sys.modules.values()):
    file = getattr(module, "__file__", None) or ""
    if file.startswith("/packages/") and file.endswith(".py"):
        # Unchecked, because unpacking gives every source file a new date.
        py_compile.compile(file, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
`;
try {
  python.runPython(code);
} catch (error) {
  console.error(error.message); // left to itself, Node would quote a megabyte of Pyodide's source
  process.exitCode = 1;
}
