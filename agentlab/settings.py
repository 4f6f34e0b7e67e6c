"""Settings: from the environment, or else from the nearest `.env` file.

A `.env` may have come with somebody else's project. So `${NAME}` in it is never expanded, which would let it
send a key wherever it liked, and what it chooses is always announced.
"""

import codecs
import io
import math
import os
from collections.abc import Iterable
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import parse_stream


class SetupError(ValueError):
    """Something that the user must put right. The message says what, in one line."""


def env_file() -> Path:
    """The `.env` in this folder or the nearest above it; failing that, where one would go."""
    named = os.environ.get("AGENTLAB_ENV_FILE")
    if named:
        return Path(named)
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / ".env").is_file():
            return folder / ".env"
    return here / ".env"


def env_bytes() -> bytes:
    file = env_file()
    if file.is_file():
        return file.read_bytes()
    return b""


def codec_of(data: bytes) -> str:
    """Notepad may open a file with a BOM, and `>` in Windows PowerShell writes UTF-16."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if data.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    return "utf-8"


def env_text() -> str:
    data = env_bytes()
    return data.decode(codec_of(data), "replace")


def from_file(name: str) -> str:
    """What `.env` gives for a setting. Empty if it gives nothing, or if the environment overrules it."""
    if os.environ.get(name):
        return ""
    values = dotenv_values(stream=io.StringIO(env_text()), interpolate=False)
    return (values.get(name) or "").strip()


def setting(name: str) -> str | None:
    """Look one value up. Nothing is copied into the environment, where every command would inherit it."""
    return from_file(name) or os.environ.get(name, "").strip() or None


def number(name: str, default: float) -> float:
    text = setting(name)
    if text is None:
        return default
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not value >= 0:
        raise SetupError(f"{name} must be a number, zero or more, but it is {text!r}.")
    return value


def announce(names: Iterable[str]) -> str:
    """One sentence that says which of these settings came from `.env`. Empty if none did."""
    chosen = [f"{name}={from_file(name)}" for name in names if from_file(name)]
    if not chosen:
        return ""
    return f"{env_file()} sets {', '.join(chosen)}."


def env_with(values: dict[str, str]) -> bytes:
    """The bytes of `.env` with these values set. Other lines may be another program's, so they stay as they are."""
    data = env_bytes()
    codec = codec_of(data)
    old = data.decode(codec, "surrogateescape")  # which carries a byte of any other encoding through unchanged
    line_end = "\n"
    if "\r\n" in old:
        line_end = "\r\n"
    text = ""
    for binding in parse_stream(io.StringIO(old, newline="")):
        if binding.key not in values:
            text += binding.original.string
    if text and not text.endswith("\n"):
        text += line_end
    for name, value in values.items():
        quoted = value.replace("\\", "\\\\").replace("'", "\\'")
        text += f"{name}='{quoted}'{line_end}"
    return text.encode(codec, "surrogateescape")


def home() -> Path:
    """Where sessions and finished trials are kept."""
    return Path(os.environ.get("AGENTLAB_HOME") or Path.home() / ".agentlab")
