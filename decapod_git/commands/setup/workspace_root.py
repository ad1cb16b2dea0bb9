"""Where a new policy puts the workspaces."""

from msgspec.structs import replace

from decapod_git.git.repo import Repo
from decapod_git.subsystems.policy.model import Policy
from decapod_git.subsystems.setup import crawlers
from decapod_git.subsystems.workspace import roots


def choose(repo: Repo, policy: Policy) -> tuple[Policy, list[str]]:
    """The policy, with a root outside the repository if a tool needs that; and what to say."""
    tools = crawlers.find(repo)
    if not tools:
        return policy, []
    root = roots.outside(repo)
    said = (
        f"chose the workspace root `{root}`, outside the repository "
        f"({', '.join(tools)} would trip over workspaces inside it)"
    )
    if own := repo.config.get(roots.CONFIG_KEY.lower()):
        said += f"; this clone keeps to its {roots.CONFIG_KEY}, `{own}`"
    return replace(policy, workspace=replace(policy.workspace, root=root)), [said]
