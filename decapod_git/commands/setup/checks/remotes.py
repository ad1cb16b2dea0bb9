"""Doctor's checks of the remotes: where the trunk comes from, and whether home takes our refs."""

import shlex

from decapod_git.commands.setup import forks
from decapod_git.commands.setup.checks.finding import Finding
from decapod_git.git.repo import TRUNK_REMOTE_KEY
from decapod_git.ledger import unsent
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.sharing import refusal
from decapod_git.text import count, one_line


def trunk(session: Session) -> Finding:
    """It asks the remote, so it comes before the checks that read the policy."""
    repo = session.repo
    named = repo.named_trunk_remote
    if named and named not in repo.remotes:
        message = (
            f"{TRUNK_REMOTE_KEY} is `{one_line(named)}`, which is no remote here; "
            "name one with `git decapod init --trunk-remote NAME`"
        )
        return Finding("trunk", False, message)
    before = session.trunk.name
    remote = repo.trunk_remote
    if remote is None:
        return Finding("trunk", True, f"{before}, with no remote")
    is_fetched = session.home.refresh_trunk()
    name = session.trunk.name
    finding = Finding("trunk", True, f"{name}, from {remote}")
    if name != before:
        finding.mended.append(f"followed the default branch of {remote} from {before} to {name}")
    if not is_fetched:
        finding.warnings.append(f"{remote} could not be asked for its default branch")
    if sentence := session.trunk.on_lent_policy():
        finding.warnings.append(sentence)
    if forks.unused_upstream(repo):
        finding.warnings.append(forks.OFFER)
    return finding


def sharing(session: Session) -> Finding:
    repo = session.repo
    if repo.home is None:
        finding = Finding("sharing", True, "nothing is shared until `git decapod sync`")
    else:
        finding = _with_home(session, repo.home)
    on_remote = session.trunk.branches.remote
    if refusal.USUAL_BRANCH in on_remote and refusal.branch(repo) is None:
        finding.warnings.append(
            f"{repo.default_remote} has a branch that carries events; take them in with "
            f"`git decapod sync --branch {refusal.USUAL_BRANCH}`"
        )
    return finding


def _with_home(session: Session, home: str) -> Finding:
    """Only a push shows whether one is refused. It sends nothing that the next claim would not."""
    repo = session.repo
    session.home.push()
    waiting = count(unsent.count(session.ledger), "event")
    finding = Finding("sharing", True, f"{waiting} not sent to {home}")
    reason = refusal.reason(repo)
    if reason is None:
        if session.home.offline:
            finding.warnings.append(f"{home} is out of reach; `git decapod sync` once it is back")
    elif branch := refusal.branch(repo):
        finding.message += f", which refuses our refs; its branch {branch} carries them"
    else:
        bundle = shlex.quote(str(refusal.bundle(repo)))
        finding.warnings.append(
            f"{one_line(reason, 200)}; carry the events out with "
            f"`git decapod sync --branch {refusal.USUAL_BRANCH}` "
            f"or `git decapod sync --remote {bundle}`"
        )
    return finding
