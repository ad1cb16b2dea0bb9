import pytest

from agents import clients
from support import Project

FILES = {
    ".gitignore": "__pycache__/\n.pytest_cache/\nreport.xml\n",
    "stats.py": "def mean(values):\n    return sum(values) / len(values)\n",
    "test_stats.py": "from stats import mean\n\n\ndef test_mean():\n    assert mean([1, 3]) == 2\n",
}
POLICY = """\
[[gate]]
name = "tests"
run = "python -m pytest -q --junitxml=report.xml"
junit = "report.xml"
"""

_ran = {}


@pytest.fixture(scope="session", params=clients.find(), ids=lambda kind: kind.name())
def installed(request):
    """Each client in turn. It is installed before any home is private, so npm has its settings."""
    request.param.install()
    return request.param


@pytest.fixture
def project(tmp_path):
    """A small Python project whose `mean` fails on an empty list."""
    return Project.create(tmp_path / "project", FILES).adopt(POLICY).publish()


@pytest.fixture
def client(installed, project, private_home):
    """Set up by `agents install`, and not yet running."""
    project.ok("agents", "install", installed.name())
    _ran[installed.package] = installed.installed_version()
    return installed(project, private_home)


@pytest.fixture
def hold(tmp_path):
    """The slow test goes on for as long as this file exists."""
    path = tmp_path / "hold"
    path.touch()
    yield path
    path.unlink(missing_ok=True)


def pytest_terminal_summary(terminalreporter):
    for package, version in _ran.items():
        terminalreporter.write_line(f"Ran {package} {version}")
