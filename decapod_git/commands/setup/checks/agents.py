"""Whether each coding agent that is installed here would work."""

from decapod_git.commands.setup.checks.finding import Finding
from decapod_git.git.repo import Repo
from decapod_git.subsystems.agents import diagnosis


def check(repo: Repo) -> Finding:
    """Nothing is mended, since these files are usually tracked."""
    agents = diagnosis.installed(repo)
    if not agents:
        return Finding("agents", True, "none is installed")
    problems = diagnosis.of_programs()
    for agent in agents:
        for problem in diagnosis.of_agent(agent, repo):
            problems.append(problem._replace(text=f"{agent.name}: {problem.text}"))
    warnings = [problem.text for problem in problems if not problem.fatal]
    if faults := [problem.text for problem in problems if problem.fatal]:
        return Finding("agents", False, " ".join(faults), warnings=warnings)
    names = ", ".join(agent.name for agent in agents)
    return Finding("agents", True, f"installed for {names}", warnings=warnings)
