"""Asking git what it would use to reach a web address."""

import os
import signal
import subprocess
from contextlib import suppress
from typing import NamedTuple

from decapod_git.errors import BadInput
from decapod_git.git import transport
from decapod_git.git.process import text_of
from decapod_git.git.repo import Repo

# Long enough for a person to unlock a keychain.
_DEFAULT_TIMEOUT = "60s"


class Credential(NamedTuple):
    username: str
    password: str

    def __repr__(self) -> str:
        return "Credential(hidden)"


def fill(repo: Repo, url: str) -> Credential | None:
    """What the URL itself or a credential helper has. Nobody is prompted."""
    question = f"url={url}\n\n".encode()
    patience = repo.config_seconds("decapod.timeout", _DEFAULT_TIMEOUT)
    env = transport.without_prompts(repo)
    with repo.spawn("credential", "fill", env=env, detached=True) as process:
        try:
            answer, _ = process.communicate(question, patience)
        except subprocess.TimeoutExpired:
            silence = f"gave no answer in {patience} s (git config decapod.timeout)"
            raise BadInput("no_token", f"git's credential helper {silence}.") from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)
    fields = {}
    for line in text_of(answer).splitlines():
        name, _, value = line.partition("=")
        fields[name] = value
    if process.returncode or not fields.get("password"):
        return None
    return Credential(fields.get("username", ""), fields["password"])


def certificate_file(repo: Repo, url: str) -> str | None:
    """The file of authorities that git is told to trust there."""
    if named := repo.env.get("GIT_SSL_CAINFO"):
        return named
    return repo.git_or_none("config", "--type=path", "--get-urlmatch", "http.sslCAInfo", url)
