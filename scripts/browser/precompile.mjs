// Compile, with the browser's own Python, each module that a lesson loads as it starts.
// Usage: node precompile.mjs RUNTIME LIBRARY PACKAGES
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [runtime, library, packages] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(join(runtime, "pyodide.mjs")));
const python = await loadPyodide({ indexURL: runtime });
python.mountNodeFS("/library", library);
python.mountNodeFS("/packages", packages);
const code = `
import py_compile
import sys

sys.path += ["/library", "/packages"]
import agentlab.course.lab
import anthropic.resources.messages
import IPython.core.ultratb
import piplite
import pyodide_kernel

ZIP = next(place for place in sys.path if place.endswith(".zip"))
UNCHECKED = py_compile.PycInvalidationMode.UNCHECKED_HASH  # since packing gives every source file a new date

for module in list(sys.modules.values()):
    file = (getattr(module, "__file__", None) or "").replace(ZIP, "/library")
    if file.startswith("/packages/") and file.endswith(".py"):
        py_compile.compile(file, invalidation_mode=UNCHECKED)
    if file.startswith("/library/") and file.endswith(".py"):
        # In a zip, Python looks for it beside its source.
        py_compile.compile(file, file + "c", dfile=file.replace("/library", ZIP), invalidation_mode=UNCHECKED)
`;
try {
  python.runPython(code);
} catch (error) {
  console.error(error.message); // left to itself, Node would quote a megabyte of Pyodide's source
  process.exitCode = 1;
}
