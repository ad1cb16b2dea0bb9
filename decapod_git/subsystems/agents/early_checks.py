"""The checks of pre-commit and pre-push, made before a command whose git will not run them.

The user has not yet allowed that command. So nothing is staged or sent, only a remote that the
clone already has is asked, and a call that cannot be foreseen is denied instead of tried.
"""

import getopt
import re
from collections.abc import Sequence
from contextlib import closing

from decapod_git.errors import BadInput, DecapodError
from decapod_git.git import next_commit, next_push
from decapod_git.git.repo import Repo
from decapod_git.subsystems.agents.git_calls import UNKNOWN, Call, Staging
from decapod_git.subsystems.setup import silenced

_ADD = ("Aufv", "all update force verbose")
_COMMIT = (
    "aioqsvSm:F:C:c:",
    "all include only quiet signoff verbose amend allow-empty allow-empty-message no-edit "
    "gpg-sign no-gpg-sign reset-author verify message= file= reuse-message= reedit-message= "
    "author= date= trailer= fixup= squash= cleanup=",
)
_PUSH = (
    "fduqvo:",
    "force delete all tags follow-tags prune set-upstream quiet verbose progress porcelain "
    "atomic force-if-includes verify push-option=",
)
_CHOOSING_REFS = {"-f", "--force", "-d", "--delete", "--all", "--tags", "--follow-tags", "--prune"}
_DOING_NOTHING = ("--dry-run", "--help", "-h")


class _Unforeseeable(Exception):
    """Its text names the part of the command that is the cause."""


def _parsed(args: Sequence[str], known: tuple[str, str]) -> tuple[list[str], list[str]]:
    """The options without their values, and the operands."""
    short, long = known
    try:
        options, operands = getopt.gnu_getopt(list(args), short, long.split())
    except getopt.GetoptError as error:
        raise _Unforeseeable(f"the option `{error.opt.removesuffix(UNKNOWN)}`") from None
    for operand in operands:
        if UNKNOWN in operand:
            raise _Unforeseeable(f"`{operand.removesuffix(UNKNOWN)}`")
    return [option for option, _ in options], operands


def _is_in(repo: Repo, staging: Staging) -> bool:
    with closing(Repo(staging.folder)) as there:
        return there.git_dir == repo.git_dir


def _to_commit(repo: Repo, call: Call) -> str | None:
    options, paths = _parsed(call.args, _COMMIT)
    with next_commit.trial_index(repo):
        for staging in call.staged:
            if _is_in(repo, staging):
                flags, pathspecs = _parsed(staging.args, _ADD)
                next_commit.add(repo, staging.folder, [*flags, "--", *pathspecs])
        if {"-a", "--all"} & set(options):
            next_commit.add(repo, repo.path, ["--update"])
        elif paths or {"-o", "--only"} & set(options):
            only = not {"-i", "--include"} & set(options)
            next_commit.take_paths(repo, call.folder, paths, only=only)
        return silenced.objection_to_commit(repo)


def _to_push(repo: Repo, call: Call) -> str | None:
    # A lease only narrows what a forced push may do.
    args = [re.sub("^--force-with-lease(=.*)?$", "--force", arg) for arg in call.args]
    options, operands = _parsed(args, _PUSH)
    remote, *refspecs = operands or [next_push.default_remote(repo)]
    if remote not in repo.remotes:
        raise _Unforeseeable(f"`{remote}`, which is not the name of a remote")
    choosing = [option for option in options if option in _CHOOSING_REFS]
    moves = next_push.moves(repo, remote, choosing, refspecs)
    return silenced.objection_to_push(repo, remote, moves, sending=False)


def _in_repository(repo: Repo, call: Call, to_run_alone: str | None) -> str | None:
    if call.obstacle:
        raise _Unforeseeable(call.obstacle)
    repo.env |= call.variables
    if call.verb == "commit":
        return _to_commit(repo, call)
    if found := _to_push(repo, call):
        return found
    if to_run_alone:
        return f"Another call might move the branch after this push was checked. {to_run_alone}"
    return None


def objection(call: Call, to_run_alone: str | None) -> str | None:
    """What the git hook would say, if git is not going to run it.

    `to_run_alone` is what the agent has to do, if its other calls may run beside this one.
    """
    if call.args and call.args[0] in _DOING_NOTHING:
        return None
    try:
        repo = Repo(call.folder)
    except BadInput:  # it is not a repository
        return None
    with closing(repo):
        if not silenced.is_silenced(repo, f"pre-{call.verb}"):
            return None
        try:
            return _in_repository(repo, call, to_run_alone)
        except _Unforeseeable as cause:
            return (
                f"This shell switches git's hooks off, so `git {call.verb}` is checked before "
                f"the command starts. That cannot be done here because of {cause}. Nothing was "
                f"run. Give `git {call.verb}` a call of its own, with plain arguments."
            )
        except DecapodError as error:
            return f"`git {call.verb}` could not be checked, and was not run. {error.message}"
