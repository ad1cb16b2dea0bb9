"""Whether the policy guards the files that say what CI runs."""

import re

from decapod_git import globs
from decapod_git.commands.setup.checks.finding import Finding
from decapod_git.git.repo import Repo
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy import ci_services
from decapod_git.subsystems.policy.model import POLICY_FILE
from decapod_git.subsystems.setup import ci_files, project_files
from decapod_git.subsystems.setup.ci_files import Found
from decapod_git.text import count, some


def _may_be_on_gitea(repo: Repo) -> bool:
    url = repo.hosted_url(repo.trunk_remote)
    return url is not None and not re.search("github|gitlab|bitbucket", url)


def _gap(repo: Repo, found: Found, guarded: list[str]) -> str | None:
    covered = set(globs.select(guarded, found.files))
    if files := [path for path in found.files if path not in covered]:
        return f"An agent can change {some(files)} ({found.service}) with no approval."
    if found.service == ci_services.ACTIONS and _may_be_on_gitea(repo):
        folders = [glob.removesuffix("**") for glob in ci_services.WORKFLOW_FOLDERS]
        if free := [one for one in folders if not globs.matches_any(guarded, f"{one}ci.yml")]:
            return f"Gitea or Forgejo would run workflows that an agent added to {some(free)}."
    return None


def check(clone: Clone) -> Finding:
    repo = clone.repo
    rules = clone.trunk.rules
    if not rules.exists or rules.problem:
        return Finding("ci", True, "there is no policy to guard its files")
    if rules.commit:
        services = ci_files.in_commit(repo, rules.commit)
    else:
        services = ci_files.in_checkout(repo)
    guarded = rules.policy.guarded
    warnings = []
    with_gaps = []
    for found in services:
        if gap := _gap(repo, found, guarded):
            warnings.append(gap)
            with_gaps.append(found)
    if not with_gaps:
        files = {path for found in services for path in found.files}
        return Finding("ci", True, f"{count(len(files), 'CI file')}, and none is unguarded")
    lines = project_files.toml_lines({"guarded": ci_files.guarding(guarded, with_gaps)})
    warnings.append(
        f"In a task's workspace, put this in {POLICY_FILE}, above the first table and in place "
        f"of any `guarded` there:\n{lines.rstrip()}"
    )
    return Finding("ci", True, "some CI files are not guarded", warnings=warnings)
