"""The worker loop, with scripted workers."""

import signal

import pytest

from support import landers, waiting

COMMIT = "git add -A && git commit -qm Work --no-verify"


def worker(place, script):
    place.git("config", "decapod.worker", script)


def test_a_failure_goes_back_to_the_worker_and_then_to_a_person(local, tmp_path):
    local.bad("work")
    task, other = local.add("Mend $(touch x)", "--description", "The details"), local.add()
    worker(
        local,
        f"cat > {tmp_path}/$DECAPOD_TASK_ID-$DECAPOD_TRY; "
        f"echo broken $DECAPOD_TRY > src/app.txt; {COMMIT}",
    )
    (worked,) = local.ok("work", "--max-tasks", "1", "--tries", "2")["tasks"]
    first, second = ((tmp_path / f"{task}-{number}").read_text() for number in (1, 2))
    assert (
        "Mend $(touch x)" in first and "The details" in first and "src/app.txt:1:broken 1" in second
    )
    assert worked["state"] == "claimed" and "failed 2 times" in worked["escalation"]
    assert local.task(other)["state"] == "draft"


@pytest.mark.parametrize(
    ("script", "outcome", "tries"),
    [
        (f"touch a; {COMMIT}; exit 1", "escalated", 3),
        ("true", "escalated", 3),
        ('git decapod todo escalate "$DECAPOD_TASK_ID" --reason Stuck', "escalated", 1),
        ('git decapod todo release "$DECAPOD_TASK_ID"', "released", 1),
    ],
)
def test_nothing_is_finished_without_proof(local, script, outcome, tries):
    local.add()
    worker(local, script)
    result = local.ok("work")
    assert [(run["outcome"], run["tries"]) for run in result["runs"]] == [(outcome, tries)]
    assert result["tasks"][0]["state"] != "verified"


def test_jobs_run_side_by_side_and_land_in_order_of_dependency(project, tmp_path):
    first, second = project.add(), project.add()
    last = project.add(
        "Last", "--depends-on", f"{first},{second}", "--gate", f"test -e {first} -a -e {second}"
    )
    (met := tmp_path / "met").mkdir()
    meet = (
        f'touch {met}/$DECAPOD_TASK_ID; until [ "$(ls {met} | wc -l)" -ge 2 ]; do sleep 0.1; done'
    )
    worker(project, f"{meet}; touch $DECAPOD_TASK_ID; {COMMIT}")
    tasks = project.ok("work", "--jobs", "2", "--push")["tasks"]
    assert [task["landed"] for task in tasks] == [True] * 3
    assert {first, second, last} <= set(
        project.remote.git("ls-tree", "--name-only", "main").split()
    )


@pytest.fixture
def three_jobs(copy_of):
    project = copy_of("queue", landers.build)
    for _ in range(3):
        project.add()
    worker(project, f"touch src/$DECAPOD_TASK_ID; {COMMIT}")
    return project


def test_jobs_that_wait_to_land_share_one_run(three_jobs, private_home):
    with landers.turn_taken(three_jobs):
        running = three_jobs.spawn("work", "--jobs", "3", "--land", "--json")
        waiting.until(lambda: landers.queued(three_jobs) == 3)
        landers.runs(private_home)
    assert [run["outcome"] for run in landers.answer_of(running)["runs"]] == ["landed"] * 3
    assert landers.runs(private_home) == [three_jobs.rev("main^{tree}")]


@pytest.mark.parametrize("moment", ["while all wait", "while their batch is proven"])
def test_jobs_in_the_queue_can_be_stopped_and_stay_verified(three_jobs, private_home, moment):
    before = three_jobs.rev("main")
    with landers.turn_taken(three_jobs):
        running = three_jobs.spawn("work", "--jobs", "3", "--land", "--json")
        waiting.until(lambda: landers.queued(three_jobs) == 3)
        landers.runs(private_home)
        (private_home / "hold").touch()
        if moment == "while all wait":
            running.terminate()
            running.wait(30)
    if running.poll() is None:
        waiting.until(lambda: (private_home / "runs").read_text())
        running.terminate()
    assert landers.answer_of(running).status == 130
    status = three_jobs.ok("status")
    assert (status["queue"], status["counts"]["verified"]) == ([], 3)
    assert three_jobs.rev("main") == before


def test_escalations_end_the_summary_and_fail_the_run_only_if_asked(local):
    stuck, fine = local.add("Stuck"), local.add("Fine")
    worker(local, f"grep -q Fine && touch $DECAPOD_TASK_ID && {COMMIT}")
    shown = local.text("work", "--tries", "1", "--land")
    assert shown.status == 0
    assert (
        f"2 tasks: 1 landed, 1 escalated.\nWarning: escalated, and waiting for a person: {stuck}."
        "\nNext: git decapod review"
    ) in shown.stdout

    stuck, fine = local.add("Stuck"), local.add("Fine")
    failed = local.refused("verification_required", "work", "--tries=1", "--fail-on-escalation")
    assert failed["escalated"] == failed.evidence["escalated"] == [stuck]
    assert local.task(fine)["state"] == "verified"
    local.add("Fine")
    assert local.ok("work", "--fail-on-escalation")["escalated"] == []


def test_a_conflict_on_landing_goes_back_to_the_worker(local):
    rival = local.verified({"src/app.txt": "theirs\n"})
    local.add()
    worker(local, f"git decapod land {rival.id}; echo mine > src/app.txt; {COMMIT}")
    (run,) = local.ok("work", "--land")["runs"]
    assert (run["outcome"], run["tries"]) == ("landed", 2) and "merge_conflict" in run["failures"][
        0
    ]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process_and_no_claim(local, tmp_path, number):
    hang = f"sleep 300 & echo $! >> {tmp_path}/pids; wait"
    tasks = [local.add("In the worker"), local.add("In a gate", "--gate", hang)]
    worker(
        local, f"if [ $DECAPOD_TASK_ID = {tasks[0]} ]; then setsid {hang}; fi; touch a; {COMMIT}"
    )
    with local.spawn("work", "--jobs", "2") as running:
        waiting.until(
            lambda: (
                (tmp_path / "pids").exists() and len((tmp_path / "pids").read_text().split()) == 2
            )
        )
        running.send_signal(number)
        assert running.wait(30) == 130
    waiting.until(
        lambda: not any(map(waiting.is_running, (tmp_path / "pids").read_text().split())), 5
    )
    assert [local.task(task)["holder"] for task in tasks] == [None, None]


def test_a_worker_that_cannot_start_costs_no_task(local):
    task = local.add()
    worker(local, "no-such-worker")
    assert local.call("work").code == "worker_failed"
    assert local.ok("todo", "ready")["tasks"][0]["id"] == task


def test_a_change_that_breaks_the_setup_goes_back_to_the_worker(plain, tmp_path):
    setup = "if grep -q 999 requirements.txt; then echo no such version; exit 1; fi"
    plain.commit({"requirements.txt": "six\n"})
    plain.adopt(f'[workspace]\nsetup = "{setup}"\n[[gate]]\nname = "t"\nrun = "true"\n')
    by_hand = plain.by("ann").work({"requirements.txt": "six==999\n"}).call("done")
    steps = [step["op"] for step in by_hand.envelope["allowed_next_ops"]]
    assert (by_hand.code, steps) == ("setup_failed", ["done", "todo.escalate"])

    plain.add()
    worker(
        plain,
        f"cat > {tmp_path}/brief; echo six==$((998 + DECAPOD_TRY)) > requirements.txt; {COMMIT}",
    )
    (run,) = plain.ok("work")["runs"]
    assert (run["outcome"], run["tries"]) == ("verified", 2)
    assert "no such version" in (tmp_path / "brief").read_text()
