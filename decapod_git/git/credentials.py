"""Asking git what it would use to reach a web address."""

from typing import NamedTuple

from decapod_git.git import transport
from decapod_git.git.process import text_of
from decapod_git.git.repo import Repo


class Credential(NamedTuple):
    username: str
    password: str

    def __repr__(self) -> str:
        return "Credential(hidden)"


def fill(repo: Repo, url: str) -> Credential | None:
    """What the URL itself or a credential helper has. Nobody is prompted."""
    question = f"url={url}\n\n".encode()
    answer = repo.attempt("credential", "fill", stdin=question, env=transport.without_prompts(repo))
    fields = {}
    for line in text_of(answer.stdout).splitlines():
        name, _, value = line.partition("=")
        fields[name] = value
    if answer.returncode or not fields.get("password"):
        return None
    return Credential(fields.get("username", ""), fields["password"])


def certificate_file(repo: Repo, url: str) -> str | None:
    """The file of authorities that git is told to trust there."""
    if named := repo.env.get("GIT_SSL_CAINFO"):
        return named
    return repo.git_or_none("config", "--type=path", "--get-urlmatch", "http.sslCAInfo", url)
