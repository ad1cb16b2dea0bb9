"""Which gates a change is graded with."""

from decapod_git.ledger.events import digest
from decapod_git.subsystems.evidence import paths, reach
from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.proof import gate_folder
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.todo.model import Task


def names_its_tests(gate: Gate) -> bool:
    return gate.junit is not None or gate.select is not None


def _pins_a_changed_test(change: Change, gate: Gate) -> bool:
    return any(paths.is_of_the_tests(file.path) for file in change.matching(gate.pinned))


def _alone_holds_a_changed_test(change: Change, gate: Gate, gates: list[Gate]) -> bool:
    """Whether a test changed in its folder that no gate which names its tests would run."""
    if gate.dir is None:
        return False
    naming = list(filter(names_its_tests, gates))
    for path in filter(paths.has_a_tests_name, change.paths):
        if gate_folder.holds(gate, path) and not any(reach.may_run(one, path) for one in naming):
            return True
    return False


def _own_commands(change: Change, task: Task | None) -> list[Gate]:
    """The task's gates that must fail first; or all of them, if the policy has none."""
    if task is None:
        return []
    of_policy = {gate.name for gate in change.policy.gate}
    own = [gate for gate in task.gates if gate.name not in of_policy]
    if change.policy.required_gates:
        own = [gate for gate in own if gate.fails_first]
    return [Gate(gate.name, gate.run) for gate in own]


def to_grade_with(change: Change, task: Task | None, *, own_commands: bool = True) -> list[Gate]:
    """Gates that name their tests, if any do: a type check fails on the old code too."""
    named_by_task = {gate.name for gate in task.gates} if task else set()
    gates = [gate for gate in change.policy.gate if gate.required or gate.name in named_by_task]
    if not any(map(names_its_tests, gates)):
        if own_commands:
            gates += _own_commands(change, task)
        return gates
    chosen = []
    for gate in gates:
        is_asked_for = gate.name in named_by_task or _pins_a_changed_test(change, gate)
        if (
            names_its_tests(gate)
            or is_asked_for
            or _alone_holds_a_changed_test(change, gate, gates)
        ):
            chosen.append(gate)
    return chosen


def definition(change: Change, gate: Gate) -> str:
    """The hash that a grade is bound to. Unlike a proof's, it covers `select`."""
    return digest([gate, change.policy.workspace.for_gates])
