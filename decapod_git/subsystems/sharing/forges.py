"""Which forge a remote is on. The clone's own settings say so, never the ledger or a branch."""

import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from decapod_git.errors import BadInput
from decapod_git.git.repo import Repo
from decapod_git.text import one_line

KIND_KEY = "decapod.forge"
URL_KEY = "decapod.forgeUrl"
_KINDS = {"github": "github", "gitlab": "gitlab", "gitea": "gitea", "forgejo": "gitea"}
# Whole names only: a token for one of these must not go to a host that merely sounds like it.
_HOSTS = {
    "github.com": "github",
    "gitlab.com": "gitlab",
    "gitea.com": "gitea",
    "codeberg.org": "gitea",
}
_OTHER_NAMES = {
    "www.github.com": "github.com",
    "ssh.github.com": "github.com",
    "www.gitlab.com": "gitlab.com",
    "altssh.gitlab.com": "gitlab.com",
}
# Two colons name a remote helper, whose address only it can read.
_LIKE_SCP = r"(?:[^@/]+@)?(\[[^\]/]+\]|[^:/]+):(?!//|:)(.*)"
_USUAL_PORTS = {"http": 80, "https": 443}


class Address(NamedTuple):
    """`origin` is the scheme, host and port of the web site. `path` has no `.git`."""

    host: str
    origin: str
    path: str
    is_ssh: bool


def address_of(url: str) -> Address | None:
    """None for a folder on this machine, and for a URL that cannot be read."""
    url = url.strip()
    if like_scp := re.fullmatch(_LIKE_SCP, url):
        url = f"ssh://{like_scp[1]}/{like_scp[2]}"
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    if not parts.hostname or parts.scheme == "file":
        return None
    host = _OTHER_NAMES.get(parts.hostname, parts.hostname)
    written_host = host
    if ":" in host:
        written_host = f"[{host}]"
    path = re.sub(r"(?i)\.git$", "", unquote(parts.path).strip("/"))
    if parts.scheme not in _USUAL_PORTS:
        return Address(host, f"https://{written_host}", path, is_ssh=True)
    if _kind_of_host(host):  # `http` only redirects there, and would show the token to anyone
        return Address(host, f"https://{written_host}", path, is_ssh=False)
    origin = f"{parts.scheme}://{written_host}"
    if port and port != _USUAL_PORTS[parts.scheme]:
        origin += f":{port}"
    return Address(host, origin, path, is_ssh=False)


def url_of(repo: Repo, remote: str | None) -> str:
    """The URL that git fetches from, before or after `insteadOf`: whichever names the forge."""
    if remote not in repo.remotes:
        return ""
    written = repo.git_fields("config", "-z", "--get-all", f"remote.{remote}.url")[0]
    if not any(key.endswith(".insteadof") for key in repo.config):
        return written
    rewritten = repo.git("remote", "get-url", "--", remote)
    before, after = address_of(written), address_of(rewritten)
    if after is None:  # a mirror on this machine
        return written
    if before and after.is_ssh:
        # Unlike an SSH address, or an alias for one, a web address tells the port and sub-path.
        is_alias = kind_at(before) is not None and kind_at(after) is None
        if is_alias or (before.host == after.host and not before.is_ssh):
            return written
    return rewritten


def _kind_of_host(host: str) -> str | None:
    if host.endswith(".ghe.com"):
        return "github"
    return _HOSTS.get(host)


def kind_at(address: Address | None) -> str | None:
    if address is None:
        return None
    return _kind_of_host(address.host)


def kind_of(repo: Repo) -> str | None:
    """`github`, `gitlab` or `gitea`; or None if nothing says which."""
    if named := repo.config.get(KIND_KEY, "").strip():
        if named.lower() not in _KINDS:
            message = f"git config {KIND_KEY}: `{one_line(named)}` is not github, gitlab or gitea."
            raise BadInput("bad_config", message)
        return _KINDS[named.lower()]
    if root := repo.config.get(URL_KEY.lower()):
        return kind_at(address_of(root))
    return kind_at(address_of(url_of(repo, repo.trunk_remote)))


def is_known(repo: Repo) -> bool:
    """For choosing a next step, which a mistyped setting must not turn into an error."""
    return KIND_KEY in repo.config or kind_of(repo) is not None
