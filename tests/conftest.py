import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import Project, podman, programs, tool
from support.place import POLICY
from support.released import Installation, export

GIT_VERSION = tuple(
    map(int, subprocess.check_output(["git", "version"], text=True).split()[2].split(".")[:2])
)
FORGES = ("GH_", "GITHUB_", "GITLAB_", "GITEA_")
GIT_CONFIG = """\
[user]
name = Test
email = test@example.test
[init]
defaultBranch = main
[gc]
autoDetach = false
[maintenance]
autoDetach = false
[protocol "file"]
allow = always
"""
# Without this, git starts a process after each commit, fetch and push to find nothing to pack.
NO_HOUSEKEEPING = """\
[maintenance]
auto = false
[receive]
autogc = false
"""

tool.preload()


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """No test sees the user's config, caches or identity, or this project's repository."""
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text(GIT_CONFIG)
    for name in list(os.environ):
        if (
            name.startswith(("GIT_", "DECAPOD_", "XDG_", "SSH_", "PYTEST_", "MAKE", *FORGES))
            and name != "PYTEST_CURRENT_TEST"
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.setenv("PATH", programs.path_with(Path(sys.executable).parent))
    return home


@pytest.fixture(autouse=True)
def quick_git(private_home, monkeypatch):
    """Spare git work that no test can see. A flush matters only when the machine itself stops."""
    with (private_home / ".gitconfig").open("a") as config:
        config.write(NO_HOUSEKEEPING)
    monkeypatch.setenv("GIT_TEST_FSYNC", "0")


@pytest.fixture(autouse=True)
def quick_pytest(private_home, monkeypatch):
    """A gate's pytest starts in half the time without the plugins that this suite has installed."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.fixture
def git_version():
    return GIT_VERSION


@pytest.fixture
def copy_of(tmp_path, tmp_path_factory):
    """A project that many tests begin with is built once, and copied after that."""

    def get(name, build):
        original = tmp_path_factory.getbasetemp() / f"original-{name}"
        path = tmp_path / "project"
        if not original.exists():
            shutil.copytree(build(path).path, original, symlinks=True)
        else:
            shutil.copytree(original, path, symlinks=True)
            Project(path).git("update-index", "--refresh")
        return Project(path)

    return get


@pytest.fixture
def plain(copy_of):
    """A repository that has never seen the tool."""
    return copy_of("plain", Project.create)


@pytest.fixture
def local(copy_of):
    """Set up, with the gate `tests`, and with no remote."""
    return copy_of("local", lambda path: Project.create(path).adopt())


@pytest.fixture
def project(local):
    """Set up, and pushed to a bare remote. It does not share its ledger."""
    return local.publish()


@pytest.fixture
def shared(project):
    project.ok("sync")
    return project


@pytest.fixture(params=["files-sha1", "files-sha256", "reftable-sha1", "reftable-sha256"])
def any_kind(request, tmp_path):
    """`project`, in each kind of repository."""
    refs, hashes = request.param.split("-")
    if refs == "reftable" and GIT_VERSION < (2, 45):
        pytest.skip("reftable needs git 2.45")
    options = [f"--object-format={hashes}"]
    if refs == "reftable":
        options.append("--ref-format=reftable")
    return Project.create(tmp_path / "project", None, *options).adopt(POLICY).publish()


@pytest.fixture
def make_key(tmp_path):
    """Gives a private key's path, and the [[signer]] table that lists it."""

    def make(name, role="witness"):
        key = tmp_path / f"{name}.key"
        subprocess.run(
            [programs.need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-C", name, "-f", key],
            check=True,
        )
        public = Path(f"{key}.pub").read_text().strip()
        return key, f'\n[[signer]]\nname = "{name}"\nkey = "{public}"\nroles = ["{role}"]\n'

    return make


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The released program: `released(place).ok("done")`. Its files are in `released.source`."""
    source = export(tmp_path_factory.mktemp("released-source"))
    return Installation(tmp_path_factory.mktemp("released"), source)


@pytest.fixture
def upgradable(released, tmp_path):
    """`released`, for this test alone, which may call its `upgrade()`."""
    return Installation(tmp_path / "installation", released.source)


@pytest.fixture(scope="session")
def podman_store(tmp_path_factory):
    env, runroot = podman.build(tmp_path_factory.mktemp("podman"))
    yield env
    shutil.rmtree(runroot, ignore_errors=True)


@pytest.fixture
def image(podman_store, monkeypatch):
    for name, value in podman_store.items():
        monkeypatch.setenv(name, value)
    return podman.IMAGE
