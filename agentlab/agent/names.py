"""Other people's names for tools, made fit for the API."""

import hashlib
import re

API_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")  # some servers take 128, and all take this many


def api_names(names: list[str]) -> dict[str, str]:
    """For each name, one that the API accepts. MCP allows dots, for one. No two come out the same."""
    mapped = {name: name for name in names if re.fullmatch(r"[a-zA-Z0-9_-]{1,128}", name)}
    for name in sorted(set(names) - set(mapped)):
        plain = re.sub(r"[^a-zA-Z0-9_-]", "_", name)
        if plain in mapped.values() or not API_NAME.fullmatch(plain):
            mark = hashlib.sha256(name.encode("utf-8", "replace")).hexdigest()[:6]
            plain = f"{plain[:57]}_{mark}"
        mapped[name] = plain
    return mapped
