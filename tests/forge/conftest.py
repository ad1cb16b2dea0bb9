import pytest

from support import Project
from support.gitea import Gitea
from support.place import POLICY


@pytest.fixture(scope="session")
def gitea(tmp_path_factory):
    server = Gitea(tmp_path_factory.mktemp("gitea"))
    yield server
    server.stop()


@pytest.fixture
def hosted(gitea, copy_of):
    """A project that lands by pull request, and shares its ledger through the forge."""
    project = copy_of("by-pr", lambda path: Project.create(path).adopt('land = "pr"\n' + POLICY))
    hosted = gitea.host(project)
    project.ok("sync")
    return hosted
