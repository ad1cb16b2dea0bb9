"""Each job that `init --ci` can write: its commands run in a clone made as the forge does."""

import pytest
import yaml

from decapod_git.subsystems.setup.ci_job.job import Job

from support import Place, Project, programs, workflows
from support.place import CHECK, POLICY

# A repository that CI has fetched does not say which branch is the trunk.
TRUNK = "release/next"


def _fetched(folder, remote, commit):
    folder.git("init", "--quiet")
    folder.git("remote", "add", "origin", remote.path)
    folder.git("fetch", "--quiet", "origin", "+refs/heads/*:refs/remotes/origin/*")
    folder.git("update-ref", "--no-deref", "-d", "refs/remotes/origin/HEAD")
    folder.git("checkout", "--quiet", "--detach", commit)


def _context(remote, commit, key):
    github = {
        "event": {"pull_request": {"head": {"sha": commit}}},
        "server_url": remote.path.parent.as_uri(),
        "repository": remote.path.stem,
        "token": "unused",
    }
    secrets = {"DECAPOD_WITNESS_KEY": key.read_text().rstrip(), "DECAPOD_PUSH_TOKEN": "unused"}
    return {"github": github, "secrets": secrets, "env": {"COMMIT": commit}}


def _github(workflow, folder, remote, commit, key):
    job = workflow["jobs"]["proof"]
    context = _context(remote, commit, key)
    ref = workflows.filled(job["steps"][0]["with"], context)["ref"]
    _fetched(folder, remote, remote.rev(ref))
    return workflows.run_steps(folder, job, context)


def _gitea(workflow, folder, remote, commit, key):
    return workflows.run_steps(folder, workflow["jobs"]["proof"], _context(remote, commit, key))


def _gitlab(pipeline, folder, remote, commit, key):
    job = pipeline["decapod-proof"]
    _fetched(folder, remote, commit)
    env = {"DECAPOD_WITNESS_KEY": str(key), "DECAPOD_PUSH_URL": str(remote.path)}
    script = "\n".join(job["script"])
    return folder.run("bash", "-e", "-c", script, CI_COMMIT_SHA=commit, **job["variables"], **env)


RUNNERS = {"github": _github, "gitea": _gitea, "gitlab": _gitlab}


@pytest.mark.parametrize("kind", ["plain", "signing"])
@pytest.mark.parametrize("forge", RUNNERS)
def test_it_passes_good_work_and_fails_the_rest(tmp_path, request, make_key, forge, kind):
    key, signer = make_key("ci")
    policy = POLICY
    if kind == "signing":
        policy += f'image = "{request.getfixturevalue("image")}"\nwitnesses = 1\n{signer}'
    project = Project.create(tmp_path / "project").publish()
    remote = project.remote
    remote.git("branch", "--move", "main", TRUNK)
    project = project.clone("clone", init=False).adopt(policy, "--forge", forge)
    project.git("push", "--quiet", "--no-verify")
    project.ok("sync")
    written = yaml.safe_load(
        (project / project.ok("init", "--forge", forge)["ci"]["file"]).read_text()
    )

    def run(workspace):
        project.git("push", "--quiet", "--no-verify", "origin", workspace.branch)
        folder = Place(tmp_path / workspace.id)
        folder.path.mkdir()
        return RUNNERS[forge](written, folder, remote, workspace.rev(), key)

    assert "verification_required" in run(project.work({"src/app.txt": "broken"})).output
    lenient = run(project.work({".decapod/config.toml": policy.replace(CHECK, "true")}))
    assert lenient.status and "approval_required" in lenient.output
    good = project.work({"a": "a"})
    good.ok("done")
    assert (ran := run(good)).status == 0 and "cached" not in ran.output.split("Proven")[0], (
        ran.output
    )
    good.ok("land", "--push")


@pytest.mark.parametrize("forge", ["github", "gitea"])
def test_actionlint_accepts_every_workflow(tmp_path, forge):
    folder = Place(tmp_path)
    jobs = Job(forge, TRUNK, False, False).for_any_policy()
    texts = {f"{number}.yml": job.text() for number, job in enumerate(jobs)}
    folder.write(texts | {"labels.yml": "self-hosted-runner:\n  labels: [podman]\n"})
    linted = folder.run(programs.need("actionlint"), "-config-file", "labels.yml", *texts)
    assert linted.status == 0, linted.output


def test_gitlabs_commands_are_all_read_as_text():
    for job in Job("gitlab", TRUNK, False, False).for_any_policy():
        read = yaml.safe_load(job.text())["decapod-proof"]
        assert {type(line) for line in read.get("before_script", []) + read["script"]} == {str}
        assert ("tags" in read) == job.has_images


@pytest.mark.parametrize("forge", ["github", "gitea"])
def test_the_key_is_given_only_on_the_event_that_runs_the_trunks_copy(forge):
    for job in Job(forge, TRUNK, False, False).for_any_policy():
        events = yaml.safe_load(job.text())[True]  # YAML's reading of `on`
        assert (b"secrets." in job.text()) == (list(events) == ["pull_request_target"]) == job.signs
        assert all(event["branches"] == [TRUNK] for event in events.values())
