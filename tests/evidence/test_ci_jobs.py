"""The CI jobs that grade a pull request. Their commands run in a clone made as the forge does."""

from pathlib import Path

import pytest
import yaml

from support import Place, Project, programs, stats

JOBS = Path(__file__).parents[2] / "docs/ci"


def _actions(forge):
    def run(runner, base):
        job = yaml.safe_load((JOBS / f"evidence-{forge}.yml").read_text())["jobs"]["evidence"]
        return runner.run("bash", "-e", "-c", job["steps"][-1]["run"], BASE="main")

    return run


def _gitlab(runner, base):
    script = yaml.safe_load((JOBS / "evidence-gitlab.yml").read_text())["evidence"]["script"]
    return runner.run("bash", "-e", "-c", "\n".join(script), CI_MERGE_REQUEST_DIFF_BASE_SHA=base)


@pytest.mark.parametrize(
    "job", [_actions("github"), _actions("gitea"), _gitlab], ids=["github", "gitea", "gitlab"]
)
def test_the_job_passes_a_real_fix_and_fails_an_empty_one(tmp_path, job):
    project = Project.create(tmp_path / "project", stats.FILES).publish()
    base = project.rev()
    project.git("switch", "--create", "request")
    empty = project.commit(stats.COMMENT)
    real = project.commit(stats.REAL_FIX)
    project.git("push", "origin", "request")

    runner = Place(tmp_path / "runner")
    project.git("init", runner.path)
    runner.git("remote", "add", "origin", project.remote.path)
    runner.git("fetch", "origin")
    runner.git("checkout", "--detach", empty)
    refused = job(runner, base)
    assert refused.status == 1 and "Only comments" in refused.stderr
    runner.git("checkout", "--detach", real)
    passed = job(runner, base)
    assert passed.status == 0 and stats.TEST_EMPTY in passed.stdout


@pytest.mark.parametrize("forge", ["github", "gitea"])
def test_actionlint_accepts_the_job(tmp_path, forge):
    linted = Place(tmp_path).run(programs.need("actionlint"), JOBS / f"evidence-{forge}.yml")
    assert linted.status == 0, linted.output
