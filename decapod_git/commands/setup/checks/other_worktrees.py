"""Our hooks in the other worktrees, any of which may have a core.hooksPath of its own."""

from decapod_git.commands.setup.checks.finding import Finding
from decapod_git.git.repo import Repo
from decapod_git.reports import Notes
from decapod_git.subsystems.setup import hooks


def check(repo: Repo, notes: Notes) -> Finding:
    mended, still_off = hooks.install_in_other_worktrees(repo, notes)
    warnings = [
        f"The hooks are not live in {path}. `git decapod doctor` there says why."
        for path in still_off
    ]
    message = "checked for a core.hooksPath of their own"
    return Finding("worktrees", True, message, mended, warnings)
