import pytest

from support import Project
from support.gitea import Gitea
from support.place import POLICY
from support.stand_ins.github import GitHub
from support.stand_ins.gitlab import GitLab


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


@pytest.fixture
def stand_in(copy_of):
    """Puts a project that lands by pull request on a local server: `stand_in(GitHub)`."""
    started = []

    def start(kind, *args):
        project = copy_of(
            "by-pr", lambda path: Project.create(path).adopt('land = "pr"\n' + POLICY)
        )
        project.publish().ok("sync")
        started.append(kind(project, *args))
        return started[-1]

    yield start
    for forge in started:
        forge.server.stop()


@pytest.fixture
def github(stand_in):
    return stand_in(GitHub)


@pytest.fixture
def gitlab(stand_in):
    return stand_in(GitLab)


@pytest.fixture(params=[GitHub, GitLab])
def either(request, stand_in):
    return stand_in(request.param)
