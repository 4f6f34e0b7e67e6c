"""IPython runs this in the browser, once, as the kernel starts."""


def tune() -> None:
    import functools
    import zipimport
    from typing import Any

    from IPython.core.getipython import get_ipython

    # The build leaves Jedi out. Names are then completed from the live objects.
    shell: Any = get_ipython()
    shell.Completer.use_jedi = False

    # Python reads each module in a zip twice in a row, and the SDK has nearly four thousand.
    importer: Any = zipimport
    importer._get_module_code = functools.lru_cache(maxsize=1)(importer._get_module_code)


tune()
del tune  # this is the learner's namespace
