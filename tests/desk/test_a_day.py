"""A day in two clones, with a real pytest gate, by people and agents who know only `status`."""

import re
import shlex

from support import Place, Project

SHOP = {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    ".gitignore": "__pycache__/\n",
    "cart.py": "def total(prices):\n    return sum(prices[1:])\n",
    "names.py": "def label(name):\n    return name\n",
    "tests/test_cart.py": "import cart\n\n\ndef test_empty():\n    assert cart.total([]) == 0\n",
}
TOTAL = {
    "cart.py": "def total(prices):\n    return sum(prices)\n",
    "tests/test_total.py": "import cart\n\n\ndef test_two():\n    assert cart.total([1, 2]) == 3\n",
}
SHOUTED = {
    "names.py": "def label(name):\n    return name.upper()\n",
    "tests/test_names.py": "import names\n\n\ndef test_a():\n    assert names.label('a') == 'A'\n",
}
CAPITALISED = {"names.py": "def label(name):\n    return name.capitalize()\n"}
WORKFLOW = ".github/workflows/ci.yml"


class User:
    """Runs only commands that were printed for them. `shown` is the newest answer."""

    def __init__(self, place):
        self.place = place
        self.offered = []
        self._run(["status"], place, 0)

    def _run(self, args, place, status):
        answer = place.text(*args)
        assert answer.status == status, answer.output
        self.place = place
        self.shown = answer.output
        self.steps = re.findall(r"(?m)^(?:Next|  or): (.*?)  # ", self.shown)
        self.offered[:0] = self.steps
        return self.shown

    def _follow(self, steps, words, blanks, status):
        matching = [step for step in steps if re.search(rf"decapod {words}$", step)]
        assert matching, f"`{words}` is not among {steps}, after:\n{self.shown}"
        _git, *args = shlex.split(matching[0])
        place = self.place
        if args[0] == "-C":
            place = Place(args[1], **place.env)
            args = args[2:]
        return self._run([blanks.get(arg, arg) for arg in args[1:]], place, status)

    def follows(self, words, status=0, **blanks):
        """The step of the newest answer that matches, with its blanks filled in."""
        return self._follow(self.steps, words, blanks, status)

    def recalls(self, words, status=0, **blanks):
        """As `follows`, from any earlier answer."""
        return self._follow(self.offered, words, blanks, status)

    def starts(self):
        """Takes the next task, and gives its id."""
        self.follows("start")
        self.place = Place(re.search(r"Next: git -C (\S+)", self.shown)[1], **self.place.env)
        return re.search(r"Started (t-\w+)", self.shown)[1]

    def commits(self, files):
        self.place.write(files)
        self.recalls("workspace commit")

    def approves(self):
        """No answer may offer this as a step, so it is taken from the note."""
        command = re.search(r"To approve it: `(.*?)`", self.shown)[1]
        argv = shlex.split(command.replace("REASON", "'CI is wanted'"))
        return self.place.at_a_terminal(*argv, typed="yes", NO_COLOR="1")


def set_up(tmp_path):
    """Gives the agents' clone, and the person in another, with four tasks shared."""
    project = Project.create(tmp_path / "agents", SHOP).publish()
    lead = User(project)
    lead.follows("init --commit")
    lead.follows("proof run")
    lead.follows("status")
    lead.follows("land main --push")
    lead.recalls("status")
    lead.follows("sync")

    person = User(project.clone("person", init=False))
    person.follows("init")
    for title in ("Count the first price", "Capitalise labels", "Run CI", "Describe the shop"):
        person.recalls("todo add --title TITLE", TITLE=title)
    person.follows("sync")
    lead.recalls("sync")
    return project, person


def test_a_day_in_two_clones_needs_no_command_that_was_not_offered(tmp_path):
    project, person = set_up(tmp_path)

    # Three agents finish their tasks, and a fourth gets stuck.
    ann = User(project.by("ann"))
    total = ann.starts()
    ann.commits(TOTAL)
    assert "Evidence: demonstrated" in ann.follows(f"done {total}")
    ann.follows(f"workspace publish {total}")

    bob = User(project.by("bob"))
    labels = bob.starts()
    bob.commits(SHOUTED)
    bob.follows(f"done {labels}")
    bob.follows(f"workspace publish {labels}")

    cy = User(project.by("cy"))
    ci = cy.starts()
    cy.commits({WORKFLOW: "on: push\n"})
    assert "approval_required" in cy.follows(f"done {ci}", status=1)
    cy.follows(f"todo escalate {ci} .*")
    cy.follows(f"workspace publish {ci}")

    dee = User(project.by("dee"))
    readme = dee.starts()
    dee.commits({"README.md": "# The shop\n"})

    # The person reads each: approves one, lands one, sends one back.
    person.follows("status")
    assert "Needs an approval" in person.follows("review")
    assert f"{WORKFLOW}  +1 -0, NOT APPROVED" in person.follows(f"review {ci}")
    assert f"Approved {WORKFLOW}" in person.approves()

    person.recalls("review")
    read = person.follows(f"review {total}")
    assert "shown by tests.test_total::test_two" in read and "+    return sum(prices)" in read
    person.follows(f"land {total} --push")

    person.follows("review")
    assert "+    return name.upper()" in person.follows(f"review {labels}")
    person.follows(f"reject {labels} --reason REASON", REASON="Only the first letter")

    # The stuck agent's task is taken over, with its commit.
    assert "Nothing waits for a person" in person.follows("review")
    person.follows(f"review {readme}")
    person.follows(f"todo release {readme} --force --reason REASON", REASON="Silent all day")
    assert 'from you: "Silent all day"' in dee.follows(f"done {readme}", status=1)
    desk = person.place
    person.follows(f"start {readme}")
    person.follows(f"done {readme}")
    assert (person.place / "README.md").read_text() == "# The shop\n"
    person.follows(f"land {readme} --push")
    person.place = desk

    # The agents learn what was decided, and go on.
    bob.follows("sync")
    assert 'who wrote: "Only the first letter"' in bob.follows("status")
    assert "changes_requested" in bob.follows(f"done {labels}", status=1)
    bob.commits(CAPITALISED)
    bob.follows(f"done {labels}")
    bob.follows(f"land {labels} --push")

    cy.follows("sync")
    cy.follows("status")
    cy.follows(f"done {ci}")
    cy.follows(f"land {ci} --push")

    # Someone goes round the hooks, and the person finds it.
    sneaked = project.commit({"hot.py": "RATE = 2\n"}, "Hot fix")
    project.git("push", "--no-verify")
    assert f"1 unproven commit arrived on main: {sneaked[:12]}" in person.recalls("review")
    audit = person.follows("proof audit", status=1)
    assert re.findall(r"(?m)^(\w+)  unproven", audit) == [sneaked[:12]]
    assert set(re.findall(r"  proven +(t-\w+)", audit)) == {total, labels, ci, readme}

    assert "`git pull` brings it" in person.recalls("why --path PATH", status=2, PATH="hot.py:1")
    desk.git("pull", "--ff-only")
    assert "No task made this" in person.recalls("why --path PATH", PATH="hot.py:1")
    guarded = person.recalls("why --path PATH", PATH=f"{WORKFLOW}:1")
    assert f"Task: {ci}  Run CI  (landed" in guarded and "CI is wanted" in guarded

    person.recalls(f"proof run {sneaked}")
    assert "unproven" not in person.follows("status")
