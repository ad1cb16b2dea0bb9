"""Whether each coding agent that is installed here would work."""

from contextlib import closing

from decapod_git.commands.setup.checks.finding import Finding
from decapod_git.git.repo import Repo
from decapod_git.subsystems.agents import diagnosis
from decapod_git.subsystems.agents.agent import Agent


def _on_missing_here(repo: Repo, here: list[Agent]) -> list[str]:
    """Settings that were never committed do not reach a workspace."""
    if repo.primary is None or repo.primary == repo.path:
        return []
    with closing(Repo(repo.primary)) as primary:
        missing = [agent for agent in diagnosis.installed(primary) if agent not in here]
    return [
        f"{agent.name}: installed in {repo.primary}, but not in this worktree. "
        "Start its sessions there, or land its settings."
        for agent in missing
    ]


def check(repo: Repo) -> Finding:
    """Nothing is mended, since these files are usually tracked."""
    agents = diagnosis.installed(repo)
    warnings = _on_missing_here(repo, agents)
    if not agents:
        return Finding("agents", True, "none is installed", warnings=warnings)
    problems = diagnosis.of_programs()
    for agent in agents:
        for problem in diagnosis.of_agent(agent, repo):
            problems.append(problem._replace(text=f"{agent.name}: {problem.text}"))
    warnings += [problem.text for problem in problems if not problem.fatal]
    if faults := [problem.text for problem in problems if problem.fatal]:
        return Finding("agents", False, " ".join(faults), warnings=warnings)
    names = ", ".join(agent.name for agent in agents)
    return Finding("agents", True, f"installed for {names}", warnings=warnings)
