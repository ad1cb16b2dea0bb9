"""Landers that wait in the queue at once, and a gate that counts its runs and can be held up."""

import fcntl
from contextlib import contextmanager

from support import Project, waiting
from support.tool import Result

# It fails if the tree has `broken` in it, or both halves of a pair that pass apart.
GATE = """\
git rev-parse 'HEAD^{tree}' >> "$HOME/runs"
while test -e "$HOME/hold"; do sleep 0.05; done
if test -e "$HOME/fail-once"; then rm "$HOME/fail-once"; exit 1; fi
if test -e src/left && test -e src/right; then echo 'left does not go with right'; exit 1; fi
! grep -rn broken src
"""
POLICY = '[[gate]]\nname = "tests"\nrun = "sh gate.sh"\n'
PATIENCE = 240


def build(path, settings=""):
    return Project.create(path, {"src/app.txt": "fine\n", "gate.sh": GATE}).adopt(settings + POLICY)


def runs(home):
    """The trees that the gate has run on since this was last asked."""
    log = home / "runs"
    trees = log.read_text().split() if log.exists() else []
    log.write_text("")
    return trees


def verified(place, names, *flags):
    """A workspace for each name, whose agent has that name and adds that file."""
    return [place.by(name).verified({f"src/{name}": "1\n"}, *flags, title=name) for name in names]


@contextmanager
def turn_taken(project):
    path = project / ".git/decapod/turn.lock"
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def queued(project):
    tickets = (project / ".git/decapod/queue").glob("*.ticket")
    return sum(1 for ticket in tickets if ticket.stat().st_size)


def join(project, workspace, *args):
    """Start a lander, and wait until it has its place. Someone must hold the turn."""
    before = queued(project)
    lander = workspace.spawn("land", "--json", *args)
    waiting.until(lambda: queued(project) > before or lander.poll() is not None)
    return lander


def answer_of(lander):
    try:
        stdout, stderr = lander.communicate(timeout=PATIENCE)
    finally:
        lander.kill()
    return Result(lander.returncode, stdout, stderr)


def land_at_once(project, workspaces, *args):
    """Their answers, when they have queued in that order before the first gets its turn."""
    with turn_taken(project):
        landers = [join(project, workspace, *args) for workspace in workspaces]
    return [answer_of(lander) for lander in landers]


def trunk_tips(place):
    """Every commit that main has pointed at, oldest first."""
    return place.git("rev-list", "--walk-reflogs", "refs/heads/main").split()[::-1]


def statuses(answers):
    return [answer.status for answer in answers]
