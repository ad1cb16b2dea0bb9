"""`uninstall --purge`: what goes from a clone and what stays. No remote is asked or told."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from decapod_git.commands.landing import trunk_move
from decapod_git.commands.setup import local_files
from decapod_git.errors import DecapodError, Fault, Step
from decapod_git.git import branches, only_copies
from decapod_git.git.repo import Repo
from decapod_git.ledger import erasing, unsent
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo.model import HELD
from decapod_git.subsystems.workspace import keeping, removing, worktrees
from decapod_git.subsystems.workspace.removing import Kept
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree, Workspace
from decapod_git.text import one_line, printable


class Purged(Struct):
    """The first three go. `bundle` has the ledger, with the `unsent` events. The rest stays."""

    refs: list[str]
    caches: list[str]
    workspaces: list[Workspace]
    unsent: int
    bundle: str | None
    kept_workspaces: list[Kept]
    kept_files: list[str]
    unpushed_branches: list[str]
    claimed_tasks: list[str]


def survey(session: Session) -> Purged:
    """What a purge would do."""
    clone = session.clone
    repo = clone.repo
    going = []
    kept = []
    for linked in _workspaces(clone):
        if reason := _why_keep(session.caller, linked):
            kept.append(Kept(linked.described(), reason))
        else:
            going.append(linked.described())
    refs = sorted(erasing.all_refs(repo))
    bundle = None
    unsent_events = 0
    claimed = []
    if refs:
        bundle = printable(str(local_files.new_bundle(repo)))
        try:
            unsent_events = unsent.count(clone.ledger)
            claimed = _claimed_tasks(clone)
        except Fault as fault:  # a damaged ledger is no reason to be stuck with the tool
            session.notes.add(f"Warning: the ledger cannot be read in full. {fault.message}")
    caches, other_files = local_files.sorted_out(repo)
    return Purged(
        refs=refs,
        caches=_names(caches),
        workspaces=going,
        unsent=unsent_events,
        bundle=bundle,
        kept_workspaces=kept,
        kept_files=_names(other_files),
        unpushed_branches=_unpushed_branches(clone),
        claimed_tasks=claimed,
    )


def run(session: Session, remove_hooks: Callable[[Repo], None]) -> Purged:
    """Nothing goes before the ledger is saved. If this is cut short, it can be run again."""
    _require_idle(session.repo)
    if session.repo.is_linked:
        session.caller.step_out()
    repo = session.repo
    session.notes.extend(trunk_move.mend(repo))
    if session.ledger.cut_short():
        with suppress(Fault):  # the bundle takes those refs as they are
            session.home.exchange().recover()
    purged = survey(session)
    bundle = local_files.new_bundle(repo)
    saved = erasing.save(session.ledger, bundle)
    _remove_workspaces(session, purged)
    remove_hooks(repo)
    erasing.delete_refs(session.ledger, bundle, saved)
    local_files.remove_caches(repo)
    purged.bundle = None
    if bundle.exists():
        purged.bundle = printable(str(bundle))
    return purged


def _names(paths: list[Path]) -> list[str]:
    return [printable(str(path)) for path in paths]


def _require_idle(repo: Repo) -> None:
    if lock := local_files.held_lock(repo):
        message = f"Another command is at work here, and holds {lock}. Nothing was removed."
        step = Step("uninstall", "Once it has ended: try again.", {"purge": True})
        raise Fault("in_use", message, [step])


def _workspaces(clone: Clone) -> list[LinkedWorktree]:
    known = worktrees.everywhere(clone.repo) + worktrees.deleted(clone.repo)
    return [linked for linked in known if linked.marker or linked.is_ours]


def _why_keep(caller: Caller, linked: LinkedWorktree) -> str | None:
    if not linked.is_ours:
        return "was made by another tool."
    head = linked.worktree.head
    try:
        if refusal := keeping.refusal_to_remove_folder(caller, linked):
            return refusal.message.removeprefix(f"{linked.path} ")
    except DecapodError as error:
        return f"could not be searched for work: {one_line(error.message, 300)}"
    if head and not only_copies.is_on_a_ref(caller.clone.repo.common_dir, head):
        return "has commits that are on no branch."
    return None


def _remove_workspaces(session: Session, purged: Purged) -> None:
    for linked in _workspaces(session.clone):
        workspace = linked.described()
        if workspace not in purged.workspaces or not linked.worktree.git_dir.exists():
            continue
        # Asked again, since an agent may have written to it while the others were searched.
        if reason := _why_keep(session.caller, linked):
            purged.workspaces.remove(workspace)
            purged.kept_workspaces.append(Kept(workspace, reason))
            continue
        session.progress.say(f"Removing {workspace.path}")
        removing.remove_folder(session.caller, linked)


def _claimed_tasks(clone: Clone) -> list[str]:
    """Those that have a workspace here, and that other clones go on seeing as taken."""
    if not clone.repo.home:
        return []
    claimed = set()
    for linked in _workspaces(clone):
        task = keeping.task_of(clone, linked)
        if task and task.state in HELD and task.holder == linked.owner:
            claimed.add(task.id)
    return sorted(claimed)


def _unpushed_branches(clone: Clone) -> list[str]:
    """The trunk and the workspaces' branches, where they have commits that no remote has."""
    repo = clone.repo
    tips = branches.read(repo).local
    unpushed = only_copies.unpushed_commits(repo.common_dir)
    in_workspaces = {linked.worktree.branch for linked in _workspaces(clone)}
    found = []
    for name, tip in tips.items():
        is_ours = name in in_workspaces or name.startswith((*removing.OUR_BRANCHES, "kept/"))
        if tip in unpushed and (is_ours or name == clone.trunk.name):
            found.append(name)
    return found
