"""Where a clone's project is on its forge."""

from typing import NamedTuple

from decapod_git.errors import BadInput
from decapod_git.git.repo import Repo
from decapod_git.subsystems.sharing import forges
from decapod_git.subsystems.sharing.forges import KIND_KEY, URL_KEY, Address

NAMES = {"github": "GitHub", "gitlab": "GitLab", "gitea": "Gitea"}


class Site(NamedTuple):
    """`root` is the forge's front page. `project` has the trunk, and `fork` the work branches.

    Those two are the same unless the clone works from a fork.
    """

    kind: str
    root: str
    project: str
    fork: str

    @property
    def name(self) -> str:
        return NAMES[self.kind]

    @property
    def is_forked(self) -> bool:
        return self.fork.lower() != self.project.lower()


def split(kind: str, remote: Address, root: Address | None) -> tuple[str, str]:
    """The forge's front page, and the project's path below it."""
    if root:
        project = remote.path
        sub_path = f"{root.path}/"
        if not remote.is_ssh and project.lower().startswith(sub_path.lower()):
            project = project[len(sub_path) :]
        return f"{root.origin}/{root.path}".rstrip("/"), project
    if kind == "gitlab" or remote.is_ssh:  # GitLab's groups nest, so a sub-path looks like one
        return remote.origin, remote.path
    folders = remote.path.split("/")
    return "/".join([remote.origin, *folders[:-2]]), "/".join(folders[-2:])


def _address(repo: Repo, remote: str | None) -> Address:
    address = forges.address_of(forges.url_of(repo, remote))
    if address is None or "/" not in address.path:
        message = f"The URL of {remote} does not name a project on a forge, as HOST/OWNER/NAME."
        raise BadInput("no_forge", message)
    return address


def _configured_root(repo: Repo) -> Address | None:
    written = repo.config.get(URL_KEY.lower(), "")
    if not written.strip():
        return None
    root = forges.address_of(written)
    if root is None or root.is_ssh:
        message = f"git config {URL_KEY} must be the forge's front page, as https://HOST/."
        raise BadInput("bad_config", message)
    return root


def of(repo: Repo) -> Site:
    upstream = _address(repo, repo.trunk_remote)
    kind = forges.kind_of(repo)
    if kind is None:
        raise BadInput(
            "no_forge",
            f"Which forge {upstream.host} runs is not known. "
            f"Say so with `git config {KIND_KEY} github`, `gitlab` or `gitea`.",
        )
    configured = _configured_root(repo)
    root, project = split(kind, upstream, configured)
    if forges.kind_at(forges.address_of(root)) not in (None, kind):
        # A setting that was made for all clones must not send one forge's token to another.
        raise BadInput(
            "no_forge",
            f"{root} is not {NAMES[kind]}, as git config {KIND_KEY} says. Change that setting.",
        )
    ours = _address(repo, repo.default_remote)
    if ours.host != upstream.host and configured is None:
        raise BadInput(
            "no_forge",
            f"{repo.default_remote} is on {ours.host} and the trunk is on {upstream.host}. "
            f"If both are names of one forge, give its front page in `git config {URL_KEY}`.",
        )
    return Site(kind, root, project, fork=split(kind, ours, configured)[1])
