"""The YAML at the top of a Markdown file."""

import re
from typing import Any

_MOST_CHARACTERS = 100_000
_PARTS = r"(?s)\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)"


def split(text: str) -> tuple[dict[str, Any], str]:
    """The fields, and the text after them. Raises ValueError.

    Every value is text, or lists and maps of it. YAML's own guesses would make a date of the title
    2027-01-15, and the number 1.1 of the id 1.10.
    """
    import yaml

    parts = re.match(_PARTS, text)
    if parts is None:
        raise ValueError("it does not begin with fields between two lines of `---`")
    written = parts[1] or ""
    _require_small(len(written))
    try:
        fields = yaml.load(_with_names_quoted(written), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = text.count("\n", 0, parts.start(1)) + error.problem_mark.line + 1
        raise ValueError(f"line {line} is not YAML ({error.problem})") from None
    except yaml.YAMLError as error:
        raise ValueError(f"its fields are not YAML ({error})") from None
    if not isinstance(fields, dict):
        raise ValueError("it has no fields between its lines of `---`")
    _require_small_when_expanded(fields)
    return fields, text[parts.end() :]


def _with_names_quoted(written: str) -> str:
    """Backlog.md accepts `assignee: @ann`, which is not YAML."""

    def quoted(entry: re.Match[str]) -> str:
        return re.sub(r"(?<=[\s\[,])(@[\w.-]+)(?=[ \t]*(?:[,\]\n]|\Z))", r"'\1'", entry[0])

    return re.sub(r"(?m)^(?:assignee|reporter):[^'\"\n]*$(?:\n *- [^'\"\n]*$)*", quoted, written)


def _require_small(size: int) -> None:
    if size > _MOST_CHARACTERS:
        limit = f"{_MOST_CHARACTERS:,} characters"
        raise ValueError(f"its fields, with any aliases written out, are over the limit of {limit}")


def _require_small_when_expanded(fields: dict[str, Any]) -> None:
    """Aliases of aliases load at once, as shared lists, but could take for ever to write out."""
    size = 0
    unseen: list[object] = [fields]
    while unseen:
        value = unseen.pop()
        if isinstance(value, dict):
            unseen += [*value, *value.values()]
        elif isinstance(value, list):
            unseen += value
        if isinstance(value, dict | list | str):
            size += len(value)
        _require_small(size)
