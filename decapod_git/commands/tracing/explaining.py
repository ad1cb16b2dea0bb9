"""From the commit that made a line to its task, evidence, approvals and decisions."""

from decapod_git import clock
from decapod_git.commands import catching_up
from decapod_git.commands.provenance import authorship
from decapod_git.commands.provenance.authorship import Maker
from decapod_git.commands.review import decisions
from decapod_git.commands.tracing import approvers, lines
from decapod_git.commands.tracing.model import Why
from decapod_git.errors import Step
from decapod_git.git import commit_log
from decapod_git.git.blame import Origin
from decapod_git.git.commit_log import Commit
from decapod_git.subsystems.declare import Reply
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import landed
from decapod_git.subsystems.todo.model import Evidence, Task
from decapod_git.subsystems.todo.render import evidence_lines, standing
from decapod_git.text import indented, one_line, printable, some

_LINE_WIDTH = 300
_DESCRIPTION_WIDTH = 1000


def _still_at_work(session: Session, commit: Commit) -> Maker | None:
    """A commit in a task's workspace is the task's even before `done`."""
    if session.caller.marker is None or session.trunk.contains(commit.id):
        return None
    from decapod_git.subsystems.workspace import worktrees

    task = worktrees.task_here(session.caller)
    return Maker(task, None) if task else None


def _maker(session: Session, commit: Commit, origin: Origin) -> Maker | None:
    """Home is asked only if the ledger may be behind the code, and knows of no landed task."""
    maker = authorship.of(session.clone, commit, origin) or _still_at_work(session, commit)
    has_landed = maker is not None and maker.task.landed
    if not has_landed and session.home.may_have_news():
        session.home.pull()
        landed.notice(session.caller)
        maker = authorship.of(session.clone, commit, origin) or _still_at_work(session, commit)
    return maker


def _evidence(maker: Maker) -> Evidence | None:
    """The task keeps only that of its newest work."""
    if maker.work and maker.work.tree == maker.task.graded_tree:
        return maker.task.evidence
    return None


def _task_lines(result: Why, task: Task) -> list[str]:
    facts = [standing(task), task.kind]
    if task.holder:
        facts.append(f"by {one_line(task.holder)}")
    title = one_line(task.title, _LINE_WIDTH)
    found = [f"Task: {task.id}  {title}  ({', '.join(filter(None, facts))})"]
    if task.description:
        found.append(indented(one_line(task.description, _DESCRIPTION_WIDTH)))
    if task.specs:
        found.append(f"  It cites {some(task.specs)}.")
    if result.edited:
        found.append("Warning: this commit is not just the change that the task had verified.")
    if result.evidence is None:
        return [*found, "Evidence: none on record for this work."]
    found += evidence_lines(result.evidence)
    if task.untested:
        found.append(f"  Why no test shows it: {one_line(task.untested, _LINE_WIDTH)}")
    if task.proofs:
        found.append(f"Gates passed: {some([proof.gate for proof in task.proofs])}")
    return found


def _text(result: Why, commit: Commit | None) -> str:
    place = lines.Place(result.path, result.line)
    found = [f"{place}  {one_line(result.text or '', _LINE_WIDTH)}".rstrip()]
    if commit is None:
        found.append("It is not committed yet, so no task has made it.")
    else:
        when = clock.ago(clock.of(commit.time))
        subject = one_line(commit.subject)
        found.append(f"Commit: {commit.id[:12]}  {subject}  ({one_line(commit.author)}, {when})")
        found += _task_lines(result, result.task) if result.task else ["No task made this."]
    for one in result.approvals:
        reason = one_line(one.reason, _LINE_WIDTH)
        found.append(f"Approved by {one_line(one.approver)}, {clock.ago(one.at)}: {reason}")
    if result.decisions:
        found += ["Decisions:", *map(decisions.line, result.decisions)]
    return "\n".join(found)


def _steps(result: Why) -> list[Step]:
    steps = []
    if result.task:
        steps.append(Step("review", "Read the task's whole change.", {"id": result.task.id}))
    elif result.commit:
        steps.append(Step("proof.show", "See what was run on its commit.", {"rev": result.commit}))
    for node in result.decisions[:1]:
        steps.append(Step("federation.show", "Read the decision.", {"id": node.id}))
    return steps


def explain(session: Session, head: str, asked: lines.Place) -> Reply[Why]:
    repo = session.repo
    catching_up.join(session)
    landed.notice(session.caller)
    origin = lines.origin(repo, head, asked)
    text = origin.text and printable(origin.text.removesuffix("\r"))
    result = Why(path=printable(asked.path), line=asked.line, text=text, commit=origin.commit)
    commit = None
    if origin.commit:
        (commit,) = commit_log.of(repo, [origin.commit])
        if maker := _maker(session, commit, origin):
            result.task = maker.task
            result.edited = maker.was_edited
            result.evidence = _evidence(maker)
        result.approvals = approvers.of(session.ledger, commit, maker)
        if commit.id in commit_log.shallow_edge(repo):
            session.notes.add(
                "Warning: this shallow clone begins at that commit, so an older one may have made "
                "this. `git fetch --unshallow` brings the rest."
            )
    cited = result.task.nodes if result.task else []
    paths = list(dict.fromkeys([asked.path, origin.path]))
    result.decisions = decisions.bearing_on(session.ledger, cited, paths)
    steps = _steps(result)
    if commit and result.task is None:
        steps += session.home.if_behind()
    return Reply(result, _text(result, commit), steps)
