"""The templates in `page/`, and the filters that they use."""

import base64
import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

from decapod_git.commands.report import board, diff_lines, layout, limits
from decapod_git.subsystems.proof import render as gates
from decapod_git.subsystems.sharing import notices
from decapod_git.text import count, one_line

if TYPE_CHECKING:
    import jinja2

_FOLDER = Path(__file__).with_name("page")
# Later ones use what earlier ones define.
_SCRIPTS = ("times.js", "filters.js", "strip.js", "moving.js")
# A word that the page shows -> the colour that goes with it.
_TONES = {
    **dict.fromkeys(("passed", "approved", "demonstrated", "proven", "VERIFIED"), "good"),
    **dict.fromkeys(("failed", "timeout", "error", "unproven", "CONTRADICTED", "critical"), "bad"),
    **dict.fromkeys(("not_demonstrated", "overridden", "guarded", "STALE", "high"), "warn"),
    **dict.fromkeys(("branch_proven", "test"), "info"),
}


def _tone(word: str) -> str:
    return _TONES.get(word, "plain")


def _cut(text: str) -> str:
    if len(text) <= limits.TEXT:
        return text
    return f"{text[: limits.TEXT]}… ({len(text) - limits.TEXT:,} more characters)"


def _exact(timestamp: str) -> str:
    return f"{timestamp[:10]} {timestamp[11:19]} UTC"


def environment() -> "jinja2.Environment":
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {
        "counted": count,
        "cut": _cut,
        "diff_lines": diff_lines.of,
        "exact": _exact,
        "facts": gates.facts_of,
        "number": "{:,}".format,
        "sentence": notices.sentence,
        "short": one_line,
        "state": board.state_of,
        "tone": _tone,
    }
    script = "\n".join((_FOLDER / "scripts" / name).read_text("utf-8") for name in _SCRIPTS)
    templates.globals |= {
        "box": (layout.WIDTH, layout.HEIGHT),
        "groups": board.GROUPS,
        "limits": limits,
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    return templates
