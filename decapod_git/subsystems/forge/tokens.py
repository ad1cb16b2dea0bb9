"""Finding the token for a forge."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass, field

from decapod_git.errors import BadInput
from decapod_git.git import credentials, restrictions
from decapod_git.git.repo import Repo
from decapod_git.subsystems.forge.site import Site
from decapod_git.subsystems.sharing import forges

VARIABLES = {
    "github": ("GH_TOKEN", "GITHUB_TOKEN"),
    "gitlab": ("GITLAB_TOKEN",),
    "gitea": ("GITEA_TOKEN",),
}
_FROM_GIT = "git's credentials"
# GitHub takes a token in the place of the user's name too, with any password or none.
_AS_USER_NAME = r"https?://((?:gh[pousr]|github_pat)_\w+)[:@]"
# Anything shorter is a password, which may be a word that a branch or a file has too.
_SHORTEST_TOKEN = 20


@dataclass(frozen=True)
class Token:
    """`source` says where it came from, for the message if the forge refuses it."""

    source: str
    secret: str = field(repr=False)
    header: str = field(repr=False)

    def hide_in(self, text: str) -> str:
        encoded = self.header.partition(" ")[2]
        return text.replace(self.secret, "[token]").replace(encoded, "[token]")

    def hide_in_answer(self, body: bytes) -> bytes:
        """A review that quotes the token would otherwise carry it into the ledger."""
        if len(self.secret) < _SHORTEST_TOKEN:
            return body
        return body.replace(os.fsencode(self.secret), b"[token]")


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
            scheme = address.origin.partition("://")[0]
            return f"{scheme}://{url.strip().partition('://')[2]}"
    return f"{site.root}/{site.project}.git"


def find(repo: Repo, site: Site) -> Token:
    variables = VARIABLES[site.kind]
    for name in variables:
        if secret := os.environ.get(name, "").strip():
            return _bearer(site, name, secret)
    url = _url_to_ask_about(repo, site)
    if site.kind == "github" and (in_url := re.match(_AS_USER_NAME, url)):
        return _bearer(site, "the remote's URL", in_url[1])
    credential = credentials.fill(repo, url)
    if credential is None:
        remedy = f"Set {variables[0]}, or store one with git's credential helper."
        if restriction := restrictions.on_passwords():
            remedy = f"{variables[0]} is not set. {restriction}"
        raise BadInput("no_token", f"There is no token for {site.root}. {remedy}")
    if site.kind != "gitea":
        return _bearer(site, _FROM_GIT, credential.password)
    # Sent in this way, it may be a token or the account's password.
    pair = b64encode(f"{credential.username}:{credential.password}".encode()).decode()
    return Token(_FROM_GIT, credential.password, f"Basic {pair}")
