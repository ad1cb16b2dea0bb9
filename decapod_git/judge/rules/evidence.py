"""A fix or a feature has to be demonstrated, and so has any code if the policy says so."""

from collections.abc import Iterator
from typing import NamedTuple

from decapod_git.errors import Step
from decapod_git.git import history
from decapod_git.judge import batches, carried_work
from decapod_git.judge.case import Case, Destination
from decapod_git.judge.findings import Finding
from decapod_git.judge.rules import approval, gates
from decapod_git.judge.rules.witnesses import missing_witness
from decapod_git.subsystems.evidence import lookup, parts
from decapod_git.subsystems.proof import lookup as proofs
from decapod_git.subsystems.proof import witnesses
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.todo import lookup as tasks
from decapod_git.subsystems.todo.model import MUST_BE_SHOWN, NEED_NOT_BE_SHOWN, Evidence, Task
from decapod_git.subsystems.todo.stream import TODO
from decapod_git.text import count, one_line

_TITLE_WIDTH = 60
_REASON_WIDTH = 300
_WHAT_TO_WRITE = (
    "Write a test that calls the changed code and asserts on what it does, so that it fails "
    "without your change and passes with it. Commit it, and prove the change again."
)


class Work(NamedTuple):
    """A change, and the task that it is for."""

    change: Change
    task: Task | None


def _must_be_shown(task: Task | None) -> bool:
    return task is not None and task.kind in MUST_BE_SHOWN


def is_demanded_of(work: Work) -> bool:
    if _must_be_shown(work.task):
        return True
    if work.task and work.task.kind in NEED_NOT_BE_SHOWN:
        return False
    return work.change.policy.evidence == "required" and lookup.has_code(work.change)


def _witnesses_needed(case: Case) -> int:
    if case.destination is not Destination.PROTECTED_BRANCH:
        return 0
    return max((witnesses.needed(case.change, check) for check in case.checks), default=0)


def _grades_that_do(task: Task | None) -> set[str]:
    if _must_be_shown(task):
        return {"demonstrated"}
    return {"demonstrated", "no_code"}


def _is_graded_well(work: Work) -> bool:
    grading = lookup.newest(*work)
    return grading is not None and grading.evidence.grade in _grades_that_do(work.task)


def _is_shown(case: Case, work: Work) -> bool:
    """By a grade, which witnesses sign if they sign the gates; or else excused by a person."""
    if needed := _witnesses_needed(case):
        signed = lookup.signed_grades(*work).values()
        if sum(grade in _grades_that_do(work.task) for grade in signed) >= needed:
            return True
    elif _is_graded_well(work):
        return True
    return not work.change.unapproved([lookup.waiver(work.change)])


def _tasks_to_look_for(change: Change) -> list[Task]:
    """A closed one counts, or closing a fix would be a way round. So does one that has landed
    only on the sender's own trunk.
    """
    condition = "attempted AND NOT landed"
    if change.policy.evidence != "required":
        if not tasks.has_any_kind(change.ledger):
            return []
        condition += " AND kind IN ('fix', 'feature')"
    found = {task.id: task for task in tasks.where(change.ledger, condition)}
    for commit in sorted(change.arriving):
        if proven := proofs.proven_commit(change.ledger, commit):
            found |= {task.id: task for task in tasks.load(change.ledger, proven.tasks)}
    return list(found.values())


def _is_copied(change: Change, task: Task) -> bool:
    """Only of a closed task: two that are open may well come upon the same lines."""
    if task.state != "closed" or not _must_be_shown(task):
        return False
    return carried_work.is_copied_into(change, task)


def _carried(case: Case) -> Iterator[Work]:
    """The tasks' work in the change, apart from the task that is being proven with it."""
    change = case.change
    if change.ledger.tip(TODO) is None:
        return
    candidates = _tasks_to_look_for(change)
    if case.task and not case.is_merge:
        candidates = [task for task in candidates if task.id != case.task.id]
    carried = set()
    for task, commit in carried_work.among(change, candidates, squashes=True):
        carried.add(task.id)
        yield Work(carried_work.as_its_own_change(change, task, commit), task)
    graded_as = lookup.tasks_graded_for(change)
    for task in candidates:
        if task.id not in carried and (task.id in graded_as or _is_copied(change, task)):
            yield Work(change, task)


def _adds_nothing_to(change: Change, work: Work) -> bool:
    """Whether the change is just that work, merged with the base if it had to be."""
    if change.tree == work.change.tree and change.base_tree == work.change.base_tree:
        return True
    if change.base is None:
        return False
    merge = history.merge(change.repo, change.base, work.change.commit)
    return not merge.conflicts and merge.tree == change.tree


def is_demanded_anywhere(case: Case) -> bool:
    if is_demanded_of(Work(case.change, case.task)):
        return True
    return any(map(is_demanded_of, _carried(case)))


def _is_shown_in_parts(case: Case) -> bool:
    """Whether it is a batch of changes that each do. The notes only say where to look."""
    parts = batches.parts_of(case.change)
    if len(parts) < 2:
        return False
    return not any(unshown_work(Case(part, case.destination, case.asker)) for part in parts)


def unshown_work(case: Case) -> Work | None:
    """The first part of the change that needs evidence and has none."""
    change = case.change
    if change.is_empty:
        return None
    if case.batch:
        return next(filter(None, map(unshown_work, case.batch)), None)
    is_accounted_for = False
    for work in _carried(case):
        if not is_demanded_of(work) or _is_shown(case, work):
            if change.policy.evidence == "required" and _adds_nothing_to(change, work):
                is_accounted_for = True
        elif not _is_shown(case, Work(change, work.task)):
            return work
    if case.task and not case.is_merge:
        whole = Work(change, case.task)
    elif is_accounted_for:
        return None
    else:
        whole = Work(change, None)
    if not is_demanded_of(whole) or _is_shown(case, whole):
        return None
    if whole.task is None and _is_shown_in_parts(case):
        return None
    return whole


def has_asked_a_person(work: Work) -> bool:
    task = work.task
    if task is None or task.untested is None or task.state == "closed":
        return False
    return task.graded_tree == work.change.tree


def _why_it_is_needed(work: Work) -> str:
    task = work.task
    if task and task.kind in MUST_BE_SHOWN:
        title = one_line(task.title, _TITLE_WIDTH)
        return f"{task.id} ({title}) is a {task.kind}, so it must be demonstrated."
    return "The policy wants every change to code demonstrated."


def _what_was_found(work: Work) -> Evidence:
    if grading := lookup.newest(*work):
        return grading.evidence
    if not lookup.has_code(work.change):
        return parts.no_code(work.change)
    reason = f"No grade of {work.change.commit[:12]} is on record here."
    return Evidence("not_demonstrated", reason)


def _unsigned(case: Case, work: Work) -> Finding:
    signatures = count(_witnesses_needed(case), "signature")
    return Finding(
        "evidence_required",
        f"{_why_it_is_needed(work)} Its grade needs {signatures} from the policy's witnesses.",
        "Push the commit on a work branch, where a witness can run it, then sync.",
        [Step("sync", "Fetch the witnesses' results."), case.show_proofs],
        evidence={"commit": case.change.commit, "witnesses_needed": _witnesses_needed(case)},
    )


def _not_demonstrated(case: Case, work: Work) -> Finding:
    task = work.task
    found = _what_was_found(work)
    hint = _WHAT_TO_WRITE
    if found.grade == "no_code":
        hint = f"Change the code that is at fault. {hint}"
    steps = []
    if task is None:
        hint += " A refactor or a chore needs no test: do it as a task of that kind."
        steps.append(Step("todo.add", "If it is one: add its task.", {"kind": "chore"}, ["title"]))
    elif task.state == "closed":
        steps.append(Step("todo.reopen", "Reopen it, so that it can be proven.", {"id": task.id}))
    elif task.holder == case.asker:
        hint += " If no test can show it, say why with `git decapod done --untested REASON`."
        reason = "If no test can show it: ask a person."
        steps.append(Step("done", reason, {"id": task.id}, ["untested"]))
    if task:
        steps.append(Step("todo.show", "See the task and its holder.", {"id": task.id}))
    return Finding(
        "evidence_required",
        f"{_why_it_is_needed(work)} {found.reason}",
        hint,
        steps,
        evidence={
            "task": task.id if task else None,
            "commit": work.change.commit,
            "grade": found.grade,
            "reason": found.reason,
        },
        result=case.gates(case.results),
        to_prove=gates.to_prove(case.change),
    )


def _awaits_a_person(case: Case, change: Change, task: Task) -> Finding:
    why = one_line(task.untested or "", _REASON_WIDTH)
    message = f"{task.id} is not demonstrated, and its holder says why: {why}"
    about_the_task = Case(change, case.destination, case.asker, task)
    finding = approval.required(about_the_task, message, [lookup.UNTESTED], is_proven=True)
    return finding._replace(
        hint=f"Ask a person to review {task.id}, or add a test.",
        evidence={**finding.evidence, "untested": task.untested},
    )


def missing_evidence(case: Case) -> Finding | None:
    work = unshown_work(case)
    if work is None:
        return None
    if _is_graded_well(work):
        if missing_witness(case):
            return None  # that rule says it, and a witness signs the grade with the gates
        return _unsigned(case, work)
    if work.task and has_asked_a_person(work):
        return _awaits_a_person(case, work.change, work.task)
    return _not_demonstrated(case, work)
