"""Writing git's config syntax, for files of our own. One write saves starting git for each key."""

import os
from collections.abc import Mapping


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'


def of(settings: Mapping[str, str]) -> bytes:
    """Keys are as `git config` takes them."""
    text = ""
    for key, value in settings.items():
        header, _, rest = key.partition(".")
        subsection, _, name = rest.rpartition(".")
        if subsection:
            header += f" {_quoted(subsection)}"
        text += f"[{header}]\n\t{name} = {_quoted(value)}\n"
    return os.fsencode(text)
