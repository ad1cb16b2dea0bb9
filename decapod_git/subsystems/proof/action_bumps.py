"""Recognising an edit to a workflow that changes only the versions of the actions it uses."""

import re
from collections.abc import Iterable
from typing import Any

from decapod_git import globs
from decapod_git.git.history import FileChange
from decapod_git.git.repo import Repo
from decapod_git.subsystems.proof.versions import before_and_after

MOST_WORKFLOW_BYTES = 256 << 10
_WORKFLOWS = (
    ".github/workflows/*",
    ".gitea/workflows/*",
    ".forgejo/workflows/*",
    "**/action.yml",
    "**/action.yaml",
)
# Gitea and Forgejo also take a URL. A local action and a `docker://` image do not match.
_NAME = r"(?:https?://[\w.:-]+/)?\w[\w.-]*/[\w./-]+"
# Anyone can make the ref of a pull request, so that is no version.
_VERSION = r"(?!refs/|pull/)\w[\w.+/-]*"
_USES = re.compile(rf"""(?P<quote>["']?){_NAME}@(?P<version>{_VERSION})(?P=quote)""", re.ASCII)
_COMMENT = re.compile(r"[ \t]*(?:#[ -~]*)?(?=\r?\n|\Z)")


def is_bump(repo: Repo, file: FileChange) -> bool:
    if not file.path.endswith((".yml", ".yaml")) or not globs.matches_any(_WORKFLOWS, file.path):
        return False
    texts = before_and_after(repo, file, MOST_WORKFLOW_BYTES)
    return texts is not None and differ_only_in_versions(*texts)


def differ_only_in_versions(before: str, after: str) -> bool:
    """False too if either is not YAML."""
    import yaml

    try:
        return _around_versions(before) == _around_versions(after)
    except (yaml.YAMLError, ValueError, RecursionError):
        return False


def _around_versions(text: str) -> list[str]:
    """The pieces that are left when each action's version, and the comment on it, are cut out."""
    pieces = []
    position = 0
    for start, end in _places_of_uses(text):
        uses = _USES.fullmatch(text, start, end)
        if uses is None:
            continue
        pieces.append(text[position : uses.start("version")])
        position = end
        if comment := _COMMENT.match(text, end):
            position = comment.end()
    return [*pieces, text[position:]]


def _places_of_uses(text: str) -> list[tuple[int, int]]:
    """Where the value of each job's and step's `uses` is.

    Only a parser can tell those from the same words in a script, or among a step's inputs.
    """
    import yaml

    top = [yaml.compose(text, yaml.SafeLoader)]
    jobs = {job for _, job in _entries(_values(top, "jobs"))}
    steps = set()
    for listed in _values([*jobs, *_values(top, "runs")], "steps"):
        if listed.id == "sequence":
            steps.update(listed.value)
    values = _values([*jobs, *steps], "uses")
    return sorted((value.start_mark.index, value.end_mark.index) for value in values)


def _entries(nodes: Iterable[Any]) -> list[tuple[Any, Any]]:
    """The keys and values of those nodes that are mappings."""
    entries = []
    for node in nodes:
        if node is not None and node.id == "mapping":
            entries += node.value
    return entries


def _values(nodes: Iterable[Any], name: str) -> set[Any]:
    """A set, so that a node with many aliases is visited once."""
    return {value for key, value in _entries(nodes) if key.value == name}
