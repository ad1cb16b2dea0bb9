"""A JSON settings file, read and written."""

import json
import re

from decapod_git.subsystems.agents.entries import Settings

_USUAL_INDENT = "  "


def parsed(text: str) -> Settings:
    settings = json.loads(text.strip() or "{}")
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    return settings


def rewritten(text: str, settings: Settings) -> str:
    if not settings:
        return ""
    found = re.search(r"\n([ \t]+)\S", text)
    indent = found[1] if found else _USUAL_INDENT
    return json.dumps(settings, indent=indent, ensure_ascii=False) + "\n"
