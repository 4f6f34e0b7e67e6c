"""Settings: from the environment, or else from the nearest `.env` file."""

import io
import math
import os
from pathlib import Path

from dotenv import dotenv_values


class SetupError(ValueError):
    """Something that the user must put right. The message says what, in one line."""


def env_file() -> Path:
    """The `.env` in this folder or the nearest above it; failing that, where one would go."""
    if named := os.environ.get("AGENTLAB_ENV_FILE"):
        return Path(named)
    places = [folder / ".env" for folder in (Path.cwd(), *Path.cwd().parents)]
    return next((path for path in places if path.is_file()), places[0])


def env_text() -> str:
    data = env_file().read_bytes() if env_file().is_file() else b""
    wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))  # what `>` writes in Windows PowerShell
    return data.decode("utf-16" if wide else "utf-8-sig", "replace")


def setting(name: str) -> str | None:
    """Look one value up. Nothing is copied into the environment, where every command would inherit it."""
    value = os.environ.get(name) or dotenv_values(stream=io.StringIO(env_text())).get(name)
    return (value or "").strip() or None


def number(name: str, default: float) -> float:
    text = setting(name)
    try:
        value = default if text is None else float(text)
    except ValueError:
        value = math.nan
    if not value >= 0:
        raise SetupError(f"{name} must be a number, zero or more, but it is {text!r}.")
    return value


def home() -> Path:
    """Where sessions and finished trials are kept."""
    return Path(os.environ.get("AGENTLAB_HOME") or Path.home() / ".agentlab")
