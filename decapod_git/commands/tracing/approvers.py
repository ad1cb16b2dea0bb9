"""The people who approved a commit, or the task that made it."""

from decapod_git.commands.provenance.authorship import Maker
from decapod_git.commands.tracing.model import Approver
from decapod_git.git.commit_log import Commit
from decapod_git.ledger.store import Ledger
from decapod_git.subsystems.proof.model import ApprovalStatement
from decapod_git.subsystems.proof.stream import PROOFS, tree_folder


def _of_tree(ledger: Ledger, tree: str, task_id: str | None) -> list[Approver]:
    state = ledger.state(PROOFS)
    folder = tree_folder(tree)
    found = []
    for name in state.names(folder):
        if not name.startswith("approval-") or name.endswith(".dsse.json"):
            continue
        statement = state.get(f"{folder}/{name}", ApprovalStatement)
        # An approval of paths lies under the trunk's tree of the moment, but is about its task.
        if statement and statement.predicate.task in (None, task_id):
            approval = statement.predicate
            found.append(Approver(approval.approver, approval.at, approval.reason))
    return found


def of(ledger: Ledger, commit: Commit, maker: Maker | None) -> list[Approver]:
    """Oldest first."""
    if maker is None:
        found = _of_tree(ledger, commit.tree, None)
        return sorted(found, key=lambda one: one.at)
    task = maker.task
    trees = {commit.tree}
    if maker.work:
        trees.add(maker.work.tree)
    found = [one for tree in trees for one in _of_tree(ledger, tree, task.id)]
    # The task has a note of each approval too, even of those given on its earlier commits.
    reasons = {one.reason for one in found}
    for comment in task.comments:
        if comment.kind == "approval" and comment.text not in reasons:
            found.append(Approver(comment.author, comment.at, comment.text))
    return sorted(found, key=lambda one: one.at)
