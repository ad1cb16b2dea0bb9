"""How a project words its commits, as its linters' settings and its history show."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from decapod_git.git.repo import Repo

CONVENTIONAL = re.compile(r"([a-z]+)(\([^()]+\))?!?: \S")
USUAL_TYPES = ("chore", "build", "ci", "docs", "feat", "fix", "perf", "refactor", "style", "test")
SIGN_OFF = "Signed-off-by:"
_USUAL_WIDTH = 72
_LEAST_WIDTH = 20
_COMMITS_READ = 20
_SETTINGS = re.compile(
    r"\.commitlintrc(\.\w+)?|commitlint\.config\.\w+|\.?cz\.(toml|json|yaml)|\.czrc|\.gitlint"
    r"|cog\.toml|\.?committed\.toml|\.conform\.yaml|\.pre-commit-config\.ya?ml|\.?lefthook\.ya?ml"
    r"|package\.json|pyproject\.toml|DCO(\.\w+)?"
)
_CONVENTIONAL_BY_NAME = re.compile(r"commitlint|cz\.|\.czrc|cog\.toml")
_CONVENTIONAL_BY_TEXT = re.compile(
    r"commitlint|commitizen|conventional[-_](pre-commit|commits)|\bCT1\b"
    r"|style\s*=\s*.conventional|\bconventional:"
)
_SIGN_OFF_RULE = re.compile(
    r"requires-signed-off-by|\bCC1\b|\bdco:\s*true"
    r"|(signed-off-by|trailer-exists)\W+(2|RuleConfigSeverity\.Error)\W+always\W+signed-off-by",
    re.IGNORECASE,
)
_WIDTH_RULE = re.compile(
    r"(?:header|subject)-max-length\W+(?:2|RuleConfigSeverity\.Error)\W+always\W+(\d+)"
    r"|\[title-max-length\][^\[]*?line-length\s*=\s*(\d+)"
    r"|(?:message_length_limit|subject_length)\W+(\d+)"
)
_TYPES_RULE = re.compile(
    r"type-enum\W+(?:2|RuleConfigSeverity\.Error)\W+always[^\w\[]+\[([^\]]+)\]"
    r"|\[contrib-title-conventional-commits\][^\[]*?types\s*=(.+)"
)


class Style(NamedTuple):
    """`types` are the conventional types that may be used, the best for housekeeping first."""

    conventional: bool = False
    types: Sequence[str] = USUAL_TYPES
    sign_off: bool = False
    width: int = _USUAL_WIDTH


def _uncommented(text: str) -> str:
    return re.sub(r"(?m)^\s*(#|//).*", "", text)


def _listed_types(text: str) -> list[str]:
    rule = _TYPES_RULE.search(text)
    if rule is None:
        return []
    return re.findall(r"[a-z]+", rule[1] or rule[2])


def _width(text: str) -> int:
    limits = [int("".join(groups)) for groups in _WIDTH_RULE.findall(text)]
    return min([_USUAL_WIDTH, *(limit for limit in limits if limit >= _LEAST_WIDTH)])


def is_conventional(message: str) -> bool:
    """`net: fix a leak` names a part of the project, and is another convention."""
    found = CONVENTIONAL.match(message)
    return found is not None and found[1] in (*USUAL_TYPES, "revert")


def inferred(settings: Mapping[str, str], messages: Sequence[str]) -> Style:
    """`settings` has the text of each linter's file, by its name."""
    text = "\n".join(map(_uncommented, settings.values()))
    shown = Counter(is_conventional(message) for message in messages)
    conventional = (
        shown[True] > shown[False]
        or any(map(_CONVENTIONAL_BY_NAME.search, settings))
        or bool(_CONVENTIONAL_BY_TEXT.search(text))
    )
    signed = sum(f"\n{SIGN_OFF}" in message for message in messages)
    sign_off = (
        signed > 0.8 * len(messages)
        or any(name.startswith("DCO") for name in settings)
        or bool(_SIGN_OFF_RULE.search(text))
    )
    types = _listed_types(text) or list(USUAL_TYPES)
    types.sort(key=lambda name: name not in USUAL_TYPES[:3])
    if "chore" in types:
        types.insert(0, "chore")
    return Style(conventional, types, sign_off, _width(text))


def messages_of(repo: Repo, *revisions: str) -> list[str]:
    """The newest messages, but for merges, whose wording is git's or a forge's."""
    options = [f"--max-count={_COMMITS_READ}", "--no-merges", "--no-show-signature", "--format=%B"]
    listing = repo.git_or_none("log", "-z", *options, *revisions, "--") or ""
    return [message for message in listing.split("\0") if message]


def of_project(repo: Repo, commit: str = "HEAD") -> Style:
    listing = repo.git_or_none("ls-tree", "--full-tree", "--name-only", "-z", commit) or ""
    settings = {}
    for name in filter(_SETTINGS.fullmatch, listing.split("\0")):
        settings[name] = (repo.objects.read(f"{commit}:{name}") or b"").decode(errors="replace")
    style = inferred(settings, messages_of(repo, commit))
    if listing and repo.objects.info(f"{commit}:.github/dco.yml"):
        return style._replace(sign_off=True)
    return style
