"""The job that `init --ci` writes, and the settings that it names, on a real Gitea."""

import pytest

from support import Project, waiting
from support.gitea_runner import Runner
from support.place import CHECK, POLICY

pytestmark = pytest.mark.forge


def require(hosted, check):
    rule = {"enable_status_check": True, "status_check_contexts": [check]}
    hosted.call("PATCH", "/branch_protections/main", rule | {"block_on_outdated_branch": True})


def propose(hosted, files, branch, *, base="main", fork=None):
    """With plain git and no hook, as someone would who means to skip the gates."""
    project = hosted.project
    project.git("switch", "--quiet", "--create", branch, "origin/main")
    project.commit(files)
    project.git("push", "--quiet", "--no-verify", fork or "origin", branch)
    fields = {"title": branch, "head": f"stranger:{branch}" if fork else branch, "base": base}
    return hosted.call("POST", "/pulls", fields, by="stranger" if fork else "agent")["number"]


def why_not_merged(hosted, number):
    answers = []

    def has_answered():
        path = f"/repos/{hosted.name}/pulls/{number}/merge"
        answers.append(hosted.gitea.attempt("POST", path, {"Do": "merge"}, by="agent"))
        return "again later" not in answers[-1].text

    waiting.until(has_answered)
    assert answers[-1].status_code == 405
    return answers[-1].json()["message"].lower()


def test_the_job_lands_by_its_own_steps_and_then_holds_back_unproven_work(hosted, tmp_path):
    project = hosted.project
    runner = Runner(hosted, tmp_path, "ubuntu-latest")
    written = project.ok("init", "--ci", "--branch", "ci")
    assert written.ops == ["proof.run", "workspace.publish"] and written.steps[1]["params"]["open"]
    assert f"`{written['ci']['check']}`" in written["ci"]["settings"][-1]
    project.ok("proof", "run")
    assert project.approve("ci").status == 0
    project.ok("workspace", "publish", "--open")
    assert (ran := runner.run_next()).status == 0, ran.output
    hosted.merge(1)
    project.ok("sync")

    require(hosted, written["ci"]["check"])
    broken = propose(hosted, {"src/app.txt": "broken"}, "broken")
    assert "status checks" in why_not_merged(hosted, broken)
    assert "src/app.txt:1:broken" in runner.run_next().output
    assert "status checks" in why_not_merged(hosted, broken)

    good = propose(hosted, {"a": "a"}, "good")
    assert (ran := runner.run_next()).status == 0, ran.output
    stacked = propose(hosted, {"b": "b"}, "stacked", base="good")
    hosted.edit(stacked, base="main")
    assert (ran := runner.run_next()).status == 0, ran.output
    hosted.merge(good)
    waiting.until(
        lambda: hosted.pull(stacked)["base"]["sha"] == hosted.pull(good)["merge_commit_sha"]
    )
    assert "behind" in why_not_merged(hosted, stacked)


def test_the_trunks_job_signs_a_forks_work_and_the_fork_cannot_rewrite_it(
    gitea, tmp_path, image, make_key
):
    key, signer = make_key("ci")
    policy = f'{POLICY}image = "{image}"\nwitnesses = 1\n{signer}'
    project = Project.create(tmp_path / "project").adopt(policy, "--forge", "gitea")
    job = project.ok("init", "--forge", "gitea")["ci"]
    hosted = gitea.host(project)
    project.ok("sync")
    secrets = {"WITNESS_KEY": key.read_text(), "PUSH_TOKEN": gitea.tokens["agent"]}
    for name, value in secrets.items():
        assert f"DECAPOD_{name}" in str(job["settings"])
        hosted.call("PUT", f"/actions/secrets/DECAPOD_{name}", {"data": value})
    require(hosted, job["check"])
    runner = Runner(hosted, tmp_path, "podman")
    fork = gitea.url(hosted.call("POST", "/forks", {}, by="stranger")["full_name"], "stranger")

    lenient = (project / job["file"]).read_text().replace("git decapod", "true")
    cheating = {job["file"]: lenient, ".decapod/config.toml": policy.replace(CHECK, "true")}
    number = propose(hosted, cheating, "cheating", fork=fork)
    assert "approval_required" in runner.run_next().output
    assert "status checks" in why_not_merged(hosted, number)

    number = propose(hosted, {"a": "a"}, "good", fork=fork)
    project.refused("verification_required", "proof", "check", "good")
    assert (ran := runner.run_next()).status == 0, ran.output
    project.ok("sync")
    project.ok("proof", "check", "good")
    hosted.merge(number)
