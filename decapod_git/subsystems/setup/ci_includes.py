"""The other files of the repository that a CI file pulls in as configuration."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from decapod_git import globs
from decapod_git.subsystems.policy import ci_services


def _entries(text: str) -> Iterator[tuple[str, Any]]:
    """Each key, at any depth, with its value's node. Nodes, since GitLab has tags of its own."""
    import yaml

    try:
        waiting = list(yaml.compose_all(text, yaml.SafeLoader))
    except (yaml.YAMLError, ValueError, RecursionError):
        return
    seen = set()
    while waiting:
        node = waiting.pop()
        if node in seen:  # an alias
            continue
        seen.add(node)
        if node.id == "sequence":
            waiting += node.value
        elif node.id == "mapping":
            for key, value in node.value:
                waiting.append(value)
                if key.id == "scalar":
                    yield key.value, value


def _texts(node: Any) -> list[str]:
    """A string, or the strings in a list."""
    items = node.value if node.id == "sequence" else [node]
    return [item.value for item in items if item.id == "scalar"]


def _of_actions(text: str) -> Iterator[str]:
    for key, value in _entries(text):
        if key != "uses":
            continue
        for target in _texts(value):
            if not target.startswith("./"):
                continue
            path = globs.escape(posixpath.normpath(target))
            if path == ".":  # the repository is itself the action, and its code is the product
                yield "action.y*ml"
            elif path.endswith((".yml", ".yaml")):
                yield path
            else:
                yield f"{path}/**"


def _of_gitlab(text: str) -> Iterator[str]:
    for key, value in _entries(text):
        if key not in ("include", "local"):
            continue
        for target in _texts(value):
            if "://" in target or not target.endswith((".yml", ".yaml", "*")):
                continue
            glob = re.sub(r"\$\{?\w+\}?|\$\[\[.*?\]\]", "*", target).removeprefix("./").lstrip("/")
            # To GitLab `ci/**.yml` is every such file under ci.
            yield re.sub(r"\*\*(?=[^/])", "**/*", glob)


def _of_azure(path: str, text: str) -> Iterator[str]:
    for key, value in _entries(text):
        if key != "template":
            continue
        for target in _texts(value):
            target = target.removesuffix("@self")
            if "@" not in target:  # else it is in another repository
                joined = posixpath.join(posixpath.dirname(path), target)
                yield globs.escape(posixpath.normpath(joined).lstrip("/"))


def _of_travis(text: str) -> Iterator[str]:
    for key, value in _entries(text):
        if key in ("import", "source"):
            targets = [target for target in _texts(value) if target.endswith((".yml", ".yaml"))]
            yield from (globs.escape(posixpath.normpath(target)) for target in targets)


def named_in(service: str, path: str, text: str) -> list[str]:
    """Globs from the top. They are as the file has them, and may match nothing."""
    if service == ci_services.ACTIONS:
        return sorted(_of_actions(text))
    if service == ci_services.GITLAB:
        return sorted(_of_gitlab(text))
    if service == ci_services.AZURE:
        return sorted(_of_azure(path, text))
    if service == ci_services.TRAVIS:
        return sorted(_of_travis(text))
    return []
