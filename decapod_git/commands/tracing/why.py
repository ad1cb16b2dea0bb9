"""The why operation."""

from typing import Annotated

from decapod_git.commands.tracing import lines
from decapod_git.commands.tracing.model import Why
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.session import Session


def why(
    session: Session,
    path: Annotated[
        str, about("A file and a line, as PATH:LINE; or a path, for its newest change.", most=4096)
    ],
) -> Reply[Why]:
    """Show the task, evidence, approvals and decisions behind a line, through merges, squashes,
    rebases and renames.
    """
    repo = session.repo
    head = session.clone.commit("HEAD")
    asked = lines.place(session.caller, head, path)
    lines.ask_ahead(repo, head, asked)
    from decapod_git.commands.tracing import explaining  # while git reads the history

    return explaining.explain(session, head, asked)
