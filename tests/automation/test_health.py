"""Health claims, and the repair that follows a contradiction."""

import pytest

from support import Project
from support.place import CHECK, POLICY

SLOW = POLICY + (
    '\n[[gate]]\nname = "slow"\nrun = "sh audit/run.sh"\nrequired = false\ninputs = ["audit/**"]\n'
)


@pytest.fixture
def watched(copy_of):
    def build(path):
        project = Project.create(path, {"src/app.txt": "fine\n", "audit/run.sh": "true"}).adopt(
            SLOW
        )
        project.ok(
            "health", "claim", "--id", "audit", "--subject", "The audit passes", "--gate", "slow"
        )
        return project

    return copy_of("watched", build)


def state(place, claim="audit"):
    return place.ok("health", "get", claim)["claim"]["state"]


def repairs(place):
    return place.ok("todo", "list", "--all", "--tags", "health-remediation")["tasks"]


def test_the_state_follows_the_runs_and_the_inputs(watched):
    watched.work({"audit/run.sh": "false"}).ok(
        "done"
    )  # the gate is in no plan, and a branch is not the trunk
    assert state(watched) == "ASSERTED"
    assert watched.ok("health", "check")["claim"]["state"] == "VERIFIED"
    watched.commit({"src/other.txt": "x"})
    assert state(watched) == "VERIFIED"
    watched.commit({"audit/run.sh": "exit 1"})
    assert state(watched) == "STALE"
    assert (
        watched.refused("verification_required", "health", "check", "audit")["claim"]["state"]
        == "CONTRADICTED"
    )
    for number in range(20):
        watched.commit({"audit/run.sh": f"true {number}"})
    assert (
        state(watched) == "CONTRADICTED" and watched.ok("status")["unhealthy"][0]["id"] == "audit"
    )
    watched.ok("health", "check")
    assert watched.ok("health", "summary")["counts"]["VERIFIED"] == 1


def test_a_check_runs_afresh_and_one_failure_hides_no_other(watched, tmp_path):
    watched.ok("health", "claim", "green", "--subject", "Tests pass", "--gate", "Tests")
    watched.commit({"audit/run.sh": f"test ! -e {tmp_path}/advisory"})
    watched.ok("health", "check")
    (tmp_path / "advisory").touch()
    assert watched.call("govern", "health", "check").outcomes == {
        "slow": "failed",
        "tests": "passed",
    }
    assert (state(watched), state(watched, "green")) == ("CONTRADICTED", "VERIFIED")


def test_a_claim_needs_a_gate_of_the_policy_and_takes_no_state(watched):
    assert "slow" in watched.bad("health", "claim", "x", "--subject", "S", "--gate", "true").message
    watched.bad("health", "claim", "../x", "--subject", "S", "--gate", "slow")
    watched.bad("health", "claim", "x", "--subject", "S", "--gate", "slow", "--state", "VERIFIED")


def test_one_task_for_each_spell_of_failure(watched):
    watched.ok("reflex", "add-health-trigger", "--watch-states", "contradicted")
    for script, expected in (("false", 1), ("false # still", 1), ("true", 1), ("false # anew", 2)):
        watched.commit({"audit/run.sh": script})
        watched.call("health", "check")
        watched.ok("reflex", "run")
        watched.ok("todo", "heartbeat")
        assert len(repairs(watched)) == expected
    assert {task["kind"] for task in repairs(watched)} == {"fix"}
    watched.ok("todo", "close", repairs(watched)[1]["id"], "--reason", "Not now")
    assert watched.ok("reflex", "run")["results"] == []


def test_two_clones_queue_one_repair_and_a_worker_mends_the_trunk(watched):
    watched.publish().ok("reflex", "add-health-trigger", "--agent", "medic")
    watched.commit({"audit/run.sh": "false"})
    watched.git("push", "--no-verify")
    watched.ok("sync")
    clones, url = [watched, watched.clone("other")], watched.remote.path
    for clone in clones:
        clone.git("remote", "set-url", "origin", "/nowhere")
        evidence = clone.call("health", "check")["claim"]["evidence"]["attestation"]
        assert clone.ok("reflex", "run")["results"][0]["task_ids"]
        clone.git("remote", "set-url", "origin", url)
    for clone in clones * 2:
        clone.ok("sync")
    (task,) = repairs(watched)
    assert (task["holder"], task["gates"][0]["name"]) == ("medic", "slow") and evidence in str(
        task["comments"]
    )

    watched.git(
        "config",
        "decapod.worker",
        'echo "test $DECAPOD_TRY = 2" > audit/run.sh; git commit -qam Mend',
    )
    (run,) = watched.ok("work", "--agent", "medic", "--push")["runs"]
    assert (run["outcome"], run["tries"]) == ("landed", 2)
    clones[1].ok("sync")
    assert state(clones[1]) == "VERIFIED" and len(repairs(clones[1])) == 1
    clones[1].ok("fsck")


def test_a_required_gate_runs_once_for_its_repair(local):
    local.ok("health", "claim", "green", "--subject", "Tests pass", "--gate", "tests")
    local.commit({"src/app.txt": "broken"})
    local.call("health", "check")
    local.ok("reflex", "add-health-trigger")
    assert (
        "Queued" in local.ok("agent", "init").notes
        and repairs(local)[0]["gates"][0]["run"] == CHECK
    )
    workspace = local.start()
    workspace.commit({"src/app.txt": "mended"})
    assert [gate["name"] for gate in workspace.ok("done")["gates"]] == ["tests"]
    local.ok("fsck")


def test_the_loop_closes_a_repair_whose_claim_was_only_stale(watched):
    watched.ok("health", "check")
    watched.commit({"audit/run.sh": "true # harmless"})
    watched.ok("reflex", "add-health-trigger")
    watched.ok("reflex", "run")
    watched.git("config", "decapod.worker", "false")
    assert watched.ok("work")["runs"][0]["outcome"] == "closed" and state(watched) == "VERIFIED"
