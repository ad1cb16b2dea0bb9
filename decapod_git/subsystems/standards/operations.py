"""The standards.resolve operation."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from decapod_git.errors import Step
from decapod_git.reports import Report
from decapod_git.subsystems.constitution import gates
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.policy.model import POLICY_FILE, Policy
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.standards import languages, overrides
from decapod_git.subsystems.standards.overrides import Value
from decapod_git.text import one_line

_AGENTS = "agent_behaviour"
_DEFAULTS: dict[str, dict[str, Value]] = {
    "code_style": {"match_surrounding_code": True},
    "testing": {"test_with_every_fix": True},
    "documentation": {"update_with_the_change": True},
    "security": {"validate_input": True},
    "git": {"commit_subject": "imperative, at most 72 characters"},
    "ci": {"run_the_policy_gates": True},
    _AGENTS: {"escalate_after_failures": 3, "ask_before_irreversible_steps": True},
}
# What a binding clause says, with its gate.
_BINDING = {
    ("testing", "proof_required"): (True, "Proof Gate"),
    ("testing", "weaken_tests"): (False, "Pinned Files Gate"),
    ("security", "commit_secrets"): (False, "Secrets Gate"),
    ("git", "commit_to_protected"): (False, "Workspace Protection Gate"),
    ("ci", "change_needs_approval"): (True, "Guarded Paths Gate"),
    (_AGENTS, "workspace_required"): (True, "Workspace Protection Gate"),
    (_AGENTS, "honour_decisions"): (True, "Decisions Gate"),
}


_TOOL_KEYS = ("formatter", "linter", "framework", "audit", "checker")
_MOST_NOTES = 20


class Origin(Struct):
    """`enforced_by` names a gate, or is null for a convention that nothing checks."""

    source: str
    enforced: bool
    enforced_by: str | None


class Standards(Struct):
    languages: list[str]
    standards: dict[str, dict[str, Value]]
    sources: dict[str, dict[str, Origin]]
    ignored: list[str]


class _Standard(NamedTuple):
    section: str
    key: str
    value: Value
    source: str
    gate: str | None = None


_BySectionAndKey = dict[tuple[str, str], _Standard]


def _gate_of(policy: Policy, standard: _Standard) -> str | None:
    """The gate that enforces a standard: a built-in one, or one that runs the tool it names."""
    if standard.gate:
        return standard.gate
    if not standard.key.endswith(_TOOL_KEYS) or not isinstance(standard.value, str):
        return None
    words = set(standard.value.split())
    for gate in policy.required_gates:
        if words and words.issubset(re.findall(r"[\w-]+", gate.run)):
            return gate.name
    return None


def _defaults(used: list[str]) -> Iterator[_Standard]:
    for section, values in _DEFAULTS.items():
        for key, value in values.items():
            yield _Standard(section, key, value, "default")
    for language in used:
        # The main language has the plain keys.
        prefix = "" if language == used[0] else f"{language}_"
        for (section, key), tool in languages.usual(language).items():
            yield _Standard(section, prefix + key, tool, f"default for {language}")


def _enforced(policy: Policy) -> Iterator[_Standard]:
    for (section, key), (value, gate) in _BINDING.items():
        yield _Standard(section, key, value, gates.clause_of(gate), gate)
    required = [gate.name for gate in policy.required_gates]
    yield _Standard("testing", "gates", required, POLICY_FILE, "Proof Gate")
    yield _Standard(
        "git", "protected_branches", policy.protected, POLICY_FILE, "Workspace Protection Gate"
    )
    yield _Standard("ci", "guarded_paths", policy.guarded, POLICY_FILE, "Guarded Paths Gate")


def _override(
    merged: _BySectionAndKey, fixed: _BySectionAndKey, settings: list[overrides.Setting]
) -> list[str]:
    """Put the project's settings into `merged`. Gives a sentence for each that is ignored."""
    ignored = []
    for section, key, value, line in settings:
        where = f"{overrides.FILE}:{line}"
        our_spelling = section.replace("behavior", "behaviour")
        if binding := fixed.get((our_spelling, key)):
            if value != binding.value:
                ignored.append(
                    f"{where}: `{key}` is ignored, since the {binding.gate} enforces it."
                )
            continue
        earlier = merged.get((section, key))
        if earlier and earlier.source.startswith(overrides.FILE) and earlier.value != value:
            ignored.append(
                f"{earlier.source}: `{key}` is ignored, since line {line} sets it again."
            )
        for name in (section, our_spelling):
            merged[name, key] = _Standard(name, key, value, where)
    return ignored


def resolve(session: Session) -> Reply[Standards]:
    """Give the project's conventions, each with where it comes from and whether a gate enforces
    it.
    """
    policy = session.trunk.policy
    own = overrides.read(session.clone)
    used = languages.detect(session.repo)
    fixed = {(one.section, one.key): one for one in _enforced(policy)}
    merged = {(one.section, one.key): one for one in _defaults(used)}
    ignored = own.problems + _override(merged, fixed, own.settings)

    result = Standards(used, {}, {}, ignored)
    for one in (merged | fixed).values():
        gate = _gate_of(policy, one)
        origin = Origin(one.source, enforced=gate is not None, enforced_by=gate)
        result.standards.setdefault(one.section, {})[one.key] = one.value
        result.sources.setdefault(one.section, {})[one.key] = origin
    steps = [Step("docs.list", "See the rules behind them.")]
    report = Report(notes=ignored[:_MOST_NOTES], standards=result.standards)
    return Reply(result, _text(result), steps, report=report)


def _shown(value: Value) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


def _text(result: Standards) -> str:
    used = ", ".join(result.languages) or "none detected"
    lines = [f"Languages: {used}"]
    for section, values in result.standards.items():
        lines.append(one_line(section))
        for key, value in values.items():
            origin = result.sources[section][key]
            source = origin.source
            if origin.enforced:
                source += f"; enforced by {origin.enforced_by}"
            lines.append(f"  {key}: {one_line(_shown(value), 300)}  ({source})")
    return "\n".join(lines)
