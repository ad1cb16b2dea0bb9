"""A remote that takes only branches: what shows it, and how the events get out."""

import pytest

ONLY_BRANCHES = '#!/bin/sh\n! grep -qv " refs/heads/" || { echo "branches only"; exit 1; }\n'


def by_a_hook(project):
    project.remote.write({"hooks/pre-receive": ONLY_BRANCHES})
    (project.remote / "hooks/pre-receive").chmod(0o755)


def by_hiding(project):
    project.remote.git("config", "transfer.hideRefs", "refs/decapod")


def sandbox_of(project, name):
    """A clone whose own pushes alone are held to branches."""
    clone = project.clone(name)
    hidden = "git -c receive.hideRefs=refs/decapod -c receive.hideRefs=refs/notes receive-pack"
    clone.git("config", "remote.origin.receivepack", hidden)
    return clone


def events(place):
    streams = place.git("for-each-ref", "--format=%(refname)", "refs/decapod").split()
    commits = place.git("rev-list", *streams).split()
    return len(place.git("show", *(f"{commit}:events.jsonl" for commit in commits)).splitlines())


def test_unsent_counts_events_and_an_unreachable_remote_is_not_called_refusing(local):
    local.add()
    assert local.ok("status")["unsent"] == 0
    assert local.publish().ok("status")["unsent"] == 1
    local.ok("sync")
    assert local.ok("status")["unsent"] == 0
    local.remote.path.rename(local.remote.path.with_name("away"))
    local.ok("todo", "claim", local.add())
    assert local.ok("status")["unsent"] == 2
    local.node("lesson")
    status = local.ok("status")
    assert (status["unsent"], status["home_refuses"]) == (3, False)
    assert "Not sent to origin: 3 events." in local.ok("agent", "init")["briefing"]
    assert "out of reach" in local.text("doctor").stdout


@pytest.mark.parametrize("refuse", [by_a_hook, by_hiding])
def test_work_goes_on_and_the_offered_bundle_gets_it_out(project, refuse):
    refuse(project)
    refused = project.call("sync")
    assert (refused.code, refused.ops) == ("push_refused", ["sync", "sync"])
    workspace = project.verified({"a": "a"})
    workspace.ok("workspace", "publish")
    assert workspace.ok("land", "--push")["pushed"]
    status = project.ok("status")
    assert (status["unsent"], status["home_refuses"]) == (events(project), True)
    assert "It refuses our refs" in project.text("status").stdout

    command = project.text("doctor").stdout.partition("` or `")[2].partition("`")[0]
    assert project.sh(command).status == 0
    elsewhere = project.clone("elsewhere")
    assert elsewhere.sh(command).status == 0
    assert elsewhere.task(workspace.id)["landed"]

    (project.remote / "hooks/pre-receive").unlink(missing_ok=True)
    project.remote.try_git("config", "--unset", "transfer.hideRefs")
    project.ok("sync")
    status = project.ok("status")
    assert (status["unsent"], status["home_refuses"]) == (0, False)


def test_a_push_that_is_hung_up_on_counts_as_refused_if_fetches_work(shared):
    shared.git("config", "remote.origin.receivepack", "false")
    shared.ok("todo", "claim", shared.add())
    assert shared.ok("status")["home_refuses"]


def test_a_branch_carries_a_sandboxs_events_home(shared, released):
    task = shared.add()
    shared.ok("sync")
    sandbox = sandbox_of(shared, "sandbox")
    workspace = sandbox.start(task)
    assert "sync --branch=decapod-ledger" in sandbox.text("status").output
    sandbox.ok("sync", "--branch", "decapod-ledger")
    workspace.commit({"a": "a"})
    workspace.ok("done")  # from now on they go as they happen
    assert sandbox.ok("status")["unsent"] == 0

    newcomer = shared.clone("newcomer", init=False)
    assert "sync --branch=decapod-ledger" in newcomer.text("init").output
    shared.git("fetch", "--quiet")
    assert "sync --branch decapod-ledger" in shared.text("doctor").stdout
    shared.ok("sync", "--branch", "decapod-ledger")
    assert shared.task(task)["state"] == "verified"
    shared.ok("fsck")
    old = released(shared.clone("old", init=False))
    old.ok("sync")
    assert old.ok("todo", "show", task)["task"]["state"] == "verified"

    shared.remote.git("branch", "--delete", "--force", "decapod-ledger")
    sandbox.ok("sync")
    assert sandbox.ok("status")["unsent"] == 0
    assert shared.remote.git("branch", "--list", "decapod-ledger") == ""


def test_clones_that_have_only_the_branch_agree_on_who_claimed_first(project):
    by_a_hook(project)
    task = project.add()
    project.ok("sync", "--branch", "bot/ledger")
    clone = project.clone("clone")
    clone.ok("sync", "--branch", "bot/ledger")
    project.by("ann").ok("todo", "claim", task)
    clone.by("bob").refused("claim_conflict", "todo", "claim", task)


def test_no_branch_of_code_is_used_to_carry_events(shared):
    by_a_hook(shared)
    shared.add()
    shared.remote.git("branch", "theirs", "main")
    for name in ("main", "theirs", "a..b", "*"):
        assert shared.bad("sync", "--branch", name).code == "bad_params"
    assert shared.remote.rev("theirs") == shared.remote.rev("main") == shared.rev()


def test_a_refused_renewal_does_not_keep_the_result_from_home(plain, tmp_path):
    closed = tmp_path / "closed"
    gate = f"touch {closed}; sleep 3; rm {closed}; sleep 2"
    project = plain.adopt(f'lease = "2s"\n[[gate]]\nname = "tests"\nrun = "{gate}"\n').publish()
    refused = tmp_path / "refused"
    hook = f"#!/bin/sh\nif test -e {closed}; then touch {refused}; exit 1; fi\n"
    project.remote.write({"hooks/pre-receive": hook})
    (project.remote / "hooks/pre-receive").chmod(0o755)
    project.ok("sync")
    project.work({"a": "a"}).ok("done")
    assert refused.exists()
    assert project.remote.rev("refs/decapod/proofs") == project.rev("refs/decapod/proofs")
