"""`init --ci`: where the job goes, what it leaves alone, and the way to the trunk."""

import codecs
import tomllib

import pytest

from decapod_git.subsystems.setup.ci_job import settings
from decapod_git.subsystems.setup.ci_job.job import Job
from decapod_git.subsystems.setup.project_files import with_guarded

from support.place import POLICY

CONFIG = ".decapod/config.toml"
GITHUB = ".github/workflows/decapod.yml"
WITNESSED = f'{POLICY}image = "any"\nwitnesses = 1\n'


def follow(place, step):
    words = step["op"].split(".")
    for name, value in step["params"].items():
        words.append(f"--{name}" if value is True else f"--{name}={value}")
    return place.ok(*words)


def guarded(project):
    return tomllib.loads((project / CONFIG).read_text())["guarded"]


def test_a_person_on_the_trunk_lands_it_by_the_steps_with_their_own_edit(project):
    project.git("config", "decapod.forge", "gitea")
    assert project.refused("workspace_required", "init", "--ci", "--commit").ops == ["init"]
    assert project.git("status", "--porcelain") == ""
    written = project.ok("init", "--ci")
    job = project / written["ci"]["file"]
    job.write_text(job.read_text() + "# Ours\n")
    committed = follow(project, written.steps[0])
    assert project.git("status", "--porcelain") == ""
    assert "git decapod approve add-decapod-ci" in committed.notes
    follow(project, committed.steps[0])
    project.refused("approval_required", "land")
    assert project.approve("add-decapod-ci").status == 0
    follow(project, committed.steps[1])
    assert project.git("show", "main:.gitea/workflows/decapod.yml").endswith("# Ours")
    assert {".gitea/workflows/**", ".forgejo/workflows/**", ".decapod/**"} < set(guarded(project))


def test_an_agent_is_sent_to_a_workspace_and_then_to_done(local):
    agent = local.by("ann")
    agent.refused("workspace_required", "init", "--forge", "github")
    assert local.git("status", "--porcelain") == ""
    workspace = agent.start(agent.add())
    committed = follow(workspace, workspace.ok("init", "--forge", "github").steps[0])
    assert committed.ops == ["done"]
    assert workspace.refused("approval_required", "done").evidence["files"] == [GITHUB]


def test_the_remote_tells_the_forge_and_the_project(plain):
    plain.publish()
    url = "git@gitlab.com:group/sub/app.git"
    plain.git("config", f"url.{plain.remote.path}.insteadOf", url)
    plain.git("remote", "set-url", "origin", url)
    plain.write({CONFIG: WITNESSED})
    written = plain.ok("init", "--ci")
    assert "`.gitlab/ci/decapod.yml@group/sub/app:refs/heads/main`" in str(
        written["ci"]["settings"]
    )
    assert not (plain / ".gitlab-ci.yml").exists() and "first policy" in written.notes
    on_a_branch = next(step for step in written.steps if "branch" in step["params"])
    assert follow(plain, on_a_branch).ops[0] == "workspace.publish"
    assert plain.git("status", "--porcelain") == ""


def test_it_goes_with_the_first_policy(plain):
    written = plain.ok("init", "--gate", "tests=true", "--forge", "gitlab")
    follow(plain, next(step for step in written.steps if step["op"] == "init"))
    assert plain.git("status", "--porcelain") == ""
    assert ".gitlab/ci/decapod.yml" in plain.git("show", "main:.gitlab-ci.yml")
    assert ".gitlab/ci/decapod.yml" in guarded(plain)
    again = plain.text("init", "--forge", "GitLab").stdout
    assert again.startswith("Already set up.") and '"Pipelines must succeed"' in again


@pytest.mark.parametrize(
    ("forge", "existing", "folder"),
    [
        ("gitea", [".github"], ".github"),
        ("gitea", [".github", ".gitea", ".forgejo"], ".gitea"),
        ("forgejo", [".gitea"], ".gitea"),
        ("forgejo", [], ".forgejo"),
    ],
)
def test_it_hides_no_workflows_that_are_in_use(local, forge, existing, folder):
    local.write({f"{one}/workflows/tests.yml": "on: push\n" for one in existing})
    assert local.ok("init", "--forge", forge)["ci"]["file"] == f"{folder}/workflows/decapod.yml"


def test_a_persons_files_are_left_as_they_are(local):
    theirs = {GITHUB: "name: ours\n", ".gitlab-ci.yml": "tests:\n  script: [make]\n"}
    local.write(theirs)
    assert "a file of yours" in local.bad("init", "--forge", "github").message
    to_set = local.ok("init", "--forge", "gitlab")["ci"]["settings"]
    assert "add `- local: .gitlab/ci/decapod.yml`" in to_set[0]
    assert {name: (local / name).read_text() for name in theirs} == theirs


def test_only_an_unedited_job_follows_the_policy(local):
    local.ok("init", "--forge", "github")
    plain_job = codecs.BOM_UTF8 + (local / GITHUB).read_bytes().replace(b"\n", b"\r\n")
    local.write({GITHUB: plain_job})
    assert local.ok("init", "--forge", "github")["files"] == []
    local.write({CONFIG: WITNESSED, GITHUB: plain_job + b"# Ours\r\n"})
    kept = local.ok("init", "--forge", "github")
    assert kept["files"] == [] and "does not sign" in kept.notes
    local.write({GITHUB: plain_job})
    replaced = local.ok("init", "--forge", "github")
    assert replaced["ci"]["signs"] and "an administrator must merge" in replaced.notes
    assert "--sign" in (local / GITHUB).read_text()
    assert GITHUB in local.ok("init", "--forge", "gitea")["files"]


def test_what_cannot_be_done_is_refused_before_anything_is_written(plain, tmp_path):
    gate = ("--gate", "tests=true")
    assert plain.bad("init", "--ci", *gate).code == "no_forge"
    assert "no gate" in plain.bad("init", "--forge", "github").message
    assert "no other flag" in plain.bad("init", "--server", "--ci").message
    assert plain.git("status", "--porcelain") == ""
    (plain / ".github").symlink_to(tmp_path)
    assert "link" in plain.bad("init", "--forge", "github", *gate).message
    plain.write({CONFIG: f"{POLICY}witnesses = 1\n"})
    assert "could read the witness's key" in plain.bad("init", "--forge", "gitea").message
    plain.git("branch", "--move", "a$(b)")
    plain.write({CONFIG: f'protected = ["a$(b)"]\n{POLICY}'})
    assert "the trunk's name" in plain.bad("init", "--forge", "gitea").message
    assert not (plain / ".gitea").exists() and not (tmp_path / "workflows").exists()


@pytest.mark.parametrize("forge", settings.CHECKS)
def test_the_settings_name_each_variable_and_secret_that_the_job_reads(forge):
    names = ["DECAPOD_SOURCE", "DECAPOD_WITNESS_KEY", "DECAPOD_PUSH_URL", "DECAPOD_PUSH_TOKEN"]
    for job in Job(forge, "main", False, False).for_any_policy():
        said = str(settings.needed(job, "file", "a/b"))
        assert [name in said for name in names] == [name.encode() in job.text() for name in names]


@pytest.mark.parametrize("top", ["", 'Guarded = ["a"] # why\n'])
def test_guarding_more_keeps_the_policys_comments_and_line_ends(top):
    before = f"# Ours\n{top}{POLICY}".replace("\n", "\r\n")
    after = with_guarded(codecs.BOM_UTF8 + before.encode(), ["a"], ["b"]).decode()
    read = {key.lower(): value for key, value in tomllib.loads(after).items()}
    assert read["guarded"] == ["a", "b"] and "guarded" not in read["gate"][0]
    assert after.count("#") == before.count("#") and after.count("\n") == after.count("\r\n")
