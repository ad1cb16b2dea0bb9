"""Which files are CI's, and what guards them."""

import pytest

from decapod_git import globs
from decapod_git.subsystems.setup import ci_files


def guarded(files):
    return ci_files.guarding([], ci_files.among(list(files), lambda name: files[name].encode()))


@pytest.mark.parametrize(
    ("present", "rival"),
    [
        (".github/workflows/ci.yml", ".gitea/workflows/ci.yml"),
        (".gitea/workflows/ci.yml", ".forgejo/workflows/ci.yml"),
        (".github/actions/setup/run.sh", ".github/actions/other/action.yml"),
        (".circleci/config.yml", ".circleci/continue.yml"),
        (".travis.yml", ".travis.yml"),
        ("ci/azure-pipelines.yml", "azure-pipelines.yaml"),
        ("bitbucket-pipelines.yml", "bitbucket-pipelines.yml"),
        ("ci/Jenkinsfile", "Jenkinsfile"),
        (".buildkite/pipeline.yml", "buildkite.yml"),
        (".woodpecker.yml", ".woodpecker/ci.yaml"),
        (".drone.yml", ".drone.star"),
        (".appveyor.yml", "appveyor.yml"),
        (".cirrus.yml", ".cirrus.star"),
        (".builds/alpine.yml", ".build.yml"),
    ],
)
def test_a_services_files_are_guarded_with_those_that_could_replace_them(present, rival):
    paths = [present, rival]
    assert globs.select(guarded({present: ""}), [*paths, "src/app.py", "README.md"]) == paths


def test_a_repository_with_no_ci_needs_nothing():
    assert guarded({"src/JenkinsfileParser.java": "", ".github/FUNDING.yml": ""}) == []


INCLUDING = {
    "gitlab": {
        ".gitlab-ci.yml": "include: [{local: /ci/a.yml}, 'jobs/**.yml', ../x.yml]\nx: !tag []",
        "ci/a.yml": "spec: {}\n---\ninclude: ['/ci/$NAME-b.yml', .gitlab-ci.yml]",
        "ci/some-b.yml": "[not yaml",
        "jobs/deep/c.yml": "a: &a [*a]",
    },
    "actions": {
        ".github/workflows/ci.yml": "jobs: {a: {steps: [{uses: ./tools/x/}, {uses: ./}]}}",
        "tools/x/action.yml": "runs: {steps: [{uses: ./tools/y}]}",
        "tools/y/index.js": "",
        "action.yml": "",
    },
    "azure": {
        "azure-pipelines.yml": "steps: [{template: ci/a.yml@self}, {template: other.yml@tools}]",
        "ci/a.yml": "steps: [{template: b.yml}, {template: /eng/c.yml}]",
        "ci/b.yml": "",
        "eng/c.yml": "",
    },
    "travis": {
        ".travis.yml": "import: [ci/a.yml, {source: ./ci/b.yml}]",
        "ci/a.yml": "",
        "ci/b.yml": "",
    },
}


@pytest.mark.parametrize("files", INCLUDING.values(), ids=INCLUDING)
def test_what_a_ci_file_includes_is_guarded(files):
    everything = files | {"other.yml": "", "index.js": ""}
    assert globs.select(guarded(everything), everything) == list(files)
