"""What a person must set on the forge, in its own words, for the job to run and to be required."""

from decapod_git.subsystems.setup.ci_job.job import Job

# The name that the forge knows the job's result by. Gitea puts the event in the brackets.
CHECKS = {"github": "proof", "gitlab": "decapod-proof", "gitea": "decapod / proof (*)"}
_SOURCE = "DECAPOD_SOURCE, a `git+https://…@COMMIT` URL of this tool"
_KEY = "DECAPOD_WITNESS_KEY, the private key of a [[signer]] that is a witness"
_ITS_OWN_TOOLS = "In the job's file, set up what your gates need, where the comment says."


def needed(job: Job, file: str, project: str) -> list[str]:
    """In the order to do them in. `project` is its path on the forge."""
    if job.forge == "github":
        return _on_github(job, file)
    if job.forge == "gitlab":
        return _on_gitlab(job, file, project)
    return _on_gitea(job)


def _on_github(job: Job, file: str) -> list[str]:
    settings = [f"Settings > Secrets and variables > Actions > Variables: add {_SOURCE}."]
    if job.signs:
        settings += [
            'Settings > Environments: add `witness`. Under "Deployment branches and tags", '
            f"select {job.trunk} alone. Give it the secret {_KEY}.",
            "If the repository is public, GitHub blocks the job's event by default. "
            f"Add an Actions policy that allows `pull_request_target` for {file}.",
            "Use no merge queue: this job does not run there, as that would expose the key.",
        ]
    elif not job.has_images:
        settings.append(_ITS_OWN_TOOLS)
    settings.append(
        f"Once the job is on {job.trunk}, make it required. Settings > Rules > Rulesets, for "
        f'{job.trunk}: turn on "Require status checks to pass", add `{CHECKS["github"]}` from '
        'GitHub Actions, and tick "Require branches to be up to date before merging".'
    )
    return settings


def _on_gitlab(job: Job, file: str, project: str) -> list[str]:
    unprotected = 'Clear "Protect variable", or merge requests will not get it.'
    if job.has_images:
        settings = [
            "Settings > CI/CD > Runners: add an unprotected shell runner with the tag `podman`, "
            "for this project alone. It needs git-decapod, and Podman or Docker."
        ]
    else:
        settings = [f"Settings > CI/CD > Variables: add {_SOURCE}. {unprotected}", _ITS_OWN_TOOLS]
    if job.signs:
        settings += [
            f"Once the job is on {job.trunk}: Settings > CI/CD > General pipelines, set "
            f'"CI/CD configuration file" to `{file}@{project}:refs/heads/{job.trunk}`. '
            "No other pipeline file runs after that.",
            'Settings > CI/CD > Variables: set "Minimum role to use pipeline variables" to '
            '"No one allowed".',
            f"Only then, in the same place: add {_KEY}, of the type File and ending in a newline. "
            f"{unprotected}",
            "Likewise add DECAPOD_PUSH_URL, masked: the project's HTTPS URL, with a Developer's "
            "token that has `write_repository`.",
        ]
    settings.append(
        f"Once the job is on {job.trunk}, make it required. Settings > Merge requests: tick "
        '"Pipelines must succeed", and not "Skipped pipelines are considered successful". '
        'Choose the merge method "Fast-forward merge" or "Merge commit with semi-linear history".'
    )
    return settings


def _on_gitea(job: Job) -> list[str]:
    if job.has_images:
        settings = [
            "Turn Actions on for the repository. Settings > Actions > Runners: add a runner with "
            "the label `podman:host`. It needs git-decapod, and Podman or Docker."
        ]
    else:
        settings = [
            "Turn Actions on for the repository, with a runner for `ubuntu-latest`.",
            f"Settings > Actions > Variables: add {_SOURCE}.",
            _ITS_OWN_TOOLS,
        ]
    if job.signs:
        settings += [
            f"Settings > Actions > Secrets: add {_KEY}; and DECAPOD_PUSH_TOKEN, a token that may "
            "write to the repository.",
            "Let agents push only to forks: whoever can push a branch here can read the secrets. "
            "Approve no fork's own workflow, which could run on the same runner.",
        ]
    settings.append(
        f"Once the job is on {job.trunk}, make it required. Settings > Branches, in the rule for "
        f'{job.trunk}: tick "Enable Status Check" with the pattern `{CHECKS["gitea"]}`, and '
        '"Block merge if pull request is outdated".'
    )
    return settings
