"""Several `land` at once: one run for all, halving on a failure, and an answer for each."""

import signal

import pytest

from support import landers, waiting
from support.landers import answer_of, join, land_at_once, runs, statuses, turn_taken, verified


@pytest.fixture
def project(copy_of):
    return copy_of("queue", landers.build)


def test_one_run_and_one_move_land_them_all(project, private_home):
    works = verified(project, "abc")
    runs(private_home)
    moves_before = len(landers.trunk_tips(project))
    with turn_taken(project):
        waiting_landers = [join(project, work) for work in works]
        listed = project.ok("status")["queue"]
        assert [(one["name"], one["agent"]) for one in listed] == [
            (work.id, name) for work, name in zip(works, "abc", strict=True)
        ]
    answers = [answer_of(lander) for lander in waiting_landers]

    assert runs(private_home) == [project.rev("main^{tree}")]
    assert len(landers.trunk_tips(project)) == moves_before + 1
    assert project.ok("status")["queue"] == []
    audited = {one["commit"]: one for one in project.ok("proof", "audit")["commits"]}
    for work, answer, name in zip(works, answers, "abc", strict=True):
        assert (answer["task"]["id"], answer["commit"]) == (work.id, project.rev("main"))
        assert answer.outcomes == {"tests": "passed"}
        own = audited[answer["task"]["landed_commit"]]
        assert (own["standing"], own["task"]) == ("proven", work.id)
        assert project.ok("why", f"src/{name}:1")["task"]["id"] == work.id
    middle = project.git("notes", "--ref=decapod", "show", "main^")
    assert works[1].id in middle
    assert f"in a batch, which was proven at {project.rev('main')}" in middle


def test_of_two_that_fail_together_the_later_is_refused_and_told_why(project, private_home):
    works = verified(project, ["a", "left", "b", "c", "right", "d"])
    runs(private_home)
    answers = land_at_once(project, works)
    assert statuses(answers) == [0, 0, 0, 0, 1, 0]
    assert len(runs(private_home)) <= 6
    refused = answers[4]
    assert refused.evidence["clashes_with"][0] == works[1].id
    assert "left does not go with right" in refused.evidence["log_tail"]
    assert "If it is flaky" in refused.notes
    assert refused.ops[0] == "workspace.update"
    for tip in landers.trunk_tips(project)[2:]:
        project.ok("proof", "check", tip)


def test_a_conflict_costs_no_run_and_names_the_other_task(project, private_home):
    first = project.by("ann").verified({"src/same": "1\n"})
    second = project.by("bob").verified({"src/same": "2\n"})
    (third,) = verified(project, "c")
    runs(private_home)
    answers = land_at_once(project, [first, second, third])
    assert statuses(answers) == [0, 1, 0]
    assert (answers[1].code, answers[1].evidence["clashes_with"]) == ("merge_conflict", [first.id])
    assert len(runs(private_home)) == 1


def test_a_flaky_failure_of_a_batch_blames_nobody(project, private_home):
    works = verified(project, "ab")
    (private_home / "fail-once").touch()
    answers = land_at_once(project, works)
    assert statuses(answers) == [0, 0]
    assert "tests is flaky" in answers[1].notes

    late = project.by("late").work({"src/late": "1\n"})
    late.ok("done")
    verified(project, "c")[0].ok("land")
    (private_home / "fail-once").touch()
    assert "only once. If it is flaky" in late.refused("verification_required", "land").notes
    assert "tests is flaky" in late.ok("land").notes


def test_a_tasks_own_gate_holds_in_a_batch(project):
    first, last = verified(project, "ac")
    (fussy,) = verified(project, "b", "--gate", "! test -e src/a")
    (content,) = verified(project, "d", "--gate", "test -e src/d")
    answers = land_at_once(project, [first, fussy, last, content])
    assert statuses(answers) == [0, 1, 0, 0]
    assert answers[1].evidence["gate"].startswith("task-")
    assert [len(answer["gates"]) for answer in answers[2:]] == [1, 2]


def test_a_batch_runs_no_command_that_its_lander_alone_would_not(project, private_home, released):
    project.publish().ok("sync")
    ran = private_home / "ran"
    (theirs,) = verified(project.clone("other"), "a", "--gate", f"touch {ran}")
    theirs.ok("workspace", "publish")
    ran.unlink()
    (ours,) = verified(project, "b")
    with turn_taken(project):
        waiting_landers = [join(project, ours), join(project, project, theirs.id)]
    answers = [answer_of(lander) for lander in waiting_landers]
    assert statuses(answers) == [0, 0]
    assert "together with" in answers[1].notes
    assert "only its holder may run them" in answers[1].notes
    assert not ran.exists()
    released(project).ok("proof", "check", "main", "--base", "origin/main")


def test_what_the_judge_refuses_alone_it_refuses_in_a_batch(project):
    first, forbidden, unshown, last = verified(project, "abcd")
    project.decide("--scope", "src/b", "--forbid", "1")
    project.ok("todo", "edit", unshown.id, "--kind", "fix")
    answers = land_at_once(project, [first, forbidden, unshown, last])
    assert statuses(answers) == [0, 1, 1, 0]
    assert [answer.code for answer in answers[1:3]] == ["decision_required", "evidence_required"]


def test_a_batch_of_refactors_needs_no_evidence_at_any_door(copy_of, private_home):
    required = 'evidence = "required"\n'
    project = copy_of("queue-required", lambda path: landers.build(path, required)).publish()
    works = []
    for name in "abc":
        works.append(project.by(name).verified({f"src/{name}.py": "x = 1\n"}, "--kind", "refactor"))
    runs(private_home)
    assert statuses(land_at_once(project, works, "--push")) == [0, 0, 0]
    assert len(runs(private_home)) == 1
    assert project.remote.rev("main") == project.rev("main")


@pytest.mark.parametrize("how", ["stopped", "sent back"])
def test_work_that_is_withdrawn_during_the_run_does_not_land(project, private_home, how):
    works = verified(project, "abc")
    runs(private_home)
    (private_home / "hold").touch()
    with turn_taken(project):
        waiting_landers = [join(project, work) for work in works]
    waiting.until((private_home / "runs").read_text)
    if how == "stopped":
        waiting_landers[1].send_signal(signal.SIGINT)
        waiting_landers[1].wait(landers.PATIENCE)
    else:
        project.ok("reject", works[1].id, "--reason", "No")
    (private_home / "hold").unlink()
    answers = [answer_of(lander) for lander in waiting_landers]
    assert [status == 0 for status in statuses(answers)] == [True, False, True]
    assert sorted(path.name for path in (project / "src").iterdir()) == ["a", "app.txt", "c"]


def test_a_terminal_shows_the_place(project, private_home):
    first, second = verified(project, "ab")
    release = f"(sleep 3; rm {private_home}/hold) & git decapod land"
    verified(project, "c")[0].ok("land")
    (private_home / "hold").touch()
    runs(private_home)
    lander = first.spawn("land")
    waiting.until((private_home / "runs").read_text)
    assert "Number 2 in the queue" in second.at_a_terminal("sh", "-c", release)
    assert answer_of(lander).status == 0


def test_clones_take_turns_and_a_dead_one_loses_its_turn(project, private_home):
    project.publish().ok("sync")
    other = project.clone("other")
    ours, later = verified(project, "ac")
    theirs, last = verified(other, "bd")
    verified(project, "z")[0].ok("land", "--push")

    def until_it_runs(workspace):
        runs(private_home)
        (private_home / "hold").touch()
        lander = workspace.spawn("land", "--push", "--json")
        waiting.until((private_home / "runs").read_text)
        return lander

    first = until_it_runs(ours)
    second = join(other, theirs, "--push")
    (private_home / "hold").unlink()
    assert statuses([answer_of(first), answer_of(second)]) == [0, 0]
    assert len(runs(private_home)) == 2
    assert project.remote.git("for-each-ref", "refs/decapod-turn") == ""

    killed = until_it_runs(later)
    killed.kill()
    killed.communicate(timeout=landers.PATIENCE)
    (private_home / "hold").unlink()
    assert project.remote.git("for-each-ref", "refs/decapod-turn")
    other.git("config", "decapod.turnLease", "1s")
    last.ok("land", "--push")
    later.ok("land", "--push")


def test_a_clone_whose_landings_often_fail_tries_smaller_batches(project):
    left, right, *works = verified(project, ["left", "right", "a", "b", "c"])
    left.ok("land")
    right.refused("verification_required", "land")
    outcomes = project / ".git/decapod/cache/landings"
    assert outcomes.read_text() == ".x"
    outcomes.write_text("x." * 30)
    first, second, third = (answer["commit"] for answer in land_at_once(project, works))
    assert first == second != third
