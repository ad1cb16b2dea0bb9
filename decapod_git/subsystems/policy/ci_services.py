"""Where each CI service looks for its configuration in a repository."""

from typing import NamedTuple


class Service(NamedTuple):
    """It picks among the globs in `looked_for`, so adding one file can switch another off.

    `usual` are files that it reads only when it is told to.
    """

    name: str
    looked_for: tuple[str, ...]
    usual: tuple[str, ...] = ()


def _yaml(*stems: str) -> tuple[str, ...]:
    return tuple(f"{stem}.y*ml" for stem in stems)


ACTIONS = "GitHub, Gitea or Forgejo Actions"
GITLAB = "GitLab"
AZURE = "Azure Pipelines"
TRAVIS = "Travis"
# Forgejo reads only the first of these that exists, and Gitea likewise of the last two.
WORKFLOW_FOLDERS = (".forgejo/workflows/**", ".gitea/workflows/**", ".github/workflows/**")

SERVICES = (
    Service(
        ACTIONS,
        WORKFLOW_FOLDERS,
        (".github/actions/**", ".gitea/actions/**", ".forgejo/actions/**"),
    ),
    Service(GITLAB, (".gitlab-ci.yml",), ("**/*.gitlab-ci.y*ml", ".gitlab/ci/**", ".gitlab-ci/**")),
    Service("CircleCI", (".circleci/**",)),
    Service(TRAVIS, (".travis.yml",), (".travis/**",)),
    Service(
        AZURE,
        (),
        (
            *_yaml("**/azure-pipelines*", ".azure-pipelines*", ".vsts-ci"),
            ".azure-pipelines/**",
            ".azuredevops/**/*.y*ml",
            ".pipelines/**",
        ),
    ),
    Service("Bitbucket", ("bitbucket-pipelines.yml",), (".bitbucket/**/*.y*ml",)),
    Service(
        "Jenkins",
        (),
        ("**/Jenkinsfile", "**/Jenkinsfile[._-]*", "**/*.[Jj]enkinsfile", ".jenkins/**"),
    ),
    Service(
        "Buildkite", (".buildkite/**", "buildkite.y*ml", "buildkite.json", "buildkite/pipeline.*")
    ),
    Service("Woodpecker", (".woodpecker/**", *_yaml(".woodpecker"))),
    Service("Drone", (".drone.*",), (".drone/**",)),
    Service("AppVeyor", ("appveyor.yml", ".appveyor.yml"), (".appveyor/**",)),
    Service("Cirrus", (*_yaml(".cirrus"), ".cirrus.star"), (".cirrus/**",)),
    Service("sourcehut", (*_yaml(".build"), ".builds/**")),
    Service("Semaphore", (".semaphore/**",)),
    Service("TeamCity", (".teamcity/**",)),
    Service("Tekton", (".tekton/**",)),
    Service("Harness", (".harness/**",)),
    Service("Bamboo", ("bamboo-specs/**",)),
    Service("Zuul", ("zuul.yaml", "zuul.d/**", ".zuul.yaml", ".zuul.d/**")),
    Service("Bitrise", _yaml("bitrise")),
    Service("Codemagic", ("codemagic.yaml",)),
    Service("Google Cloud Build", (), (*_yaml("**/cloudbuild*"), "cloudbuild.json")),
    Service("AWS CodeBuild", (), _yaml("**/buildspec*")),
)

EVERY_GLOB = tuple(glob for one in SERVICES for glob in (*one.looked_for, *one.usual))
