"""The queue, when a lander, the trunk or the remote is not as it should be."""

import pytest

from support import Project, landers, waiting
from support.landers import answer_of, join, land_at_once, runs, statuses, turn_taken, verified


@pytest.fixture
def project(copy_of):
    return copy_of("queue", landers.build)


def test_a_task_that_two_callers_land_at_once_lands_once(project):
    first, twice = verified(project, "ab")
    with turn_taken(project):
        queued = [join(project, first), join(project, twice), join(project, project, twice.id)]
    answers = [answer_of(lander) for lander in queued]
    assert statuses(answers) == [0, 0, 0]
    assert {answer["task"]["landed_commit"] for answer in answers[1:]} == {project.rev("main")}
    assert project.git("rev-list", "--merges", "--count", "main") == "1"


@pytest.mark.parametrize("place", [0, 1])
def test_a_lander_whose_workspace_is_removed_gets_its_answer(project, place):
    works = verified(project, "ab")
    with turn_taken(project):
        queued = [join(project, work) for work in works]
        project.git("worktree", "remove", "--force", works[place].path)
    answers = [answer_of(lander) for lander in queued]
    assert statuses(answers) == [0, 0]
    assert [answer["task"]["landed"] for answer in answers] == [True, True]


def test_a_change_that_cannot_be_checked_out_holds_up_nobody(project):
    first, last = verified(project, "ab")
    project.git("switch", "--quiet", "--create", "odd")
    blob = project.rev("main:src/app.txt")
    project.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{'x' * 300}")
    project.git("commit", "--quiet", "--no-verify", "-m", "A name too long for the disk")
    project.git("symbolic-ref", "HEAD", "refs/heads/main")
    project.git("read-tree", "--reset", "main")
    with turn_taken(project):
        queued = [join(project, first), join(project, project, "odd"), join(project, last)]
    answers = [answer_of(lander) for lander in queued]
    assert [answer.status == 0 for answer in answers] == [True, False, True]


def test_pytest_names_the_failing_tests_and_a_broken_trunk_is_no_clash(tmp_path, private_home):
    gate = '[[gate]]\nname = "tests"\nrun = "python -m pytest --junitxml=r.xml"\njunit = "r.xml"\n'
    files = {"test_old.py": "def test_old():\n    pass\n", "n.py": "N = 1\n"}
    project = Project.create(tmp_path / "project", files).adopt(gate)
    test = "from n import N\n\n\ndef test_n():\n    assert N == 1\n"
    changing = project.verified({"n.py": "N = 2\n"})
    testing = project.verified({"test_n.py": test})
    innocent = project.verified({"notes": "1\n"})
    answers = land_at_once(project, [changing, testing])
    assert statuses(answers) == [0, 1]
    assert answers[1].evidence["new_failures"] == ["test_n"]
    assert answers[1].evidence["clashes_with"] == [changing.id]

    project.commit({"test_old.py": "def test_old():\n    assert False\n"})
    refused = innocent.refused("verification_required", "land")
    assert refused.evidence["fails_on_trunk"]
    assert "clashes_with" not in refused.evidence


def test_a_broken_trunk_costs_each_lander_about_one_run(project, private_home):
    works = verified(project, "abcdef")
    project.commit({"src/app.txt": "broken\n"})
    runs(private_home)
    assert statuses(land_at_once(project, works)) == [1] * 6
    assert len(runs(private_home)) <= 10


@pytest.mark.parametrize(
    "answer",
    ["exit 1", "sleep 30", "case $new in 0000*) exit 1;; esac"],
    ids=["refusing", "silent", "never deleting"],
)
def test_a_host_that_minds_the_lease_holds_up_nobody(project, private_home, answer):
    project.publish().ok("sync")
    other = project.clone("other")
    works = verified(project, "a") + verified(other, "b")
    hook = project.remote / "hooks/pre-receive"
    hook.write_text(
        "#!/bin/sh\nwhile read old new ref; do\n"
        f"case $ref in refs/decapod-turn/*) {answer};; esac\ndone\n"
    )
    hook.chmod(0o755)
    for clone in (project, other):
        clone.git("config", "decapod.timeout", "5s")
        clone.git("config", "decapod.turnLease", "1h")
    for work in works:
        assert answer_of(work.spawn("land", "--push", "--json"))["pushed"]


def test_a_busy_clone_lets_another_have_the_next_turn(project, private_home):
    project.publish().ok("sync")
    other = project.clone("other")
    first, second = verified(project, "ab")
    (theirs,) = verified(other, "c")
    verified(project, "z")[0].ok("land", "--push")
    runs(private_home)
    (private_home / "hold").touch()
    queued = [first.spawn("land", "--push", "--json")]
    waiting.until((private_home / "runs").read_text)
    queued.append(join(other, theirs, "--push"))
    waiting.until(lambda: project.remote.git("for-each-ref", "refs/decapod-turn/next"))
    queued.append(join(project, second, "--push"))
    (private_home / "hold").unlink()
    assert statuses([answer_of(lander) for lander in queued]) == [0, 0, 0]
    subjects = project.remote.git("log", "--first-parent", "-3", "--format=%s", "main")
    assert [subject[-1] for subject in subjects.splitlines()] == ["b", "c", "a"]
    assert len(runs(private_home)) == 3
    assert project.remote.git("for-each-ref", "refs/decapod-turn") == ""
