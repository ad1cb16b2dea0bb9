"""`allow_action_bumps`: a new version of an action needs no approval, and all else still does."""

import pytest

from support import Project
from support.place import POLICY

CI = ".github/workflows/ci.yml"
WORKFLOW = "jobs:\n  test:\n    steps:\n      - uses: actions/checkout@v4\n      - run: make\n"
BUMPED = WORKFLOW.replace("@v4", "@v5 # v5.0.0")
ACTION = "\ufeffruns:\r\n  steps:\r\n    - uses: 'actions/cache@v3'\r\n"
FILES = {
    "src/app.txt": "fine\n",
    CI: WORKFLOW,
    ".forgejo/workflows/ci.yaml": WORKFLOW,
    ".github/actions/setup/action.yml": ACTION,
    ".github/data.yml": WORKFLOW,
}
ALLOWING = 'allow_action_bumps = true\nguarded = [".decapod/**", ".github/**", ".forgejo/**"]\n'


@pytest.fixture
def project(copy_of):
    return copy_of("bumps", lambda path: Project.create(path, FILES).adopt(ALLOWING + POLICY))


def test_a_bump_passes_every_door(project):
    project.publish().remote.ok("init", "--server")
    workspace = project.verified(
        {
            CI: BUMPED,
            ".forgejo/workflows/ci.yaml": BUMPED,
            ".github/actions/setup/action.yml": ACTION.replace("v3", "v4"),
        }
    )
    project.ok("proof", "check", workspace.rev())
    workspace.ok("land")
    project.ok("sync")
    project.git("push")
    assert project.remote.rev("main") == workspace.rev()


@pytest.mark.parametrize(
    "files",
    [
        {CI: BUMPED.replace("actions/", "mine/")},
        {CI: BUMPED.replace("make", "true")},
        {CI: BUMPED + "#" * (256 << 10)},
        {CI: BUMPED.encode("utf-16")},
        {CI: None},
        {".github/workflows/new.yml": WORKFLOW},
        {".github/data.yml": BUMPED},
    ],
)
def test_anything_more_waits_for_a_person(project, files):
    workspace = project.work({".forgejo/workflows/ci.yaml": BUMPED, **files})
    assert workspace.refused("approval_required", "done").evidence["files"] == list(files)


def test_a_change_of_mode_waits_for_a_person(project):
    workspace = project.work({CI: BUMPED})
    (workspace / CI).chmod(0o755)
    workspace.commit({})
    workspace.refused("approval_required", "done")


def test_it_is_off_by_default_and_a_branch_cannot_switch_it_on(plain):
    plain.commit({CI: WORKFLOW})
    workspace = plain.adopt().work({CI: BUMPED})
    workspace.refused("approval_required", "done")
    workspace.commit({".decapod/config.toml": ALLOWING + POLICY})
    assert CI in workspace.refused("approval_required", "done").evidence["files"]
