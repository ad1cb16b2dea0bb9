"""What holds for a change that lands alone holds for it in a batch."""

import pytest

from support import Project, landers
from support.landers import land_at_once, runs, statuses, verified
from support.stacks import stack_on

UNTESTED = ("done", "--untested", "No printer")
PINNED_GATE = """\
git rev-parse 'HEAD^{tree}' >> "$HOME/runs"
for test in tests/test_*; do grep -qx "$test" tests/skipped || sh "$test" || exit 1; done
"""
PINNED_FILES = {
    "gate.sh": PINNED_GATE,
    "src/one": "1\n",
    "src/two": "2\n",
    "src/three": "3\n",
    "tests/skipped": "",
    "tests/test_one": "grep -q 1 src/one\n",
    "tests/test_two": "grep -q 2 src/two\n",
}


@pytest.fixture
def project(copy_of):
    return copy_of("queue", landers.build)


@pytest.fixture
def pinned(copy_of):
    policy = 'guarded = ["keys"]\n' + landers.POLICY + 'pinned = ["tests/**"]\n'
    return copy_of("queue-pinned", lambda path: Project.create(path, PINNED_FILES).adopt(policy))


def approved(project, files, *flags, done=("done",)):
    workspace = project.work(files, *flags)
    workspace.refused("approval_required", *done)
    assert project.approve(workspace.id).status == 0
    workspace.ok("done")
    return workspace


@pytest.mark.parametrize("server", ["ours", "released"])
def test_each_kind_of_approval_holds_up_to_the_server(pinned, private_home, released, server):
    pinned.publish().ok("sync")
    guard = released(pinned.remote) if server == "released" else pinned.remote
    guard.ok("init", "--server")
    beforehand = pinned.work({"src/two": "two\n", "tests/test_two": "grep -q two src/two\n"})
    if server == "ours":
        assert pinned.approve(beforehand.id, "--paths", "tests/test_two").status == 0
    else:
        assert pinned.approve(beforehand.id).status == 0
    beforehand.ok("done")
    works = [
        approved(pinned, {"keys": "new\n"}),
        approved(pinned, {"src/one": "one\n", "tests/test_one": "grep -q one src/one\n"}),
        beforehand,
        approved(pinned, {"src/fix.py": "x = 1\n"}, "--kind", "fix", done=UNTESTED),
    ]
    runs(private_home)
    answers = land_at_once(pinned, works, "--push")
    assert statuses(answers) == [0, 0, 0, 0]
    assert len(runs(private_home)) == 1
    assert pinned.remote.rev("main") == pinned.rev("main")
    assert pinned.remote.git("for-each-ref", "refs/decapod-turn") == ""


def test_a_test_that_an_earlier_change_adds_is_pinned_for_a_later_one(pinned):
    adding = pinned.verified({"tests/test_three": "grep -q 3 src/three\n"})
    skipping = pinned.verified({"src/three": "none\n", "tests/skipped": "tests/test_three\n"})
    answers = land_at_once(pinned, [adding, skipping])
    assert statuses(answers) == [0, 1]
    assert answers[1].code == "approval_required"


def test_changes_that_add_tests_share_their_runs(pinned, private_home):
    works = [pinned.verified({f"tests/test_{name}": "true\n"}) for name in "abc"]
    runs(private_home)
    assert statuses(land_at_once(pinned, works)) == [0, 0, 0]
    assert len(runs(private_home)) <= 2


def test_those_behind_a_change_of_policy_are_judged_by_the_new_one(project):
    stricter = landers.POLICY + '[[gate]]\nname = "no-b"\nrun = "! test -e src/b"\n'
    before, behind = verified(project, "ab")
    change = approved(project, {".decapod/config.toml": stricter})
    answers = land_at_once(project, [before, change, behind])
    assert statuses(answers) == [0, 0, 1]
    assert answers[2].evidence["gate"] == "no-b"


@pytest.mark.parametrize("order", [1, -1])
def test_a_stacked_task_lands_only_after_its_base(project, order):
    (base,) = verified(project, "a")
    top = stack_on(project, base, {"src/top": "1\n"})
    top.ok("done")
    answers = land_at_once(project, [base, top][::order])
    assert statuses(answers) == {1: [0, 0], -1: [1, 0]}[order]


def test_the_commit_msg_hook_runs_where_each_lander_is(project):
    first, worded, plain = verified(project, "abc")
    hook = project / ".git/hooks/commit-msg"
    hook.write_text('#!/bin/sh\necho "\nBranch: $(git branch --show-current)" >> "$1"\n')
    hook.chmod(0o755)
    with landers.turn_taken(project):
        waiting = [
            landers.join(project, first),
            landers.join(project, worded, "--message", "My own words"),
            landers.join(project, plain),
        ]
    answers = [landers.answer_of(lander) for lander in waiting]
    assert "together with" in answers[1].notes
    messages = [project.git("log", "-1", "--format=%B", commit) for commit in ("main^", "main")]
    assert messages[0] == f"My own words\n\nBranch: {worded.branch}"
    assert messages[1].endswith(f"Branch: {plain.branch}")


def test_branches_without_a_task_are_proven_by_their_batch_in_strict_mode(project):
    project.ok("init", "--strict")
    for name in "abc":
        project.git("switch", "--quiet", "--create", name, "main")
        project.commit({f"src/{name}": "1\n"})
        project.commit({f"src/{name}": "2\n"})
    project.git("switch", "--quiet", "main")
    start = project.rev()
    with landers.turn_taken(project):
        waiting = [landers.join(project, project, name) for name in "abc"]
    answers = [landers.answer_of(lander) for lander in waiting]
    assert statuses(answers) == [0, 0, 0]
    assert "together with" in answers[0].notes
    standings = {one["commit"]: one["standing"] for one in project.ok("proof", "audit")["commits"]}
    arrived = project.git("rev-list", "--first-parent", f"{start}..main").split()
    assert [standings[commit] for commit in arrived] == ["proven"] * 4
