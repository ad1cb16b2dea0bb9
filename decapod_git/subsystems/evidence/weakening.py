"""Noticing that a change to code also asks less of it than the old tests did."""

from decapod_git.subsystems.evidence import parts
from decapod_git.subsystems.proof.change import Change
from decapod_git.text import some


def flags(change: Change) -> list[str]:
    """A flag, if a change to code also loosens or deletes what the old tests asserted."""
    sorted_files = parts.of(change, change.policy.gate)
    in_rust = [file for file in sorted_files.code if file.path.endswith(".rs")]
    tests = [*sorted_files.tests, *in_rust]
    if not sorted_files.code or not any(file.old for file in tests):
        return []
    from decapod_git.subsystems.evidence import versions
    from decapod_git.subsystems.syntax import assertions

    sources = [(one.path, one.old, one.new) for one in versions.read(change.repo, tests)]
    places = [f"{path}:{line}" for path, line in assertions.weakened(sources)]
    if not places:
        return []
    return [f"The change also loosens, alters or deletes an old assertion: {some(places)}."]
