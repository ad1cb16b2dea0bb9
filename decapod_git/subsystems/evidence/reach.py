"""Which of several gates a changed file bears on, going by their folders and inputs."""

from collections.abc import Sequence

from decapod_git import globs
from decapod_git.subsystems.evidence import selection
from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.proof import gate_folder
from decapod_git.subsystems.syntax import languages


def is_in_folder_or_inputs(gate: Gate, path: str) -> bool:
    if globs.matches_any(gate.left_out, path):
        return False
    if globs.matches_any(gate.taken_in, path):
        return True
    if gate.dir:
        return gate_folder.holds(gate, path)
    return not gate.inputs or "/" not in path


def reaches(gate: Gate, path: str) -> bool:
    return is_in_folder_or_inputs(gate, path) or globs.matches_any(gate.pinned, path)


def _is_nearer(other: Gate, gate: Gate, path: str) -> bool:
    if other.dir is None or not gate_folder.holds(other, path):
        return False
    return not gate_folder.holds(gate, path) or len(other.dir) > len(gate.dir or "")


def is_its_own(gate: Gate, path: str, gates: Sequence[Gate]) -> bool:
    """Whether the gate reaches the file, and no other gate's folder is nearer to it."""
    return reaches(gate, path) and not any(_is_nearer(other, gate, path) for other in gates)


def may_run(gate: Gate, path: str) -> bool:
    """Whether the gate reaches the file, and is not plainly for another language."""
    tested = selection.languages_of(gate.run)
    language = languages.name_of(path)
    if tested and language and language not in tested:
        return False
    return reaches(gate, path)


def tests_of(gate: Gate, tests: Sequence[str], gates: Sequence[Gate]) -> list[str]:
    """Its own. Failing those, any in the folders beneath it that it may run as well."""
    if own := [path for path in tests if is_its_own(gate, path, gates)]:
        return own
    return [path for path in tests if gate_folder.holds(gate, path) and may_run(gate, path)]
