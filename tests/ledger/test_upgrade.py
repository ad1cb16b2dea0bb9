"""What the released program made, promised and documented still holds with ours."""

import re
import shutil

import pytest

from decapod_git.subsystems.todo.model import NEWER_FIELDS

from support import Place, schemas
from support.released import ROOT, Installation

POLICY = """\
guarded = ["deploy/**"]

[[gate]]
name = "tests"
run = "echo tests >> {ran}; sh tests/run.sh"
pinned = ["tests/**"]
junit = "report.xml"

[[gate]]
name = "lint"
run = "echo lint >> {ran}; ! grep -r broken src"
inputs = ["src/**"]
"""
SUITE = {
    ".gitignore": "report.xml\n",
    "tests/app_test.sh": "grep -q fine src/app.txt\n",
    "tests/run.sh": (
        "for test in tests/*_test.sh; do sh $test || exit; done\n"
        """echo '<testsuite><testcase name="all"/></testsuite>' > report.xml\n"""
    ),
}
FIX = {"src/fix.txt": "fixed\n", "tests/fix_test.sh": "test -e src/fix.txt\n"}

# An enormous number in a policy is refused.
NARROWED_ON_PURPOSE = {"policy": [".gate[].witnesses has a lower maximum"]}


@pytest.fixture
def ran(tmp_path):
    """Every gate adds its name to this file."""
    return tmp_path / "ran"


def set_up(project, ran, more_policy=""):
    project.commit(SUITE)
    return project.adopt(POLICY.format(ran=ran) + more_policy).publish()


def fails_first(ran):
    return "--gate", f"echo own >> {ran}; sh tests/fix_test.sh", "--fails-first"


def without_newer_fields(task):
    return {name: value for name, value in task.items() if name not in NEWER_FIELDS}


def hook_scripts(project):
    return {hook.name: hook.read_text() for hook in (project / ".git/hooks").iterdir()}


def code_of(installation, place):
    """The folder that the installation's Python takes the package from."""
    script = "import decapod_git, os; print(os.path.realpath(decapod_git.__path__[0] + '/..'))"
    return place.run(installation.bin / "python", "-P", "-c", script).stdout.strip()


def test_work_that_the_release_verified_lands_after_an_upgrade_in_place(plain, upgradable, ran):
    project = set_up(upgradable(plain), ran)
    workspace = project.verified(FIX, *fails_first(ran))
    runs = ran.read_text()
    assert sorted(runs.split()) == ["lint", "own", "own", "tests", "tests"]
    hooks = hook_scripts(project)
    assert str(upgradable.bin / "python") in hooks["pre-push"]
    assert code_of(upgradable, project) == str(upgradable.source) != str(ROOT)

    upgradable.upgrade()
    assert code_of(upgradable, project) == str(ROOT)
    assert set(workspace.ok("validate").outcomes.values()) == {"passed"}
    assert workspace.ok("land")["task"]["landed"]
    project.git("push")
    assert project.remote.git("show", "main:src/fix.txt") == "fixed"
    assert ran.read_text() == runs
    assert hook_scripts(project) == hooks
    project.ok("fsck")

    # The old scripts still guard.
    project.write({"src/app.txt": "broken\n"})
    assert "workspace_required" in project.try_git("commit", "-am", "On the trunk").stderr
    project.commit({})
    assert "verification_required" in project.try_git("push").stderr


def test_a_pass_by_the_release_is_reused_for_the_same_inputs(plain, upgradable, ran):
    workspace = set_up(upgradable(plain), ran).verified({"src/new.txt": "new\n"})
    ran.write_text("")
    upgradable.upgrade()
    workspace.commit({"docs/new.md": "New\n"}, hooks=True)
    workspace.ok("done")
    assert ran.read_text().split() == ["tests"]


@pytest.mark.parametrize("author_has", ["the release", "ours"])
def test_the_release_and_ours_share_a_remote(plain, released, ran, make_key, author_has):
    key, signer = make_key("lead", "approver")
    if author_has == "the release":
        author = set_up(released(plain), ran, signer)
        plain.remote = author.remote
        other = plain.clone("other")
    else:
        author = set_up(plain, ran, signer)
        other = released(author).clone("other")
    author.ok("sync")

    # A task from one is claimed by the other, and the claim holds in both.
    task = other.add("Fix it", *fails_first(ran))
    other.ok("sync")
    author.ok("sync")
    workspace = author.start(task)
    other.ok("sync")
    assert without_newer_fields(other.task(task)) == without_newer_fields(author.task(task))
    assert other.task(task)["state"] == "executing"
    assert other.by("rival").call("todo", "claim", task).status == 1

    # An approval from one lets the other's work through.
    commit = workspace.commit({**FIX, "deploy/run.sh": "true\n"}, hooks=True)
    workspace.refused("approval_required", "done")
    workspace.git("push", "origin", "HEAD:refs/heads/wip/review")
    author.ok("sync")
    other.git("fetch")
    other.ok("sync")
    assert other.call("proof", "check", commit).status == 1
    other.ok("approve", commit, "--reason", "Reviewed", "--sign", key)
    other.ok("sync")
    author.ok("sync")
    workspace.ok("done")
    author.ok("sync")
    runs = ran.read_text()

    # Proofs from one are enough for the other to land and push.
    other.ok("sync")
    other.ok("proof", "check", commit)
    other.ok("land", task)
    other.git("push")
    other.ok("sync")
    author.git("pull", "--ff-only")
    author.ok("sync")
    assert author.task(task)["landed"]
    assert (author / "deploy/run.sh").exists()
    assert ran.read_text() == runs
    author.ok("fsck")
    other.ok("fsck")


def test_everything_in_the_released_schema_is_still_there(released, tmp_path):
    place = Place(tmp_path)
    old = released(place).ok("schema")
    new = place.ok("schema")
    assert old["ops"].keys() <= new["ops"].keys()
    assert old["reflex_configs"].keys() <= new["reflex_configs"].keys()

    broken = {
        "envelope": schemas.breaks(old["envelope"], new["envelope"], sent=False),
        "policy": schemas.breaks(old["policy"], new["policy"], sent=True),
    }
    for name, before in old["ops"].items():
        after = new["ops"][name]
        broken[f"{name} params"] = schemas.breaks(before["params"], after["params"], sent=True)
        broken[f"{name} result"] = schemas.breaks(before["result"], after["result"], sent=False)
    for name, before in old["reflex_configs"].items():
        broken[f"reflex {name}"] = schemas.breaks(before, new["reflex_configs"][name], sent=True)
    assert {name: lines for name, lines in broken.items() if lines} == NARROWED_ON_PURPOSE


def test_every_released_interlock_code_is_still_there(released, tmp_path):
    place = Place(tmp_path)
    old = set(released(place).ok("capabilities")["interlock_codes"])
    assert "verification_required" in old
    assert old <= set(place.ok("capabilities")["interlock_codes"])


def replace_in(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


def test_the_released_example_subsystem_works_by_the_released_steps(project, released, tmp_path):
    page = (released.source / "docs/architecture.md").read_text()
    source = tmp_path / "source"
    for folder in ("decapod_git", "hooks", "constitution"):
        shutil.copytree(ROOT / folder, source / folder)
    package = source / "decapod_git"
    (package / "subsystems/motto.py").write_text(re.search(r"(?s)```python\n(.*?)```", page)[1])
    entry = re.search(r'`("motto.choose".*?)`', page)[1]
    replace_in(package / "operations/catalog.py", "FUNCTIONS = {", f"FUNCTIONS = {{{entry},")
    listed = "from decapod_git.subsystems.motto import MOTTO\nSTREAMS = (MOTTO, "
    replace_in(package / "subsystems/streams.py", "STREAMS = (", listed)

    installation = Installation(tmp_path / "installation", source)
    extended = installation(project)
    assert extended.ok("motto", "choose", "Prove")["text"] == "Prove"
    extended.ok("sync")
    extended.ok("fsck")
    assert '"text": "Prove"' in project.remote.git("show", "refs/decapod/motto:motto.json")
    reference = project.run(installation.bin / "python", "-P", ROOT / "tests/support/reference.py")
    assert "## motto choose TEXT" in reference.stdout, reference.stderr
