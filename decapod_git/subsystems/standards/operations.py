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


def _gate_running(policy: Policy, tool: Value) -> str | None:
    words = str(tool).split()
    runs = ((gate.name, re.findall(r"[\w-]+", gate.run)) for gate in policy.required_gates)
    return next(
        (name for name, run in runs if isinstance(tool, str) and words and set(words) <= set(run)),
        None,
    )


def _defaults(used: list[str]) -> Iterator[_Standard]:
    for section, values in _DEFAULTS.items():
        yield from (_Standard(section, key, value, "default") for key, value in values.items())
    for number, language in enumerate(used):
        for (section, key), value in languages.usual(language).items():
            yield _Standard(
                section, f"{language}_{key}" if number else key, value, f"default for {language}"
            )


def _enforced(policy: Policy) -> Iterator[_Standard]:
    for (section, key), (value, gate) in _BINDING.items():
        yield _Standard(section, key, value, gates.clause_of(gate), gate)
    yield _Standard(
        "testing", "gates", [gate.name for gate in policy.required_gates], POLICY_FILE, "Proof Gate"
    )
    yield _Standard(
        "git", "protected_branches", policy.protected, POLICY_FILE, "Workspace Protection Gate"
    )
    yield _Standard("ci", "guarded_paths", policy.guarded, POLICY_FILE, "Guarded Paths Gate")


def resolve(session: Session) -> Reply[Standards]:
    """Give the project's conventions, each with where it comes from and whether a gate enforces it."""
    policy, own, used = (
        session.trunk.policy,
        overrides.read(session.clone),
        languages.detect(session.repo),
    )
    fixed = {(one.section, one.key): one for one in _enforced(policy)}
    merged = {(one.section, one.key): one for one in _defaults(used)}
    result = Standards(used, {}, {}, list(own.problems))
    for section, key, value, line in own.settings:
        where = f"{overrides.FILE}:{line}"
        if binding := fixed.get((section.replace("behavior", "behaviour"), key)):
            if value != binding.value:
                result.ignored.append(
                    f"{where}: `{key}` is ignored, since the {binding.gate} enforces it."
                )
            continue
        if (
            (earlier := merged.get((section, key)))
            and earlier.source.startswith(overrides.FILE)
            and earlier.value != value
        ):
            result.ignored.append(
                f"{earlier.source}: `{key}` is ignored, since line {line} sets it again."
            )
        for name in {section, section.replace("behavior", "behaviour")}:
            merged[name, key] = _Standard(name, key, value, where)
    for one in (merged | fixed).values():
        is_a_tool = one.key.endswith(("formatter", "linter", "framework", "audit", "checker"))
        gate = one.gate or (_gate_running(policy, one.value) if is_a_tool else None)
        result.standards.setdefault(one.section, {})[one.key] = one.value
        result.sources.setdefault(one.section, {})[one.key] = Origin(
            one.source, gate is not None, gate
        )
    for problem in result.ignored[:20]:
        session.notes.add(problem)
    return Reply(
        result,
        _text(result),
        [Step("docs.list", "See the rules behind them.")],
        report=Report(standards=result.standards),
    )


def _text(result: Standards) -> str:
    lines = [f"Languages: {', '.join(result.languages) or 'none detected'}"]
    for section, values in result.standards.items():
        lines.append(one_line(section))
        for key, value in values.items():
            origin = result.sources[section][key]
            shown = (
                ", ".join(value)
                if isinstance(value, list)
                else str(value).lower()
                if isinstance(value, bool)
                else value
            )
            enforced = f"; enforced by {origin.enforced_by}" if origin.enforced else ""
            lines.append(f"  {key}: {one_line(str(shown), 300)}  ({origin.source}{enforced})")
    return "\n".join(lines)
