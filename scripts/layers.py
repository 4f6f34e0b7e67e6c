"""Run import-linter, which has no `python -m` of its own. Its contracts are in pyproject.toml."""

from importlinter.cli import lint_imports_command

if __name__ == "__main__":
    lint_imports_command(["--no-cache"])
