"""The uninstall operation."""

from typing import Annotated

from msgspec import Struct

from decapod_git.commands.setup import forks, local_files, purge_text, purging
from decapod_git.commands.setup.purging import Purged
from decapod_git.errors import BadInput, Step
from decapod_git.git import scratch
from decapod_git.git.repo import Repo, home_key
from decapod_git.reports import Report
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.proof import checkout
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import hooks
from decapod_git.subsystems.workspace import pushing
from decapod_git.text import some


class Uninstalled(Struct):
    hooks: list[str]
    purged: Purged | None = None
    dry_run: bool = False


def uninstall(
    session: Session,
    *,
    purge: Annotated[
        bool,
        about(
            "Also remove this clone's refs, caches and clean workspaces. "
            "The ledger is saved to a bundle, and whatever else exists only here is kept."
        ),
    ] = False,
    dry_run: Annotated[bool, about("Say what would be removed, and remove nothing.")] = False,
) -> Reply[Uninstalled]:
    """Put the hooks and git's config back as they were.

    The tracked files stay. So do the refs and the workspaces, without --purge.
    """
    result = Uninstalled(hooks.installed(session.repo), dry_run=dry_run)
    if purge:
        return _with_purge(session, result)
    if not dry_run:
        _remove_hooks_and_settings(session.repo)
    text = f"{_hooks_sentence(result)} The refs under refs/decapod/ are kept."
    return Reply(result, text, _for_agent_settings(session.repo))


def _for_agent_settings(repo: Repo) -> list[Step]:
    """Left behind, they keep Codex's sandbox wide, and stop Codex once the tool is gone."""
    if not local_files.has_agent_settings(repo):
        return []
    reason = "Take the tool out of the agents' settings too."
    return [Step("agents.uninstall", reason, cwd=str(repo.base))]


def _remove_hooks_and_settings(repo: Repo) -> None:
    hooks.remove(repo)
    pushing.forget(repo)
    repo.set_config("decapod.trunk", None)
    forks.forget(repo)
    for remote in repo.remotes:
        repo.set_config(home_key(remote), None)
    scratch.remove(checkout.folder_of(repo))


def _hooks_sentence(result: Uninstalled) -> str:
    if not result.hooks:
        return "No hooks were installed."
    if result.dry_run:
        return f"Would remove the hooks: {some(result.hooks)}."
    return f"Removed the hooks: {some(result.hooks)}."


def _confirm(session: Session) -> None:
    """A person at a terminal reads the list before anything goes."""
    ask = session.progress.ask
    if ask is None:
        return
    plan = purge_text.lines(purging.survey(session), dry_run=True)
    answer = ask("\n".join([*plan, "Go on? [y/N] "]))
    if answer.strip().lower() not in ("y", "yes"):
        raise BadInput("bad_params", "Nothing was removed.")


def _with_purge(session: Session, result: Uninstalled) -> Reply[Uninstalled]:
    began_in = session.repo.path
    report = Report()
    steps = []
    if result.dry_run:
        purged = purging.survey(session)
        steps.append(Step("uninstall", "Do it.", {"purge": True}))
    else:
        _confirm(session)
        purged = purging.run(session, _remove_hooks_and_settings)
        report.touched = [*purged.refs, *purged.caches, *(one.path for one in purged.workspaces)]
    steps += _for_agent_settings(session.repo)
    if not began_in.exists():
        report.notes.append(f"The folder that you are in is gone. Go to {session.repo.path}.")
    result.purged = purged
    lines = [_hooks_sentence(result), *purge_text.lines(purged, dry_run=result.dry_run)]
    return Reply(result, "\n".join(lines), steps, report=report)
