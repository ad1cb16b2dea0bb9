"""Making a workspace usable: its submodules, then the policy's `copy` and `setup`."""

import time
from pathlib import Path

from msgspec.structs import replace

from decapod_git.errors import Fault, Step
from decapod_git.git import filters, submodule_checkout, workfiles
from decapod_git.ledger.events import digest
from decapod_git.subsystems.caller import marker
from decapod_git.subsystems.proof import preparation, process
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import hooks
from decapod_git.subsystems.todo import heartbeat
from decapod_git.subsystems.workspace import owners_venv, unsaved
from decapod_git.subsystems.workspace.worktrees import LinkedWorktree
from decapod_git.text import some


def prepare(session: Session, linked: LinkedWorktree) -> None:
    _copy_and_set_up(session, linked)
    _tell_of_python(session, linked)


def _tell_of_python(session: Session, linked: LinkedWorktree) -> None:
    """The `python` on an agent's PATH may import the primary checkout's code."""
    folders = dict.fromkeys([".", *(gate.dir or "." for gate in session.trunk.rules.policy.gate)])
    pythons = [Path(folder, ".venv/bin/python") for folder in folders]
    if present := [str(python) for python in pythons if (linked.path / python).exists()]:
        session.notes.add(
            f"Use this workspace's own Python, which imports its code: {some(present)}. "
            "After committing a change to the dependencies, run `git decapod workspace ensure`."
        )


def _copy_and_set_up(session: Session, linked: LinkedWorktree) -> None:
    """Run `copy` and `setup`, unless they have run for these lockfiles."""
    repo = session.repo
    policy = session.trunk.rules.policy.workspace
    mark = linked.marker
    assert mark and linked.worktree.head
    filters.catch_up(repo, linked.path, linked.worktree.git_dir)
    key = digest([preparation.setup_key(repo, linked.worktree.head, policy), policy.copy])
    if mark.prepared_for == key:
        return
    # `copy` replaces nothing, but `setup` may write to a file that is the owner's.
    can_tell_whose = not policy.setup or unsaved.record_owners_files(session.clone, linked)
    began = time.time()
    before = workfiles.uncommitted(linked.path)
    try:
        if mark.prepared_for is None:
            session.notes.extend(submodule_checkout.update(linked.path))
        preparation.copy_files(repo, policy, linked.path)
        if policy.setup:
            command = process.on_host(repo, policy.setup, {})
            watch = heartbeat.watch(session)
            with owners_venv.put_aside(session, linked):
                preparation.set_up(repo, watch, policy.setup, command, linked.path)
        mark = replace(mark, prepared_for=key)
    except Fault as fault:
        fault.message = f"The workspace is at {linked.path}, but is not set up. {fault.message}"
        cwd = session.caller.elsewhere(linked.path)
        fault.steps = [Step("workspace.ensure", "Run the setup again.", cwd=cwd)]
        raise
    finally:
        after = workfiles.uncommitted(linked.path)
        new = [name for name, tracked in after.items() if not tracked and name not in before]
        ended = time.time()
        if not can_tell_whose:
            began = ended
        mark = replace(
            mark,
            products=[*mark.products, *new],
            prepared_at=ended,
            setup_times=[*mark.setup_times, (began, ended)],
        )
        marker.write(linked.worktree.git_dir, mark)
        hooks.reinstate(repo, session.notes)  # `npm ci` runs husky
