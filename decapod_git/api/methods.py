"""A method for each operation. Written by `make generate`, from the operations' declarations."""

# The connection gives whatever the operation's declaration says, which mypy cannot follow.
# mypy: disable-error-code="no-any-return"

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal

from decapod_git.api import types
from decapod_git.api.connection import Connection

StrPath = str | PathLike[str]


class Group:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection


class AgentOperations(Group):
    def init(self, *, agent: str | None = None, cwd: StrPath | None = None) -> types.Briefing:
        """Begin a session: get a short briefing and the next steps."""
        return self._connection.result("agent.init", locals())


class ValidateOperations(Group):
    def run(self, *, agent: str | None = None, cwd: StrPath | None = None) -> types.Validation:
        """Run the built-in gates, then the proof plan, on the last commit."""
        return self._connection.result("validate.run", locals())

    __call__ = run


class TodoOperations(Group):
    def add(
        self,
        title: str,
        *,
        kind: Literal["chore", "feature", "fix", "refactor"] | None = None,
        description: str = "",
        priority: Literal["critical", "high", "low", "medium"] = "medium",
        tags: Sequence[str] | None = None,
        depends_on: Sequence[str] | None = None,
        parent: str | None = None,
        gate: Sequence[str] | None = None,
        fails_first: bool = False,
        ref: str | None = None,
        specs: Sequence[StrPath] | None = None,
        nodes: Sequence[str] | None = None,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneTask:
        """Add a task.

        Args:
            title: What is to be done, in a line.
            kind: A fix or a feature needs a test that fails without its change. Work on docs alone
                is a chore.
            description: The details.
            priority: How urgent it is.
            tags: Labels.
            depends_on: Tasks that must land or be closed first.
            parent: The task that this is a part of.
            gate: A command that must pass for this task, after the policy's gates. May be repeated.
            fails_first: The gates given here must also fail on the code from before the change.
            ref: An outside id or link.
            specs: Files that say what is wanted. If one changes before it lands, it needs `done`
                again.
            nodes: Decisions or other nodes that it rests on, likewise.
        """
        return self._connection.result("todo.add", locals())

    def edit(
        self,
        id: str,
        *,
        title: str | None = None,
        kind: Literal["chore", "feature", "fix", "refactor"] | None = None,
        description: str | None = None,
        priority: Literal["critical", "high", "low", "medium"] | None = None,
        tags: Sequence[str] | None = None,
        depends_on: Sequence[str] | None = None,
        parent: str | None = None,
        ref: str | None = None,
        specs: Sequence[StrPath] | None = None,
        nodes: Sequence[str] | None = None,
        gate: Sequence[str] | None = None,
        fails_first: bool = False,
        remove_gate: Sequence[str] | None = None,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneTask:
        """Change a task. Gates can be added, and its kind raised, at any time.

        Args:
            id: The task's id, or a unique prefix of it.
            title: What is to be done, in a line.
            kind: A fix or a feature needs a test that fails without its change. Work on docs alone
                is a chore.
            description: The details.
            priority: How urgent it is.
            tags: The labels, in place of the present ones; '' for none.
            depends_on: The dependencies, in place of the present ones; '' for none.
            parent: The task that this is a part of.
            ref: An outside id or link.
            specs: Files that say what is wanted. If one changes before it lands, it needs `done`
                again.
            nodes: Decisions or other nodes that it rests on, likewise.
            gate: A command that must pass for this task, after the policy's gates. May be repeated.
            fails_first: The gates given here must also fail on the code from before the change.
            remove_gate: The name or command of a gate to remove, before any claim.
        """
        return self._connection.result("todo.edit", locals())

    def comment(
        self, id: str, text: str, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.OneTask:
        """Comment on a task.

        Args:
            id: The task's id, or a unique prefix of it.
            text: What to say.
        """
        return self._connection.result("todo.comment", locals())

    def show(
        self, id: str, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.ShownTask:
        """Show a task, and why it is not ready.

        Args:
            id: The task's id, or a unique prefix of it.
        """
        return self._connection.result("todo.show", locals())

    def list(
        self,
        *,
        state: Literal["claimed", "closed", "draft", "executing", "landed", "verified"]
        | None = None,
        all: bool = False,
        priority: Literal["critical", "high", "low", "medium"] | None = None,
        tags: Sequence[str] | None = None,
        holder: str | None = None,
        escalated: bool = False,
        limit: int = 50,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Tasks:
        """List tasks by priority, then age. Verified and closed ones are left out unless asked for.

        Args:
            state: Only tasks in this state, or those that have landed.
            all: Include verified and closed tasks.
            priority: Only tasks of this priority.
            tags: Only tasks with all of these tags.
            holder: Only tasks that this agent holds.
            escalated: Only tasks that wait for a person.
            limit: How many rows to show; 0 shows all.
        """
        return self._connection.result("todo.list", locals())

    def ready(
        self, *, limit: int = 50, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.Tasks:
        """List the tasks that can be started now, by priority, then age.

        Args:
            limit: How many rows to show; 0 shows all.
        """
        return self._connection.result("todo.ready", locals())

    def search(
        self, text: str, *, limit: int = 50, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.Tasks:
        """Search titles, descriptions, comments, tags and refs.

        Args:
            text: Words that must all appear, in any order and letter case.
            limit: How many rows to show; 0 shows all.
        """
        return self._connection.result("todo.search", locals())

    def log(self, id: str, *, agent: str | None = None, cwd: StrPath | None = None) -> types.Log:
        """Show a task's events, oldest first, with any that were rejected.

        Args:
            id: The task's id, or a unique prefix of it.
        """
        return self._connection.result("todo.log", locals())

    def claim(
        self,
        id: str | None = None,
        *,
        next: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.ClaimResult:
        """Claim a task, without making a workspace.

        Args:
            id: The task's id, or a unique prefix of it.
            next: Claim the next ready task.
        """
        return self._connection.result("todo.claim", locals())

    def release(
        self,
        id: str,
        *,
        force: bool = False,
        reason: str | None = None,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneTask:
        """Give up a task that you hold, or take one from a stuck agent. It returns to draft, and
        its branch is kept.

        Args:
            id: The task's id, or a unique prefix of it.
            force: Take it from whoever holds it. The next holder starts from the commits so far.
            reason: Why, for whoever reads the history.
        """
        return self._connection.result("todo.release", locals())

    def handoff(
        self,
        id: str,
        *,
        to: str,
        summary: str,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneTask:
        """Pass a task that you hold, with its commits, to another agent in this clone or another.

        Args:
            id: The task's id, or a unique prefix of it.
            to: The agent who takes over.
            summary: What is done, and what is left.
        """
        return self._connection.result("todo.handoff", locals())

    def escalate(
        self, id: str, *, reason: str, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.OneTask:
        """Ask for a person. The task is not ready until it is reopened, claimed by id, or verified.

        Args:
            id: The task's id, or a unique prefix of it.
            reason: Why, for whoever reads the history.
        """
        return self._connection.result("todo.escalate", locals())

    def close(
        self,
        id: str,
        *,
        reason: str,
        dependents: Literal["close", "hold", "ready"] | None = None,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Closing:
        """End a task without proof. It is never shown as verified. For a task that is closed
        already, --dependents still holds or closes what waited for it.

        Args:
            id: The task's id, or a unique prefix of it.
            reason: Why, for whoever reads the history.
            dependents: What becomes of the tasks that wait for it: they go on, wait for a person,
                or are closed too. A terminal asks; otherwise the default is `ready`.
        """
        return self._connection.result("todo.close", locals())

    def reopen(
        self,
        id: str,
        *,
        reason: str | None = None,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneTask:
        """Return a closed, verified or escalated task to draft.

        Args:
            id: The task's id, or a unique prefix of it.
            reason: What is still wanted. The next holder is told.
        """
        return self._connection.result("todo.reopen", locals())

    def heartbeat(
        self,
        *,
        autoclaim: bool = False,
        max_claims: int = 1,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Heartbeat:
        """Say that you are alive, which keeps your leases. Every other command says so too.

        Args:
            autoclaim: Also claim ready tasks.
            max_claims: The most tasks to claim in this call.
        """
        return self._connection.result("todo.heartbeat", locals())

    get = show


class WorkspaceOperations(Group):
    def status(
        self, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.WorkspaceStatus:
        """Say whether you may work where you stand."""
        return self._connection.result("workspace.status", locals())

    def ensure(self, *, agent: str | None = None, cwd: StrPath | None = None) -> types.Ensured:
        """Make or reuse a workspace: for the task that you hold, or else on agent/<identity>."""
        return self._connection.result("workspace.ensure", locals())

    def list(self, *, agent: str | None = None, cwd: StrPath | None = None) -> types.Workspaces:
        """List the linked worktrees, with their owners and tasks."""
        return self._connection.result("workspace.list", locals())

    def commit(
        self, *, message: str | None = None, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.Committed:
        """Commit everything in this workspace, as `git add -A && git commit` does. The hooks run.

        Args:
            message: The commit message; by default the task's title, in the project's style.
        """
        return self._connection.result("workspace.commit", locals())

    def update(
        self,
        *,
        message: str | None = None,
        unstack: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Committed:
        """Merge the newest trunk into this workspace's branch, after what others have pushed to it.
        Conflicts are left in the files, to be resolved. A stacked task's own commits are replayed
        on what has become of its base.

        Args:
            message: The message of the merge commit, if one is needed.
            unstack: For a stacked task: move its own commits to the trunk, without its base's.
        """
        return self._connection.result("workspace.update", locals())

    def publish(
        self,
        id: str | None = None,
        *,
        open: bool = False,
        draft: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Published:
        """Push a branch that is verified, proven or waiting for an approval, and give a text for
        the pull request.

        Args:
            id: The task's id, or a unique prefix of it.
            open: Open its pull request, or update the one that it has.
            draft: With --open: open it as a draft.
        """
        return self._connection.result("workspace.publish", locals())

    def run(
        self,
        command: Sequence[str],
        *,
        image: str,
        id: str | None = None,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Ran:
        """Run a command on a workspace in a container with no network. Commits that it makes come
        back to the branch.

        Args:
            command: The command, after `--`.
            image: The image to run it in.
            id: The task's id, or a unique prefix of it.
        """
        return self._connection.result("workspace.run", locals())

    def remove(
        self,
        id: str | None = None,
        *,
        force: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Removed:
        """Remove a workspace whose work has landed.

        Args:
            id: Its task, branch or path; by default the one that you are in.
            force: Discard all that is in the folder, even repositories. A branch that has not
                landed is kept.
        """
        return self._connection.result("workspace.remove", locals())

    def prune(self, *, agent: str | None = None, cwd: StrPath | None = None) -> types.Removed:
        """Remove the workspaces of landed and closed tasks, unless they hold more work."""
        return self._connection.result("workspace.prune", locals())


class ProofOperations(Group):
    def run(
        self,
        rev: str | None = None,
        *,
        base: str | None = None,
        force: bool = False,
        sign: StrPath | None = None,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Proven:
        """Run the policy's gates on HEAD, or on another commit, and attest the results.

        Args:
            rev: A commit, in any form that git takes.
            base: The commit that it would replace, in place of the trunk's tip.
            force: Run even the gates that have passed on this tree.
            sign: Sign with this SSH private key, or the public half of one in ssh-agent.
        """
        return self._connection.result("proof.run", locals())

    def show(
        self, rev: str | None = None, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.Gates:
        """Show what is on record for a commit's tree. Runs nothing.

        Args:
            rev: A commit, in any form that git takes.
        """
        return self._connection.result("proof.show", locals())

    def check(
        self,
        rev: str,
        *,
        base: str | None = None,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Gates:
        """Say whether a commit may go on the trunk, from refs alone, as pre-push does. Exits 1 if
        not.

        Args:
            rev: A commit, in any form that git takes.
            base: The commit that it would replace, in place of the trunk's tip.
        """
        return self._connection.result("proof.check", locals())

    def evidence(
        self,
        rev: str | None = None,
        *,
        base: str | None = None,
        hunks: bool = False,
        max_runs: int = 20,
        gate: Sequence[str] | None = None,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Graded:
        """Grade a branch or commit: does some test fail without its change, and pass with it? It
        needs no task, ledger or `init`, and records nothing. Exits 1 if not demonstrated.

        Args:
            rev: A commit, in any form that git takes.
            base: Compare with this commit, or where the two forked; by default the trunk.
            hunks: Also list the parts of the change that no test needs.
            max_runs: With --hunks: the most runs to spend on them.
            gate: NAME=COMMAND that runs the tests, in place of the policy's or the guess.
        """
        return self._connection.result("proof.evidence", locals())

    def audit(
        self, range: str | None = None, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.TrunkAudit:
        """Give the standing of each first-parent commit: proven, branch_proven, overridden or
        unproven. It fetches what it needs, and runs nothing. Exits 1 if any is unproven.

        Args:
            range: Commits as `git log` takes them, such as v1.0..main; by default the trunk from
                its first proven commit on.
        """
        return self._connection.result("proof.audit", locals())


class FederationOperations(Group):
    def add(
        self,
        *,
        type: Literal[
            "commitment",
            "decision",
            "handoff",
            "lesson",
            "observation",
            "person",
            "preference",
            "project",
        ],
        title: str,
        body: str = "",
        sources: Sequence[str] | None = None,
        priority: Literal["background", "critical", "notable"] = "notable",
        confidence: Literal["agent_inferred", "human_confirmed", "imported"] = "agent_inferred",
        tags: Sequence[str] | None = None,
        scope: Sequence[str] | None = None,
        forbid: Sequence[str] | None = None,
        user: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneNode:
        """Record a decision, a lesson or anything else worth remembering.

        Args:
            type: Decisions and commitments need a source, and can never be edited.
            title: What it says, in a line.
            body: The details, and the reasons.
            sources: file:PATH[#L3-L9], commit:REV, event:ID, url:... or cmd:...
            priority: A critical node needs a source, and can never be edited.
            confidence: Where it comes from.
            tags: Labels.
            scope: Globs of the paths where it applies.
            forbid: For a decision: a regex that no added line in scope may match.
            user: In your personal store, which all your repositories see and none syncs.
        """
        return self._connection.result("federation.add", locals())

    def edit(
        self,
        id: str,
        *,
        title: str | None = None,
        body: str | None = None,
        priority: Literal["background", "critical", "notable"] | None = None,
        tags: Sequence[str] | None = None,
        scope: Sequence[str] | None = None,
        sources: Sequence[str] | None = None,
        user: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneNode:
        """Change a node that is no decision, no commitment and not critical. A list replaces the
        present one.

        Args:
            id: The node's id, or a unique prefix of it.
            title: What it says, in a line.
            body: The details, and the reasons.
            priority: A critical node needs a source, and can never be edited.
            tags: Labels.
            scope: Globs of the paths where it applies.
            sources: file:PATH[#L3-L9], commit:REV, event:ID, url:... or cmd:...
            user: In your personal store, which all your repositories see and none syncs.
        """
        return self._connection.result("federation.edit", locals())

    def supersede(
        self,
        id: str,
        *,
        by: str,
        reason: str = "",
        user: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneNode:
        """Put one node in another's place. The old one stays, and leads to the new.

        Args:
            id: The node's id, or a unique prefix of it.
            by: The node that takes its place.
            reason: Why, for whoever reads the history.
            user: In your personal store, which all your repositories see and none syncs.
        """
        return self._connection.result("federation.supersede", locals())

    def deprecate(
        self,
        id: str,
        *,
        reason: str = "",
        user: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneNode:
        """Say that a node no longer holds, and that nothing replaces it.

        Args:
            id: The node's id, or a unique prefix of it.
            reason: Why, for whoever reads the history.
            user: In your personal store, which all your repositories see and none syncs.
        """
        return self._connection.result("federation.deprecate", locals())

    def dispute(
        self,
        id: str,
        *,
        reason: str = "",
        user: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneNode:
        """Call a node into question. It binds nobody until it is reinstated.

        Args:
            id: The node's id, or a unique prefix of it.
            reason: Why, for whoever reads the history.
            user: In your personal store, which all your repositories see and none syncs.
        """
        return self._connection.result("federation.dispute", locals())

    def reinstate(
        self,
        id: str,
        *,
        reason: str = "",
        user: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneNode:
        """Make a disputed or deprecated node active again.

        Args:
            id: The node's id, or a unique prefix of it.
            reason: Why, for whoever reads the history.
            user: In your personal store, which all your repositories see and none syncs.
        """
        return self._connection.result("federation.reinstate", locals())

    def link(
        self,
        *,
        source: str,
        target: str,
        type: Literal["depends_on", "invalidated_by", "relates_to", "supersedes"],
        user: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneNode:
        """Add an edge between two nodes.

        Args:
            source: The node that the edge leaves.
            target: The node that it points to.
            type: All but relates_to are directed, and together never form a cycle.
            user: In your personal store, which all your repositories see and none syncs.
        """
        return self._connection.result("federation.link", locals())

    def promote(
        self,
        id: str,
        *,
        title: str | None = None,
        body: str | None = None,
        priority: Literal["background", "critical", "notable"] | None = None,
        scope: Sequence[str] | None = None,
        forbid: Sequence[str] | None = None,
        user: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneNode:
        """Make a decision of a lesson. The decision cites it, and by default says the same.

        Args:
            id: The node's id, or a unique prefix of it.
            title: What it says, in a line.
            body: The details, and the reasons.
            priority: A critical node needs a source, and can never be edited.
            scope: Globs of the paths where it applies.
            forbid: For a decision: a regex that no added line in scope may match.
            user: In your personal store, which all your repositories see and none syncs.
        """
        return self._connection.result("federation.promote", locals())

    def show(
        self, id: str, *, user: bool = False, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.ShownNode:
        """Show a node, whether its sources still hold, and what has taken its place.

        Args:
            id: The node's id, or a unique prefix of it.
            user: Only your personal store.
        """
        return self._connection.result("federation.show", locals())

    def list(
        self,
        *,
        type: Literal[
            "commitment",
            "decision",
            "handoff",
            "lesson",
            "observation",
            "person",
            "preference",
            "project",
        ]
        | None = None,
        status: Literal["active", "deprecated", "disputed", "superseded"] | None = None,
        priority: Literal["background", "critical", "notable"] | None = None,
        tags: Sequence[str] | None = None,
        user: bool = False,
        limit: int = 50,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Nodes:
        """List nodes by priority, newest first.

        Args:
            type: Only nodes of this type.
            status: Only nodes with this status.
            priority: Only nodes of this priority.
            tags: Only nodes with all of these tags.
            user: Only your personal store.
            limit: How many rows to show; 0 shows all.
        """
        return self._connection.result("federation.list", locals())

    def search(
        self,
        text: str,
        *,
        user: bool = False,
        limit: int = 50,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Nodes:
        """Search titles, bodies, tags, scopes and patterns.

        Args:
            text: Words that must all appear, in any order and letter case.
            user: Only your personal store.
            limit: How many rows to show; 0 shows all.
        """
        return self._connection.result("federation.search", locals())

    def graph(
        self,
        id: str | None = None,
        *,
        format: Literal["dot", "json", "mermaid", "text"] = "text",
        user: bool = False,
        limit: int = 50,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Graph:
        """Draw the graph, or the part of it that is connected to one node.

        Args:
            id: The node's id, or a unique prefix of it.
            format: How to draw it; json is --json.
            user: Only your personal store.
            limit: How many rows to show; 0 shows all.
        """
        return self._connection.result("federation.graph", locals())

    get = show


class AssuranceOperations(Group):
    def evaluate(
        self,
        *,
        op: str = "edit",
        touched_paths: Sequence[StrPath] | None = None,
        phase: Literal["build", "complete", "plan", "verify"] = "plan",
        lines: str = "",
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Evaluation:
        """Say what a planned change would meet: the interlock, the decisions to honour and the
        gates to pass.

        Args:
            op: What you mean to do, such as edit, commit or done.
            touched_paths: The files that it would touch; by default those changed so far.
            phase: At `complete`, the proof must exist.
            lines: Text that you mean to add to them, to try against the decisions.
        """
        return self._connection.result("assurance.evaluate", locals())


class ContextOperations(Group):
    def resolve(
        self,
        paths: Sequence[StrPath] | None = None,
        *,
        query: str = "",
        op: str | None = None,
        task: str | None = None,
        budget: int = 4000,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Resolved:
        """Give the rules, decisions and specs that bear on a question, paths, an operation or a
        task.

        Args:
            paths: Files that you will touch.
            query: A question, or what you mean to do.
            op: An operation that you are about to call, such as done.
            task: The task's id, or a unique prefix of it.
            budget: The most characters of titles and excerpts.
        """
        return self._connection.result("context.resolve", locals())

    __call__ = resolve


class StandardsOperations(Group):
    def resolve(self, *, agent: str | None = None, cwd: StrPath | None = None) -> types.Standards:
        """Give the project's conventions, each with where it comes from and whether a gate enforces
        it.
        """
        return self._connection.result("standards.resolve", locals())

    __call__ = resolve


class DocsOperations(Group):
    def list(self, *, agent: str | None = None, cwd: StrPath | None = None) -> types.Listed:
        """List the documents of the constitution."""
        return self._connection.result("docs.list", locals())

    def show(
        self, id: str, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.ShownDocument:
        """Show a document of the constitution, with what the project has added to it.

        Args:
            id: A document, such as core/CONTRACT.md, or DOC#section.
        """
        return self._connection.result("docs.show", locals())

    def search(
        self, query: str, *, limit: int = 5, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.Found:
        """Find the sections of the constitution and of the overrides that best answer a question.

        Args:
            query: A question, or some words.
            limit: How many rows to show; 0 shows all.
        """
        return self._connection.result("docs.search", locals())


class ScaffoldOperations(Group):
    def next_question(
        self, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.Progress:
        """Give the next question to put to the person, with why it matters and where its answer
        lands.
        """
        return self._connection.result("scaffold.next_question", locals())

    def apply_answer(
        self,
        question_id: str,
        value: Any = None,
        *,
        reason: str = "",
        rejected: Sequence[str] | None = None,
        skip: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Applied:
        """Check and store an answer. An architectural one becomes a decision, which supersedes the
        one before.

        Args:
            question_id: The question. Any may be answered again.
            value: The person's answer. A choice that is not offered is `other: NAME`.
            reason: Why they chose it, for the documents and the ADR.
            rejected: What they weighed and turned down, each as `OPTION: WHY`, for the ADR. It
                replaces an earlier list.
            skip: Leave a question that does not block open.
        """
        return self._connection.result("scaffold.apply_answer", locals())

    def generate_artifacts(
        self, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.Generated:
        """Write the spec, the architecture, security and operations pages and the ADRs here. A
        person's edits are kept.
        """
        return self._connection.result("scaffold.generate_artifacts", locals())

    def create_tasks(self, *, agent: str | None = None, cwd: StrPath | None = None) -> types.Tasks:
        """Add a task for each acceptance criterion that has none: a feature, with the criterion's
        command as its gate.
        """
        return self._connection.result("scaffold.create_tasks", locals())


class InternalizeOperations(Group):
    def create(
        self,
        *,
        source: StrPath,
        budget: int = 8000,
        query: str = "",
        profile: str = "builtin",
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneArtifact:
        """Distil a long document into a small artifact: its outline, and the passages that matter.

        Args:
            source: A text file of at most 8 MiB.
            budget: The most characters to keep.
            query: What you need from it. Without this, its rules are kept.
            profile: builtin, or a NAME with git config decapod.profile.NAME.command.
        """
        return self._connection.result("internalize.create", locals())

    def inspect(
        self, id: str, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.OneArtifact:
        """Show an artifact, and whether its source is unchanged.

        Args:
            id: The artifact's id, or a unique prefix of it.
        """
        return self._connection.result("internalize.inspect", locals())

    def list(self, *, agent: str | None = None, cwd: StrPath | None = None) -> types.Artifacts:
        """List the artifacts, newest first."""
        return self._connection.result("internalize.list", locals())

    def attach(
        self,
        id: str,
        *,
        lease: str | None = None,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneArtifact:
        """Mount an artifact into your capsules until its lease ends. Attaching again renews it.

        Args:
            id: The artifact's id, or a unique prefix of it.
            lease: For how long, such as 2h; by default the policy's lease.
        """
        return self._connection.result("internalize.attach", locals())

    def detach(
        self, id: str, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.OneArtifact:
        """Take an artifact out of your capsules.

        Args:
            id: The artifact's id, or a unique prefix of it.
        """
        return self._connection.result("internalize.detach", locals())

    def replay(
        self, id: str, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.Replayed:
        """Make an artifact again from its source, and say whether that gives the same bytes.

        Args:
            id: The artifact's id, or a unique prefix of it.
        """
        return self._connection.result("internalize.replay", locals())


class HealthOperations(Group):
    def claim(
        self,
        id: str,
        *,
        subject: str,
        gate: str,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneClaim:
        """State something about the trunk that a gate can show. Its state is computed, and cannot
        be set.

        Args:
            id: The claim's name: letters, digits, `.`, `_`, `:` and `-`.
            subject: What is said to be true of the trunk.
            gate: The name of the policy's gate that shows it.
        """
        return self._connection.result("health.claim", locals())

    def check(
        self, id: str | None = None, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.CheckedHealth:
        """Run the gates of the health claims on the trunk, afresh. Exits 1 if one fails.

        Args:
            id: The claim's name: letters, digits, `.`, `_`, `:` and `-`.
        """
        return self._connection.result("health.check", locals())

    def get(
        self, id: str, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.OneClaim:
        """Show a health claim, its state, and the run that the state rests on.

        Args:
            id: The claim's name: letters, digits, `.`, `_`, `:` and `-`.
        """
        return self._connection.result("health.get", locals())

    def summary(self, *, agent: str | None = None, cwd: StrPath | None = None) -> types.Summary:
        """Show every health claim and its state. Runs nothing."""
        return self._connection.result("health.summary", locals())

    def remove(
        self, id: str, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.OneClaim:
        """Withdraw a health claim.

        Args:
            id: The claim's name: letters, digits, `.`, `_`, `:` and `-`.
        """
        return self._connection.result("health.remove", locals())


class ReflexOperations(Group):
    def add(
        self,
        *,
        name: str,
        trigger_type: Literal["cron", "health_state", "human"],
        trigger_config: dict[str, Any] | None = None,
        action_type: Literal[
            "todo.health.remediate", "todo.heartbeat.autoclaim", "todo.human.trigger.loop"
        ],
        action_config: dict[str, Any] | None = None,
        description: str = "",
        scope: str = "root",
        tags: Sequence[str] | None = None,
        status: Literal["active", "paused"] = "active",
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneReflex:
        """Add a rule that runs an action on a trigger.

        Args:
            name: What to call it.
            trigger_type: What sets it off.
            trigger_config: A JSON object; `schema --subsystem reflex` has its keys.
            action_type: What it does.
            action_config: A JSON object; `schema --subsystem reflex` has its keys.
            description: What it is for.
            scope: A label by which to list and run several together.
            tags: Labels.
            status: A paused one never fires.
        """
        return self._connection.result("reflex.add", locals())

    def add_heartbeat_loop(
        self, *, name: str, agent: str, max_claims: int = 1, cwd: StrPath | None = None
    ) -> types.OneReflex:
        """Add a reflex that claims ready tasks for an agent on `reflex run`.

        Args:
            name: What to call it.
            agent: The agent who gets the tasks.
            max_claims: The most tasks to claim at a time.
        """
        return self._connection.result("reflex.add-heartbeat-loop", locals())

    def add_human_trigger_loop(
        self, *, name: str, agent: str, task_title: str, cwd: StrPath | None = None
    ) -> types.OneReflex:
        """Add a reflex that, on `reflex run`, adds a task, has the worker do it, and records the
        lesson.

        Args:
            name: What to call it.
            agent: The agent who gets the tasks.
            task_title: The task's title.
        """
        return self._connection.result("reflex.add-human-trigger-loop", locals())

    def add_health_trigger(
        self,
        *,
        name: str = "health-remediation",
        watch_states: Sequence[str] | None = None,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneReflex:
        """Add a reflex that queues a repair task for each degraded health claim.

        Args:
            name: What to call it.
            watch_states: STALE, CONTRADICTED, or by default both.
            agent: The agent who gets the tasks.
        """
        return self._connection.result("reflex.add-health-trigger", locals())

    def update(
        self,
        id: str,
        *,
        name: str | None = None,
        trigger_type: Literal["cron", "health_state", "human"] | None = None,
        trigger_config: dict[str, Any] | None = None,
        action_type: Literal[
            "todo.health.remediate", "todo.heartbeat.autoclaim", "todo.human.trigger.loop"
        ]
        | None = None,
        action_config: dict[str, Any] | None = None,
        description: str | None = None,
        scope: str | None = None,
        tags: Sequence[str] | None = None,
        status: Literal["active", "paused"] | None = None,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.OneReflex:
        """Change a reflex. A config or a list replaces the present one.

        Args:
            id: The reflex's id, a unique prefix of it, or its name.
            name: What to call it.
            trigger_type: What sets it off.
            trigger_config: A JSON object; `schema --subsystem reflex` has its keys.
            action_type: What it does.
            action_config: A JSON object; `schema --subsystem reflex` has its keys.
            description: What it is for.
            scope: A label by which to list and run several together.
            tags: Labels.
            status: A paused one never fires.
        """
        return self._connection.result("reflex.update", locals())

    def get(
        self, id: str, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.OneReflex:
        """Show a reflex.

        Args:
            id: The reflex's id, a unique prefix of it, or its name.
        """
        return self._connection.result("reflex.get", locals())

    def list(
        self,
        *,
        status: Literal["active", "paused"] | None = None,
        scope: str | None = None,
        tags: Sequence[str] | None = None,
        limit: int = 50,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Reflexes:
        """List the reflexes, oldest first.

        Args:
            status: Only those with this status.
            scope: A label by which to list and run several together.
            tags: Labels.
            limit: How many rows to show; 0 shows all.
        """
        return self._connection.result("reflex.list", locals())

    def delete(
        self, id: str, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.OneReflex:
        """Delete a reflex. Its history stays in `audit`.

        Args:
            id: The reflex's id, a unique prefix of it, or its name.
        """
        return self._connection.result("reflex.delete", locals())

    def run(
        self,
        id: str | None = None,
        *,
        trigger: Literal["cron", "health_state", "human"] | None = None,
        trigger_type: Literal["cron", "health_state", "human"] | None = None,
        scope: str | None = None,
        limit: int = 0,
        dry_run: bool = False,
        force: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Results:
        """Fire the `human` reflexes, and the others that are due. One that fails does not stop the
        rest.

        Args:
            id: The reflex's id, a unique prefix of it, or its name.
            trigger: Only those with this trigger.
            trigger_type: The same as --trigger.
            scope: A label by which to list and run several together.
            limit: The most reflexes to fire; 0 for all.
            dry_run: Say which would fire, and change nothing.
            force: Fire even those that are not due.
        """
        return self._connection.result("reflex.run", locals())


class AgentsOperations(Group):
    def install(
        self,
        name: Literal["claude", "codex", "copilot", "cursor", "gemini", "opencode"],
        *,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Changed:
        """Add the MCP server and the hooks to an agent's project settings, keeping what else is
        there.

        Args:
            name: The coding agent.
        """
        return self._connection.result("agents.install", locals())

    def uninstall(
        self,
        name: Literal["claude", "codex", "copilot", "cursor", "gemini", "opencode"] | None = None,
        *,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Changed:
        """Undo `agents install`, for one agent or for all. Settings that were changed since are
        kept.

        Args:
            name: The coding agent.
        """
        return self._connection.result("agents.uninstall", locals())


class CacheOperations(Group):
    def rebuild(self, *, agent: str | None = None, cwd: StrPath | None = None) -> types.Rebuilt:
        """Throw the SQLite index away and build it again from the refs."""
        return self._connection.result("cache.rebuild", locals())


class Operations(Group):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.agent = AgentOperations(connection)
        self.validate = ValidateOperations(connection)
        self.todo = TodoOperations(connection)
        self.workspace = WorkspaceOperations(connection)
        self.proof = ProofOperations(connection)
        self.federation = FederationOperations(connection)
        self.assurance = AssuranceOperations(connection)
        self.context = ContextOperations(connection)
        self.standards = StandardsOperations(connection)
        self.docs = DocsOperations(connection)
        self.scaffold = ScaffoldOperations(connection)
        self.internalize = InternalizeOperations(connection)
        self.health = HealthOperations(connection)
        self.reflex = ReflexOperations(connection)
        self.agents = AgentsOperations(connection)
        self.cache = CacheOperations(connection)

    def init(
        self,
        *,
        gate: Sequence[str] | None = None,
        commit: bool = False,
        branch: str | None = None,
        message: str | None = None,
        strict: bool = False,
        server: bool = False,
        trunk_remote: str | None = None,
        ci: bool = False,
        forge: Literal["forgejo", "gitea", "github", "gitlab"] | None = None,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Initialised:
        """Set this repository up: the policy, the notes for agents, and the hooks. Safe to run
        again.

        Args:
            gate: NAME=COMMAND, in place of the detected tests. May be repeated.
            commit: Commit the files that init writes, and no others.
            branch: Commit them on this new branch, for a pull request. Implies --commit.
            message: The commit's message, if the project needs its own. Implies --commit.
            strict: Also refuse any local move of a protected branch to an unproven commit.
            server: In the repository that people push to: install the pre-receive barrier.
            trunk_remote: In a fork: the remote that the trunk comes from. It gets no ledger.
            ci: Also write the forge's CI job, and say which settings make it required.
            forge: The forge to write the job for, if the remote does not tell. Implies --ci.
        """
        return self._connection.result("init", locals())

    def uninstall(
        self,
        *,
        purge: bool = False,
        dry_run: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Uninstalled:
        """Put the hooks and git's config back as they were. The tracked files stay. So do the refs
        and the workspaces, without --purge.

        Args:
            purge: Also remove this clone's refs, caches and clean workspaces. The ledger is saved
                to a bundle, and whatever else exists only here is kept.
            dry_run: Say what would be removed, and remove nothing.
        """
        return self._connection.result("uninstall", locals())

    def status(self, *, agent: str | None = None, cwd: StrPath | None = None) -> types.Status:
        """Show what waits for a person, what is unhealthy, what is proven but not landed, and who
        is on what.
        """
        return self._connection.result("status", locals())

    def start(
        self,
        id: str | None = None,
        *,
        title: str | None = None,
        kind: Literal["chore", "feature", "fix", "refactor"] | None = None,
        description: str | None = None,
        base: str | None = None,
        resume: bool = False,
        fresh: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Start:
        """Claim a task, by default the next ready one, and make its workspace.

        Args:
            id: The task's id, or a unique prefix of it.
            title: Add a task with this title, and start that.
            kind: The new task's kind. A fix or a feature needs a test that fails without it.
            description: The new task's details.
            base: A verified task that has not landed, to build on its work.
            resume: Go on from an earlier holder's commits, as after a lapsed lease.
            fresh: Begin without the commits that a handed-off or taken task comes with.
        """
        return self._connection.result("start", locals())

    def done(
        self,
        id: str | None = None,
        *,
        lesson: str | None = None,
        untested: str | None = None,
        detach: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Finished:
        """Say that a task is done, and have its gates run on the last commit. It is verified only
        if they all pass; a fix or a feature, only if some test also fails without the change.

        Args:
            id: The task's id, or a unique prefix of it.
            lesson: What the work taught. It is recorded, citing the proof, if that passes.
            untested: Why no test can show this fix or feature. It then waits for a person.
            detach: Return at once, and go on in the background; `wait` gives the answer.
        """
        return self._connection.result("done", locals())

    def land(
        self,
        id: str | None = None,
        *,
        push: bool = False,
        merged_as: str | None = None,
        message: str | None = None,
        set_aside: bool = False,
        detach: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Landing:
        """Merge into the trunk. The merged tree is proven first, together with others that wait.
        Where work lands by pull request, use `workspace publish` instead.

        Args:
            id: A verified task, or a branch or commit; by default the one here.
            push: Also push the trunk, starting again if the remote's has moved.
            merged_as: Merge nothing; record that this trunk commit is the task's work, as amended
                on a forge.
            message: The message of the merge or squash commit, if one is made.
            set_aside: Land nothing. If the local and the remote trunk have diverged, keep the local
                commits on a branch, follow the remote, and return their tasks to their holders.
            detach: Return at once, and go on in the background; `wait` gives the answer.
        """
        return self._connection.result("land", locals())

    def wait(
        self,
        run: str | None = None,
        *,
        timeout: str | None = None,
        cancel: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Finished | types.Landing | types.OneRun:
        """Wait for a detached `done` or `land`, and answer as that command would have.

        Args:
            run: The run's id, a prefix of it, or its task; by default your newest.
            timeout: Give up waiting after this long, such as 90s; 0 only looks.
            cancel: Stop the run, and the gate that it is in.
        """
        return self._connection.result("wait", locals())

    def sync(
        self,
        *,
        remote: str | None = None,
        branch: str | None = None,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Synced:
        """Fetch, merge and push the ledger. Nothing is shared until this has run once.

        Args:
            remote: A remote, a repository's URL or a bundle file. The first remote used becomes
                home.
            branch: A branch of home that carries the ledger where our refs are refused. Its events
                are taken in, and it is used from now on.
        """
        return self._connection.result("sync", locals())

    def review(
        self,
        id: str | None = None,
        *,
        limit: int = 50,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.Review:
        """List what waits for a person, most urgent first; or show one task's evidence, gates and
        diff. It fetches what it needs, and runs nothing.

        Args:
            id: The task's id, or a unique prefix of it.
            limit: How many rows to show; 0 shows all.
        """
        return self._connection.result("review", locals())

    def reject(
        self, id: str, *, reason: str, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.OneTask:
        """Send a task's work back to its holder. It cannot land until it has changed.

        Args:
            id: The task's id, or a unique prefix of it.
            reason: Why, for whoever reads the history.
        """
        return self._connection.result("reject", locals())

    def why(
        self, path: StrPath, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.Why:
        """Show the task, evidence, approvals and decisions behind a line, through merges, squashes,
        rebases and renames.

        Args:
            path: A file and a line, as PATH:LINE; or a path, for its newest change.
        """
        return self._connection.result("why", locals())

    def work(
        self,
        *,
        max_tasks: int = 0,
        jobs: int = 1,
        tries: int = 3,
        land: bool = False,
        push: bool = False,
        fail_on_escalation: bool = False,
        agent: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.WorkerRuns:
        """Have the command in git config decapod.worker do and commit your tasks and the ready
        ones; prove each.

        Args:
            max_tasks: Stop after this many; 0 goes on while any is ready.
            jobs: How many tasks to work on at once.
            tries: How often the worker may try one before it is escalated.
            land: Land each task once it is verified.
            push: Land each task, and push the trunk.
            fail_on_escalation: Once all is done, exit with 1 if this run escalated a task.
        """
        return self._connection.result("work", locals())

    def audit(
        self,
        *,
        agent: str | None = None,
        task: str | None = None,
        op: str | None = None,
        since: str | None = None,
        until: str | None = None,
        stream: str | None = None,
        limit: int | None = None,
        format: Literal["json", "jsonl", "text"] = "text",
        output: StrPath | None = None,
        cwd: StrPath | None = None,
    ) -> types.Audit:
        """Show who did what, newest first, across every stream.

        Args:
            agent: Only what this agent did.
            task: The task's id, or a unique prefix of it.
            op: Only this operation or group, such as todo.claim, reflex or override.
            since: A time such as 2030-01-31T12:00Z, a date, or a duration ago such as 2h.
            until: A time such as 2030-01-31T12:00Z, a date, or a duration ago such as 2h.
            stream: Only this stream; `audit` holds the overrides.
            limit: How many to show: 50, or all for an export; 0 shows all.
            format: jsonl exports one event a line; json is --json.
            output: Export JSON Lines to this file.
        """
        return self._connection.result("audit", locals())

    def report(
        self, *, output: StrPath, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.Written:
        """Write one self-contained HTML page: what waits for a person, the trunk's audit, and each
        task's evidence and diff.

        Args:
            output: The HTML file to write.
        """
        return self._connection.result("report", locals())

    def import_(
        self, file: StrPath, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.Brought:
        """Bring in another tracker's tasks, in one transaction. Finished ones arrive closed, and
        none arrives twice.

        Args:
            file: A file or folder of Task Master, Backlog.md, spec-kit, `gh issue list --json`,
                beads or Rust decapod, or our export.
        """
        return self._connection.result("import", locals())

    def export(
        self, *, output: StrPath | None = None, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.Exported:
        """Write every task as a line of JSON, oldest first, in the form that `import` reads.

        Args:
            output: Write to this file, not to stdout.
        """
        return self._connection.result("export", locals())

    def doctor(self, *, agent: str | None = None, cwd: StrPath | None = None) -> types.Diagnosis:
        """Say whether the gates are really live in this worktree, and mend what can be mended."""
        return self._connection.result("doctor", locals())

    def fsck(self, *, agent: str | None = None, cwd: StrPath | None = None) -> types.CheckedLedger:
        """Replay every stream, check every hash, and check that each verified task cites passes
        that exist.
        """
        return self._connection.result("fsck", locals())

    def capabilities(
        self, *, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.Capabilities:
        """List the operations and the interlock codes."""
        return self._connection.result("capabilities", locals())

    def schema(
        self, *, subsystem: str | None = None, agent: str | None = None, cwd: StrPath | None = None
    ) -> types.Schemas:
        """Give the JSON Schemas of the operations' parameters and results, of the envelope and of
        the policy.

        Args:
            subsystem: Only this group of operations, such as todo.
        """
        return self._connection.result("schema", locals())
