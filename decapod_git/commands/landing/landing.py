"""One landing: merge, prove what the merge made, and only then move the trunk."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec import Struct

from decapod_git.commands import guidance
from decapod_git.commands.landing import trunk_move, verified
from decapod_git.commands.proving import unproven
from decapod_git.errors import DecapodError, Refusal, Step
from decapod_git.git import history, transport
from decapod_git.judge import decisions, judge, refusals
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.proof import proving
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing import home
from decapod_git.subsystems.todo import landed, lookup
from decapod_git.subsystems.todo.model import Task
from decapod_git.subsystems.workspace import pushing, targets, worktrees
from decapod_git.text import one_line, some


class Landing(Struct):
    task: Task | None
    commit: str
    unblocked: list[str]
    gates: list[GateResult]
    pushed: bool


class Job:
    def __init__(self, session: Session, target: targets.Target, push: bool) -> None:
        self.session, self.repo, self.task = session, session.repo, target.task
        self.branch = target.task.branch if target.task else target.branch
        task = target.task
        self.has_landed = bool(task and task.landed and landed.still_is(session, task))
        if task and self.has_landed:
            self.commit = session.trunk.newest()  # only the push may be left to do
            self._mention_later_commits(task)
        else:
            self.commit = verified.commit_of(session, task) if task else target.commit
        if (
            self.branch == session.branch
            and not session.trunk.protects(self.branch)
            and not self.has_landed
        ):
            worktrees.require_committed(session, untracked_too=False)
        self.name = task.id if task else target.branch or target.commit[:12]
        self.retry = Step(
            "land", "Land it again.", {"id": self.name} | ({"push": True} if push else {})
        )

    def _mention_later_commits(self, task: Task) -> None:
        tip = targets.branch_tip(self.session, task)
        if (
            tip
            and task.work
            and self.repo.tree_of(tip) != task.work.tree
            and not self.session.trunk.contains(tip)
        ):
            self.session.note(
                f"{task.branch} has commits from after {task.id} landed. To land them: git decapod land {tip[:12]}"
            )

    def attempt(self, remote: str | None) -> tuple[str, list[GateResult]] | None:
        """None if the trunk moved meanwhile."""
        session = self.session
        trunk = session.trunk
        trunk.newest()
        merged = self._merge()
        results = (
            self._prove(merged, pushing=bool(remote))
            if merged != trunk.remote and (merged != trunk.local or self._is_asked_of_the_trunk())
            else []
        )
        if remote and merged != trunk.remote:
            home.push(session)
            try:
                transport.push_branch(self.repo, remote, merged, trunk.name)
            except transport.PushRefused as refused:
                home.fetch_trunk(session, remote)
                if refused.raced or session.trunk.remote != trunk.remote:
                    return None
                message = f"{refused.message}\nThe local {trunk.name} was not moved."
                steps = [
                    Step(
                        "workspace.publish",
                        "Push the branch for a pull request instead.",
                        {"id": self.name},
                    )
                ]
                raise Refusal(
                    "verification_required",
                    message,
                    "Meet the remote's conditions.",
                    steps,
                    kind="protected_branch",
                ) from None
        if merged == trunk.local:
            return merged, results
        try:
            moved = trunk_move.advance(session, trunk.name, trunk.local, merged, self.retry)
        except Refusal as refusal:
            if not remote:
                raise
            session.note(
                f"It is pushed, but the local {trunk.name} stays behind. {refusal.message}"
            )
            return merged, results
        if not moved and remote:
            self._catch_up_with(merged)
        return (merged, results) if moved or remote else None

    def _is_asked_of_the_trunk(self) -> bool:
        """`land` of the trunk itself proves whatever reached it by other ways."""
        return (
            self.task is None
            and self.branch == self.session.trunk.name
            and self.session.trunk.remote is not None
        )

    def _catch_up_with(self, pushed: str) -> None:
        self.session.reread_trunk()
        trunk = self.session.trunk
        if trunk.local and history.is_ancestor(self.repo, trunk.local, pushed):
            with suppress(Refusal):
                trunk_move.advance(self.session, trunk.name, trunk.local, pushed, self.retry)

    def _merge(self) -> str:
        trunk = self.session.trunk
        tips = trunk.newest_tips
        if all(history.is_ancestor(self.repo, tip, self.commit) for tip in tips):
            return self.commit
        merged = tips[0]
        if len(tips) > 1:
            merged = self._merge_two(merged, tips[1], f"Merge the local {trunk.name}", own=False)
        if history.is_ancestor(self.repo, self.commit, merged):
            return merged
        subject = (
            f"Land {self.task.id}: {one_line(self.task.title)}"
            if self.task
            else f"Land {one_line(self.name)}"
        )
        return self._merge_two(merged, self.commit, subject, own=True)

    def _merge_two(self, ours: str, theirs: str, message: str, *, own: bool) -> str:
        unrelated = history.merge_base(self.repo, ours, theirs) is None
        merge = (
            history.Merge("", ["(no commit in common)"])
            if unrelated
            else history.merge(self.repo, ours, theirs)
        )
        if not merge.conflicts:
            return history.make_commit(self.repo, merge.tree, [ours, theirs], message)
        trunk = self.session.trunk.name
        what = (
            f"{self.name} does not merge with {trunk}"
            if own
            else f"The local and the remote {trunk} do not merge"
        )
        hint = "Merge the trunk into the branch, resolve the conflicts, commit, and prove it again."
        if own and self.task and self.session.trunk.rules.policy.land == "pr":
            hint += (
                " If its pull request was amended and merged, name that commit with --merged-as."
            )
        raise Refusal(
            "merge_conflict",
            f"{what}: {some(merge.conflicts)}.",
            hint,
            self._repair(),
            evidence={"files": merge.conflicts},
        )

    def _repair(self) -> list[Step]:
        session, reason = self.session, "Merge the trunk into the branch, and work on from there."
        if self.task and not self.has_landed:
            show = Step("todo.show", "See who holds it.", {"id": self.task.id})
            return verified.steps_in_workspace(session, self.task, "workspace.update", reason) or [
                show
            ]
        open_at = [
            place.path
            for place in worktrees.everywhere(session)
            if place.worktree.branch == self.branch
        ]
        if not session.trunk.protects(self.branch) and (open_at or self.branch == session.branch):
            return [
                Step(
                    "workspace.update",
                    reason,
                    cwd=session.elsewhere(open_at[0]) if open_at else None,
                )
            ]
        return [worktrees.ENSURE]

    def _base(self, merged: str) -> str | None:
        """The local tip if it only adds landings to the remote's. Else the remote's, which a push is judged from."""
        trunk = self.session.trunk
        if (
            not (trunk.remote and trunk.local)
            or trunk.newest_tips != [trunk.local]
            or trunk.rules.commit != trunk.remote
        ):
            return trunk.newest()
        witnessed = any(
            gate.witnesses for gate in trunk.rules.policy.required_gates
        )  # a witness knows only the remote's
        if trunk.local not in (trunk.remote, merged) and not witnessed:
            with suppress(DecapodError), self.session.quietly():
                judge.admit_to_protected(self.session, trunk.local, trunk.remote, trunk.rules)
                return trunk.local
        return trunk.remote

    def _prove(self, merged: str, *, pushing: bool) -> list[GateResult]:
        session, task = self.session, None if self.has_landed else self.task
        change = Change(session, merged, self._base(merged))
        unproven.report(session)
        with self._blaming_the_merge(merged):
            refusals.require_approval(change, task)
        checks = change.plan()
        if task and self._may_run_gates_of(task):
            checks[len(change.plain_checks()) : 0] = [
                check
                for check in change.task_checks(task)
                if check.kind == "plain" and check not in checks
            ]
        elif task and task.gates and task.work and change.tree != task.work.tree:
            session.note(
                f"The gates of {task.id} itself were not run again on the merge: only its holder may run them."
            )
        if not (task and task.gates):
            refusals.require_gates(change, checks)
        refusals.require_no_secrets(change, task)
        decisions.require_respected(Change(session, merged, session.trunk.newest()), task)
        judge.require_task_gates(change)
        judge.require_no_drift(change)
        if not pushing:
            trunk_move.require_clear(
                session, session.trunk.name, session.trunk.local, merged, self.retry
            )
        results = proving.prove(change, checks)
        with self._blaming_the_merge(merged):
            refusals.require_passes(change, checks, results, self._repair(), task)
        proving.summarise(change, results, task, landed=True)
        try:
            return judge.require_witnesses(change, checks, results)
        except Refusal as refusal:
            self._offer_to_a_witness(merged, refusal)
            raise

    @contextmanager
    def _blaming_the_merge(self, merged: str) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            if merged != self.commit:
                refusal.message = f"Merged with {self.session.trunk.name}, {self.name} does not pass. {refusal.message}"
            if merged != self.commit and refusal.code == "approval_required" and self.task:
                refusal.hint = "Merge the trunk into the branch and run `done`, so that a person can review the result."
                refusal.steps[:0] = self._repair()
            raise

    def _may_run_gates_of(self, task: Task) -> bool:
        """They are commands from the stream, so only for the holder, or in the clone where the holder works."""
        return (
            task.holder == self.session.actor or worktrees.of_task(self.session, task) is not None
        )

    def _offer_to_a_witness(self, merged: str, refusal: Refusal) -> None:
        session, trunk = self.session, self.session.trunk
        branch = (
            self.branch
            if self.branch and not trunk.protects(self.branch)
            else f"land/{merged[:12]}"
        )
        tip = trunk.branches.local.get(branch)
        if tip is None or (tip != merged and history.is_ancestor(self.repo, tip, merged)):
            trunk_move.advance(session, branch, tip, merged, self.retry)
        refusal.message += f" {trunk.name} was left alone; the commit is on {branch}."
        refusal.hint = "Publish the branch, wait for a witness to sign it, and land it again."
        publish = Step(
            "workspace.publish",
            "Push it where a witness can run it.",
            {"id": self.task.id if self.task else branch},
        )
        published = trunk.branches.remote.get(branch) == merged
        refusal.steps = [*([] if published else [publish]), *refusal.steps[:1], self.retry]

    def finish(self, merged: str, results: list[GateResult], *, pushed: bool) -> Reply[Landing]:
        session, task = self.session, self.task
        before = session.trunk.local
        session.reread_trunk()
        if task and not task.landed:
            landed.record(session, [(task, merged)])
        landed.notice(session)
        home.push(session)
        task = task and lookup.find(session, task.id)
        unblocked = lookup.unblocked_by(session, task.id) if task else []
        if task and task.branch and (place := worktrees.of_task(session, task)):
            pushing.send_trunk_from(self.repo, task.branch, session.trunk.name)
            marker.void_ticket(place.worktree.git_dir)  # the next commit there has to undo that
        verb = "Landed" if results or before != merged else "Nothing new to land from"
        lines = [
            proving.table(results),
            f"{verb} {self.name}: {session.trunk.name} is at {merged[:12]}{', pushed' * pushed}.",
        ]
        lines += [f"Now ready: {some(unblocked)}"] if unblocked else []
        steps = guidance.after_landing(session, task)
        return Reply(
            Landing(task, merged, unblocked, results, pushed), "\n".join(lines).lstrip(), steps
        )
