"""Choosing the adapter for a clone's forge, and importing only that one."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pkgutil import resolve_name

from decapod_git.git.repo import Repo
from decapod_git.subsystems.forge import site, tokens
from decapod_git.subsystems.forge.model import Forge

_ADAPTERS = {"github": "github:GitHub", "gitlab": "gitlab:GitLab", "gitea": "gitea:Gitea"}


@contextmanager
def connected(repo: Repo) -> Iterator[Forge]:
    """Raises BadInput if the forge or its token is not known. Nothing is sent yet."""
    place = site.of(repo)
    token = tokens.find(repo, place)
    adapter = resolve_name(f"decapod_git.subsystems.forge.{_ADAPTERS[place.kind]}")
    forge = adapter(repo, place, token)
    with closing(forge.client):
        yield forge
