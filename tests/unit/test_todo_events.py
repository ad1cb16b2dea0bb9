"""What each event does to a task, and when it is rejected."""

import pytest

from decapod_git import clock
from decapod_git.ledger.events import Rejected
from decapod_git.subsystems.todo import events
from decapod_git.subsystems.todo.model import (
    Attempt,
    Citation,
    Comment,
    Task,
    Work,
    gate_for,
    id_from,
    path_of,
)
from decapod_git.subsystems.todo.stream import TODO

from support.replay import BEGINNING, Replay

NO_TASK = "t-000000000000"
LEASE = 60
WORK = Work(commit="a" * 40, tree="b" * 40)
MERGE = "c" * 40
PROOFS = [Citation("tests", "d" * 64, WORK.tree, "e" * 64)]
GATE = gate_for("make check")
BRANCH = Attempt("work")
STATES = ["draft", "executing", "claimed", "verified", "landed", "closed"]


class Tasks(Replay):
    def __getitem__(self, task_id):
        return self.state.get(path_of(task_id), Task)

    def add(self, **fields):
        return id_from(self.accept(events.Added("A task", **fields)))

    def claim_of(self, task_id):
        claim = self[task_id].claim
        return claim.id if claim else None

    def in_state(self, state, **fields):
        """A new task that Ann has brought that far."""
        task = self.add(**fields)
        if state == "closed":
            self.accept(events.Closed(task, "Not needed"))
            return task
        steps = STATES.index(state)
        if steps >= 1:
            claim = self.accept(events.Claimed(task, "ann", LEASE, attempt=BRANCH))
        if steps >= 2:
            done = self.accept(events.Done(task, claim, WORK))
        if steps >= 3:
            self.accept(events.Verified(task, claim, done, self[task].gates, PROOFS, {"a": "b"}))
        if steps >= 4:
            self.accept(events.Landed(task, WORK.commit, MERGE))
        return task


@pytest.fixture
def tasks():
    return Tasks(TODO)


def imported(**fields):
    return events.Imported("Old", created_at=BEGINNING, updated_at=BEGINNING, **fields)


def is_unproven(task):
    return (task.done_event, task.verified_at, task.proofs, task.intent) == (None, None, [], {})


def is_unheld(task):
    return (task.holder, task.claim, task.branch) == (None, None, None)


def test_a_new_task_is_a_draft_with_its_author(tasks):
    task = tasks[tasks.add(tags=["a"], priority="high")]
    assert (task.state, task.tags, task.priority) == ("draft", ["a"], "high")
    assert (task.created_by, task.created_at, task.updated_at) == ("ann", tasks.at, tasks.at)


def test_a_repeatable_task_is_added_once_and_dated_by_its_first_change(tasks):
    task = id_from(tasks.accept_as_is(events.Added("Repair")))
    with pytest.raises(Rejected, match="already a task"):
        tasks.accept_as_is(events.Added("Repair"))
    tasks.accept(events.Commented(task, "Seen"), "bob")
    assert (tasks[task].created_by, tasks[task].created_at) == ("bob", tasks.at)


@pytest.mark.parametrize(
    "event",
    [
        events.Added("A task", depends_on=[NO_TASK]),
        events.Added("A task", parent=NO_TASK),
        imported(children=[NO_TASK]),
        events.Commented(NO_TASK, "Hello"),
    ],
)
def test_an_event_that_names_no_task_is_rejected(tasks, event):
    assert tasks.reject(event).code == "unknown_id"


def test_an_import_keeps_its_past_and_adopts_children_once(tasks):
    child = tasks.add()
    parent = id_from(tasks.accept(imported(children=[child], created_by="eve")))
    assert (tasks[parent].created_by, tasks[parent].created_at) == ("eve", BEGINNING)
    assert (tasks[parent].state, tasks[child].parent) == ("draft", parent)
    assert "has a parent already" in tasks.reject(imported(children=[child])).message
    assert tasks[id_from(tasks.accept(imported(closed_at=BEGINNING)))].state == "closed"


@pytest.mark.parametrize("event", [events.SharingBegan(), events.ImportEnded("file", 2)])
def test_events_about_the_ledger_change_no_task(tasks, event):
    tasks.ignore(event)


def test_lists_are_edited_by_additions_and_removals(tasks):
    task = tasks.add(tags=["a", "b"], specs=["one"])
    tasks.accept(events.Edited(task, add_tags=["c", "b"], remove_tags=["a"], remove_specs=["one"]))
    assert (tasks[task].tags, tasks[task].specs) == (["b", "c"], [])
    assert tasks[task].updated_at == tasks.at
    tasks.ignore(events.Edited(task, add_tags=["b"]))


def test_an_empty_value_clears_a_ref_and_a_description(tasks):
    task = tasks.add(ref="x", description="y")
    tasks.accept(events.Edited(task, ref="", description=""))
    assert (tasks[task].ref, tasks[task].description) == (None, "")


def test_an_edit_reports_what_it_overwrote_unseen(tasks):
    task = tasks.add()
    tasks.accept(events.Edited(task, title="Ann's", was={"title": "A task"}))
    assert tasks.overwritten is None
    tasks.accept(events.Edited(task, title="Bob's", was={"title": "A task"}), "bob")
    assert (tasks[task].title, tasks.overwritten) == ("Bob's", {"title": "Ann's"})


def test_a_task_moves_between_parents(tasks):
    first = tasks.add()
    second = tasks.add()
    child = tasks.add(parent=first)
    assert tasks[first].children == [child]
    tasks.accept(events.Edited(child, parent=second))
    assert (tasks[first].children, tasks[second].children) == ([], [child])
    tasks.accept(events.Edited(child, parent=""))
    assert (tasks[second].children, tasks[child].parent) == ([], None)


def test_no_task_may_wait_for_itself(tasks):
    parent = tasks.add()
    child = tasks.add(parent=parent)
    later = tasks.add(depends_on=[parent])
    for event in [
        events.Edited(child, add_depends_on=[child]),
        events.Edited(child, add_depends_on=[later]),
        events.Edited(parent, parent=child),
        events.Edited(later, parent=parent),
        events.Added("A task", parent=parent, depends_on=[later]),
    ]:
        assert tasks.reject(event).code == "dependency_cycle"


def test_a_task_may_depend_on_the_parent_that_it_leaves(tasks):
    parent = tasks.add()
    child = tasks.add(parent=parent)
    tasks.accept(events.Edited(child, parent="", add_depends_on=[parent]))
    assert tasks[child].depends_on == [parent]


def test_a_gate_is_removed_only_before_the_first_claim_or_by_override(tasks):
    draft = tasks.add(gates=[GATE])
    tasks.accept(events.Edited(draft, remove_gates=[GATE.name]))
    task = tasks.in_state("executing", gates=[GATE])
    tasks.accept(events.Released(task, tasks.claim_of(task)))
    rejection = tasks.reject(events.Edited(task, remove_gates=[GATE.name]))
    assert "has been claimed" in rejection.message
    tasks.accept(events.Edited(task, remove_gates=[GATE.name], override="It is wrong"))
    assert tasks[draft].gates == tasks[task].gates == []


def test_a_new_gate_undoes_a_verification_but_not_a_landing(tasks):
    verified = tasks.in_state("verified")
    landed = tasks.in_state("landed")
    for task in (verified, landed):
        tasks.accept(events.Edited(task, add_gates=[GATE]))
    assert tasks[verified].state == "claimed" and is_unproven(tasks[verified])
    assert (tasks[landed].state, tasks[landed].proofs) == ("verified", PROOFS)


@pytest.mark.parametrize("state", STATES)
def test_anyone_may_comment_at_any_time(tasks, state):
    task = tasks.in_state(state)
    tasks.accept(events.Commented(task, "Hello"), "bob")
    assert tasks[task].comments == [Comment("bob", tasks.at, "Hello")]


def test_a_claim_gives_a_lease_and_a_branch(tasks):
    task = tasks[tasks.in_state("executing")]
    assert (task.state, task.holder, task.branch) == ("executing", "ann", "work")
    assert (task.claim.id, task.claim.expires_at) == (tasks.id, clock.later(tasks.at, LEASE))
    assert not task.lapsed(tasks.at) and task.lapsed(clock.later(tasks.at, LEASE + 1))


@pytest.mark.parametrize(
    ("state", "says"),
    [
        ("executing", "is held by ann"),
        ("claimed", "is held by ann"),
        ("verified", "is verified, by ann"),
        ("landed", "is landed"),
        ("closed", "is closed"),
    ],
)
def test_only_a_draft_can_be_claimed(tasks, state, says):
    assert says in tasks.reject(events.Claimed(tasks.in_state(state), "bob", LEASE), "bob").message


def test_a_takeover_must_name_the_last_renewal(tasks):
    task = tasks.in_state("claimed")
    seen = tasks[task].claim.renewal
    renewal = tasks.accept(events.Renewed(task, tasks.claim_of(task)))
    assert tasks[task].claim.expires_at == clock.later(tasks.at, LEASE)
    tasks.reject(events.Claimed(task, "bob", LEASE, replaces=seen), "bob")
    tasks.accept(events.Claimed(task, "bob", LEASE, replaces=renewal), "bob")
    taken = tasks[task]
    assert (taken.state, taken.holder, taken.claim.taken_from) == ("executing", "bob", "ann")
    assert is_unproven(taken) and (taken.branch, taken.attempts) == (None, [BRANCH])


def test_a_verified_task_cannot_be_taken_over(tasks):
    task = tasks.in_state("verified")
    tasks.reject(events.Claimed(task, "bob", LEASE, replaces=tasks[task].claim.renewal), "bob")


def test_an_assignment_may_be_repeated_but_a_claim_may_not(tasks):
    task = tasks.in_state("executing")
    tasks.ignore(events.Claimed(task, "ann", LEASE), "bob")
    tasks.reject(events.Claimed(task, "ann", LEASE), "ann")


def test_each_branch_is_one_attempt(tasks):
    task = tasks.in_state("executing")
    for attempt in (Attempt("other"), BRANCH):
        tasks.accept(events.Started(task, tasks.claim_of(task), attempt))
    assert (tasks[task].branch, tasks[task].attempts) == ("work", [BRANCH, Attempt("other")])


def test_only_an_anonymous_claim_with_no_branch_passes_to_a_workspace(tasks):
    for fields in ({}, {"anonymous": True, "attempt": BRANCH}):
        task = tasks.add()
        claim = tasks.accept(events.Claimed(task, "ann", LEASE, **fields))
        tasks.reject(events.Started(task, claim, BRANCH, "agent"))
    task = tasks.add()
    claim = tasks.accept(events.Claimed(task, "ann", LEASE, anonymous=True))
    tasks.accept(events.Started(task, claim, BRANCH, "agent"))
    assert (tasks[task].holder, tasks[task].claim.anonymous) == ("agent", False)


@pytest.mark.parametrize("state", STATES)
def test_a_holders_event_needs_the_current_claim_of_a_task_not_landed(tasks, state):
    task = tasks.in_state(state)
    claim = tasks.claim_of(task) if state == "landed" else "an earlier claim"
    for event in [
        events.Started(task, claim, BRANCH),
        events.Renewed(task, claim),
        events.Released(task, claim),
        events.HandedOff(task, claim, "bob", "Yours"),
        events.Done(task, claim, WORK),
        events.Verified(task, claim, "done", [], PROOFS),
    ]:
        assert "no longer current" in tasks.reject(event).message


@pytest.mark.parametrize("state", ["executing", "claimed", "verified"])
def test_a_release_makes_a_draft(tasks, state):
    task = tasks.in_state(state)
    tasks.accept(events.Released(task, tasks.claim_of(task)))
    assert tasks[task].state == "draft" and is_unheld(tasks[task]) and is_unproven(tasks[task])


def test_a_handoff_begins_a_new_claim_on_the_same_branch(tasks):
    task = tasks.in_state("executing")
    handoff = tasks.accept(events.HandedOff(task, tasks.claim_of(task), "bob", "Half done"))
    assert (tasks[task].holder, tasks[task].branch) == ("bob", "work")
    assert tasks.claim_of(task) == handoff
    assert tasks[task].comments == [Comment("ann", tasks.at, "Half done", "handoff")]


def test_done_again_drops_the_verification(tasks):
    task = tasks.in_state("verified")
    assert (tasks[task].proofs, tasks[task].verified_at) == (PROOFS, tasks.at)
    done = tasks.accept(events.Done(task, tasks.claim_of(task), WORK))
    assert (tasks[task].state, tasks[task].proofs, tasks[task].done_event) == ("claimed", [], done)


def test_a_verification_must_name_the_current_work_and_gates(tasks):
    task = tasks.in_state("claimed", gates=[GATE])
    for done, gates in [("an earlier done", [GATE]), (tasks[task].done_event, [])]:
        rejection = tasks.reject(events.Verified(task, tasks.claim_of(task), done, gates, PROOFS))
        assert "changed while it was being proven" in rejection.message


@pytest.mark.parametrize("state", ["draft", "executing", "claimed", "closed"])
def test_only_a_verified_task_lands(tasks, state):
    tasks.reject(events.Landed(tasks.in_state(state), WORK.commit, MERGE))


def test_a_landing_names_the_verified_commit_and_counts_once(tasks):
    task = tasks.in_state("verified")
    tasks.reject(events.Landed(task, "f" * 40, MERGE))
    tasks.accept(events.Landed(task, WORK.commit, MERGE))
    assert tasks[task].settled and tasks[task].landed_commit == MERGE
    tasks.ignore(events.Landed(task, WORK.commit, "f" * 40), "bob")


@pytest.mark.parametrize("state", ["draft", "executing", "claimed", "verified"])
def test_an_approval_ends_an_escalation_and_renews_any_lease(tasks, state):
    task = tasks.in_state(state)
    tasks.accept(events.Escalated(task, "Stuck"))
    assert tasks[task].escalation == "Stuck"
    approval = tasks.accept(events.Approved(task, "Fine"), "bob")
    assert tasks[task].escalation is None
    assert [comment.kind for comment in tasks[task].comments] == ["escalation", "approval"]
    assert state == "draft" or tasks[task].claim.renewal == approval


@pytest.mark.parametrize("state", ["landed", "closed"])
def test_a_settled_task_is_neither_escalated_nor_closed(tasks, state):
    task = tasks.in_state(state)
    tasks.reject(events.Escalated(task, "Stuck"))
    tasks.reject(events.Closed(task, "Enough", tasks.claim_of(task)))


@pytest.mark.parametrize(("field", "part"), [("claim", "id"), ("replaces", "renewal")])
def test_a_held_task_is_closed_by_its_holder_or_after_its_lease(tasks, field, part):
    task = tasks.in_state("verified")
    tasks.reject(events.Closed(task, "Enough"), "bob")
    tasks.accept(events.Closed(task, "Enough", **{field: getattr(tasks[task].claim, part)}))
    assert (tasks[task].state, tasks[task].close_reason) == ("closed", "Enough")
    assert is_unheld(tasks[task]) and is_unproven(tasks[task])


@pytest.mark.parametrize("state", ["verified", "landed", "closed"])
def test_a_finished_task_is_reopened_by_one_who_saw_its_claim(tasks, state):
    task = tasks.in_state(state)
    tasks.reject(events.Reopened(task, "an earlier claim"))
    tasks.accept(events.Reopened(task, tasks.claim_of(task)))
    reopened = tasks[task]
    assert (reopened.state, reopened.landed, reopened.closed_at) == ("draft", False, None)
    assert is_unheld(reopened) and is_unproven(reopened)


@pytest.mark.parametrize("state", ["draft", "executing", "claimed"])
def test_an_unfinished_task_is_reopened_only_if_escalated(tasks, state):
    task = tasks.in_state(state)
    tasks.reject(events.Reopened(task, tasks.claim_of(task)))
    tasks.accept(events.Escalated(task, "Stuck"))
    tasks.accept(events.Reopened(task, tasks.claim_of(task)))
    assert (tasks[task].state, tasks[task].escalation) == ("draft", None)
