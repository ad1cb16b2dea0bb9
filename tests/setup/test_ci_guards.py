"""Guarding the files of the CI services that a repository uses."""

from support.place import POLICY

WORKFLOW = "jobs:\n  test:\n    steps:\n      - uses: actions/checkout@v4\n"
CI_FILES = {
    ".gitea/workflows/ci.yml": WORKFLOW,
    ".gitlab-ci.yml": "include: ci/jobs.yml\n",
    "ci/jobs.yml": "test: {script: make test}\n",
}


def warnings_of(project):
    (check,) = [check for check in project.ok("doctor")["checks"] if check["name"] == "ci"]
    return check["warnings"]


def test_init_guards_them_and_what_would_take_their_place(plain):
    plain.commit(CI_FILES)
    plain.ok("init", "--commit", "--gate", "tests=true")
    assert warnings_of(plain) == []
    for path in (".gitea/workflows/ci.yml", ".forgejo/workflows/ci.yml", "ci/jobs.yml"):
        assert path in plain.work({path: "{}"}).refused("approval_required", "done").message


def test_doctor_gives_the_line_that_an_older_policy_lacks(plain):
    plain.commit(CI_FILES)
    plain.adopt()
    *gaps, remedy = warnings_of(plain)
    assert ".gitea/workflows/ci.yml" in gaps[0] and "ci/jobs.yml" in gaps[1]

    lines = remedy.partition("\n")[2]
    workspace = plain.work(
        {".decapod/config.toml": f"{lines}\nallow_action_bumps = true\n{POLICY}"}
    )
    workspace.refused("approval_required", "done")
    plain.approve(workspace.id)
    workspace.ok("done")
    workspace.ok("land")
    assert warnings_of(plain) == []

    workspace = plain.verified({".gitea/workflows/ci.yml": WORKFLOW.replace("v4", "v5")})
    workspace.commit({".gitea/workflows/ci.yml": "jobs: {}\n"})
    workspace.refused("approval_required", "done")
