"""Finding the token for a forge."""

import os
from base64 import b64encode
from dataclasses import dataclass, field

from decapod_git.errors import BadInput
from decapod_git.git import credentials
from decapod_git.git.repo import Repo
from decapod_git.subsystems.forge.site import Site
from decapod_git.subsystems.sharing import forges

VARIABLES = {
    "github": ("GH_TOKEN", "GITHUB_TOKEN"),
    "gitlab": ("GITLAB_TOKEN",),
    "gitea": ("GITEA_TOKEN",),
}
_FROM_GIT = "git's credentials"


@dataclass(frozen=True)
class Token:
    """`source` says where it came from, for the message if the forge refuses it."""

    source: str
    secret: str = field(repr=False)
    header: str = field(repr=False)

    def hide_in(self, text: str) -> str:
        encoded = self.header.partition(" ")[2]
        return text.replace(self.secret, "[token]").replace(encoded, "[token]")


def _bearer(site: Site, source: str, secret: str) -> Token:
    if not (secret.isascii() and secret.isprintable()) or " " in secret:
        raise BadInput("no_token", f"The token in {source} has characters that no token has.")
    if site.kind == "gitea":
        return Token(source, secret, f"token {secret}")
    return Token(source, secret, f"Bearer {secret}")


def _url_to_ask_about(repo: Repo, site: Site) -> str:
    """A remote's own URL may name the account, or hold the token itself."""
    for remote in (repo.default_remote, repo.trunk_remote):
        url = forges.url_of(repo, remote)
        address = forges.address_of(url)
        if address and not address.is_ssh and f"{site.root}/".startswith(f"{address.origin}/"):
            return url
    return f"{site.root}/{site.project}.git"


def find(repo: Repo, site: Site) -> Token:
    variables = VARIABLES[site.kind]
    for name in variables:
        if secret := os.environ.get(name, "").strip():
            return _bearer(site, name, secret)
    credential = credentials.fill(repo, _url_to_ask_about(repo, site))
    if credential is None:
        raise BadInput(
            "no_token",
            f"There is no token for {site.root}. "
            f"Set {variables[0]}, or store one with git's credential helper.",
        )
    if site.kind != "gitea":
        return _bearer(site, _FROM_GIT, credential.password)
    # Sent in this way, it may be a token or the account's password.
    pair = b64encode(f"{credential.username}:{credential.password}".encode()).decode()
    return Token(_FROM_GIT, credential.password, f"Basic {pair}")
