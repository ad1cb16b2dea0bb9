"""Editing a policy as a person would, who does all that `doctor` prints from top to bottom."""

import re
import tomllib

import tomlkit

_HEADING = r"(?m)^(At the top.*:|Under .*:|At the end:)\n"
_AFTER_THE_LINES = r"(?m)^(ok|FAILED| +warning:| +mended:|The gates|Note:|Next:) "


def followed(policy, printed):
    document = tomllib.loads(policy)
    _, *parts = re.split(_HEADING, printed)
    for heading, rest in zip(parts[::2], parts[1::2], strict=True):
        keys = tomllib.loads(re.split(_AFTER_THE_LINES, rest)[0])
        table = document
        if heading == "At the end:":
            document["gate"] += keys.pop("gate")
        elif heading.startswith("Under [workspace]"):
            table = document.setdefault("workspace", {})
        elif heading.startswith("Under"):
            (table,) = [gate for gate in document["gate"] if f'"{gate["name"]}"' in heading]
        assert "in place of" in heading or not keys.keys() & table.keys(), "a key is given twice"
        table.update(keys)
    return tomlkit.dumps(document)
