"""Signed proofs, and the barrier on the remote."""

import pytest

from support.forging import append_event, forge_pass, last_run, rewrite_stream
from support.place import POLICY


@pytest.fixture
def keys(make_key):
    return {name: make_key(name) for name in ("ci", "second", "stranger")}


@pytest.fixture
def witnessed(plain, keys):
    """The policy wants one witness, and the remote enforces it."""
    plain.adopt(POLICY + "witnesses = 1\n" + keys["ci"][1] + keys["second"][1]).publish().ok("sync")
    plain.remote.ok("init", "--server")
    return plain


def test_land_waits_for_a_witness_and_then_goes_through(witnessed, keys):
    workspace = witnessed.verified({"a": "a"})
    trunk = witnessed.commit({"b": "b"})
    witnessed.ok("proof", "run", "--sign", keys["ci"][0])
    witnessed.git("push")

    assert workspace.refused("verification_required", "land").ops[0] == "workspace.publish"
    assert witnessed.rev("main") == trunk == workspace.rev("HEAD^") and (workspace / "b").exists()
    merge = workspace.ok("workspace", "publish")["commit"]

    ci = witnessed.clone("ci")
    ci.refused("verification_required", "proof", "check", merge)
    signed = ci.ok("proof", "run", merge, "--sign", keys["ci"][0])
    assert not signed["gates"][0]["cached"] and "can read the signing key" in signed.notes
    ci.ok("sync")
    assert witnessed.remote.ok("proof", "check", merge)["gates"][0]["witnesses"] == ["ci"]

    assert workspace.ok("land", "--push")["commit"] == merge == witnessed.remote.rev("main")
    assert witnessed.task(workspace.id)["landed"]


def test_witnesses_are_counted_by_distinct_signer(plain, keys):
    alias = keys["ci"][1].replace('name = "ci"', 'name = "alias"')
    plain.adopt(POLICY + "witnesses = 2\n" + keys["ci"][1] + alias + keys["second"][1])
    workspace = plain.work({"a": "a"})
    for _ in range(2):
        workspace.ok("proof", "run", "--sign", keys["ci"][0])
    workspace.refused("verification_required", "proof", "check", "HEAD")
    workspace.ok("proof", "run", "--sign", keys["second"][0])
    workspace.ok("proof", "check", "HEAD")


def _unsigned(workspace, keys):
    workspace.ok("proof", "run")


def _unknown_key(workspace, keys):
    assert "will not count" in workspace.ok("proof", "run", "--sign", keys["stranger"][0]).notes


def _key_that_the_branch_added(workspace, keys):
    policy = workspace / ".decapod/config.toml"
    workspace.commit({".decapod/config.toml": policy.read_text() + keys["stranger"][1]})
    assert workspace.approve("HEAD").status == 0
    workspace.ok("proof", "run", "--sign", keys["stranger"][0])


def _moved_signature(workspace, keys):
    workspace.ok("proof", "run", "main", "--sign", keys["ci"][0])
    forge_pass(workspace, last_run(workspace))


@pytest.mark.parametrize(
    "attempt", [_unsigned, _unknown_key, _key_that_the_branch_added, _moved_signature]
)
def test_what_counts_for_nothing(witnessed, keys, attempt):
    workspace = witnessed.work({"a": "a"})
    attempt(workspace, keys)
    workspace.ok("sync")
    assert (
        "needs 1 signature"
        in workspace.refused("verification_required", "proof", "check", "HEAD").message
    )
    assert (
        "needs 1 signature"
        in workspace.try_git("push", "--no-verify", "origin", "HEAD:main").stderr
    )


def test_an_envelope_copied_whole_to_another_tree_counts_for_nothing(witnessed, keys):
    workspace = witnessed.verified({"a": "a"})
    workspace.ok("proof", "run", "main", "--sign", keys["ci"][0])
    paths = workspace.git("ls-tree", "-r", "--name-only", "refs/decapod/proofs", "trees").split()
    envelope = workspace.git(
        "show", "refs/decapod/proofs:" + next(path for path in paths if "dsse" in path)
    )
    own = next(path for path in paths if workspace.rev("HEAD^{tree}") in path)
    rewrite_stream(workspace, "proofs", {own.replace(".json", ".dsse.json"): envelope})
    assert (
        "needs 1 signature"
        in workspace.refused("verification_required", "proof", "check", "HEAD").message
    )


def test_a_witness_that_later_saw_a_failure_no_longer_vouches(plain, keys, tmp_path):
    plain.adopt(
        f'[[gate]]\nname = "tests"\nrun = "test ! -e {tmp_path}/fail"\nwitnesses = 1\n'
        + keys["ci"][1]
    )
    workspace = plain.work({"a": "a"})
    workspace.ok("proof", "run", "--sign", keys["ci"][0])
    old_pass = last_run(workspace)
    (tmp_path / "fail").touch()
    workspace.refused("verification_required", "proof", "run", "--sign", keys["ci"][0])
    append_event(workspace, "proofs", old_pass)
    workspace.refused("verification_required", "proof", "check", "HEAD")


def test_the_server_refuses_what_no_verify_let_past_and_has_no_override(any_kind):
    project = any_kind
    project.remote.ok("init", "--server")
    workspace = project.work({"a": "a"})
    refused = workspace.try_git(
        "push", "--no-verify", "origin", "HEAD:main", DECAPOD_OVERRIDE="Please"
    )
    assert (
        refused.status and "remote: git decapod: Refused (verification_required)" in refused.stderr
    )
    workspace.git("push", "--no-verify", "origin", "HEAD")
    workspace.ok("done")
    workspace.git("push", "--no-verify", "origin", "HEAD:main", "refs/decapod/proofs")
    project.remote.git("config", "receive.denyDeleteCurrent", "ignore")
    for refspec in (":main", "+HEAD~:main"):
        assert workspace.try_git("push", "--no-verify", "origin", refspec).status
    assert project.remote.rev("main") == workspace.rev()


def test_the_server_refuses_deleting_rewinding_or_corrupting_our_refs(shared):
    shared.remote.ok("init", "--server")
    shared.add()
    shared.add()
    shared.ok("sync")
    tip = shared.remote.rev("refs/decapod/todo")
    assert shared.clone("plain", init=False).try_git("push", "--mirror").status
    forged = rewrite_stream(shared, "todo", {"tasks/zz/x.json": "{}"})
    for source in ("", f"+{tip}~", forged):
        assert (
            "store_boundary_violation"
            in shared.try_git("push", "origin", f"{source}:refs/decapod/todo").stderr
        )
    assert shared.remote.rev("refs/decapod/todo") == tip


def test_an_empty_server_takes_the_first_push_of_the_policy(local, tmp_path):
    local.git("init", "--quiet", "--bare", tmp_path / "server.git")
    type(local)(tmp_path / "server.git").ok("init", "--server")
    local.git("push", tmp_path / "server.git", "main")
    local.commit({"a": "a"})
    assert local.try_git("push", "--no-verify", tmp_path / "server.git", "main").status


def test_check_judges_from_refs_alone_in_a_fresh_clone(shared):
    good, bad = shared.verified({"a": "a"}), shared.work({"src/app.txt": "broken\n"})
    shared.git("push", "--no-verify", "origin", good.branch, bad.branch)
    fresh = shared.clone("fresh", init=False)
    assert (
        "sync"
        in fresh.refused("verification_required", "proof", "check", f"origin/{good.branch}").ops
    )
    fresh.git("fetch", "--quiet", "origin", "refs/decapod/*:refs/decapod/*")
    fresh.ok("proof", "check", f"origin/{good.branch}", "--base", "origin/main")
    fresh.refused("verification_required", "proof", "check", f"origin/{bad.branch}")


@pytest.mark.parametrize("exists", [False, True])
def test_a_servers_default_branch_is_no_back_door_to_main(plain, exists):
    plain.publish().remote.git("symbolic-ref", "HEAD", "refs/heads/master")
    if exists:
        plain.git("push", "origin", "main:master")
    plain.adopt('protected = ["main"]\n' + POLICY).git("push")
    plain.remote.ok("init", "--server")
    plain.commit({"src/app.txt": "broken\n"})
    assert plain.try_git("push", "--no-verify", "origin", "main:master").status
    assert plain.try_git("push", "--no-verify", "origin", "main").status


def test_a_base_that_no_protected_branch_has_does_not_supply_the_policy(witnessed, keys, tmp_path):
    workspace = witnessed.work(
        {".decapod/config.toml": f'[[gate]]\nname = "own"\nrun = "touch {tmp_path}/ran"\n'}
    )
    workspace.commit({"a": "a"})
    assert workspace.ok("proof", "run", "--base", "HEAD~", "--sign", keys["ci"][0]).outcomes == {
        "tests": "passed"
    }
    assert not (tmp_path / "ran").exists()


def test_a_second_unpushed_landing_accepts_what_the_witness_signed(plain, keys):
    plain.adopt(POLICY + 'pinned = ["tests/**"]\nwitnesses = 1\n' + keys["ci"][1]).publish()
    for name in "ab":
        workspace = plain.verified({f"tests/{name}": name})
        workspace.refused("verification_required", "land")
        workspace.ok("proof", "run", "--base", "origin/main", "--sign", keys["ci"][0])
        workspace.ok("land")
    plain.git("push")


def test_a_lost_witness_key_can_be_replaced(plain, keys, make_key):
    key, approver = make_key("lead", "approver")
    policy = POLICY + "witnesses = 1\n" + approver
    workspace = plain.adopt(policy + keys["ci"][1]).work(
        {".decapod/config.toml": policy + keys["second"][1]}
    )
    plain.ok("approve", workspace.id, "--reason", "The key is lost", "--sign", key)
    workspace.ok("done")
    workspace.ok("land")
    plain.verified({"a": "a"}).refused("verification_required", "land")
