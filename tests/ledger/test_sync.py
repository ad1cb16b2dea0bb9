"""Sharing through the git remote."""

import json
import subprocess
import time

import pytest
from blake3 import blake3

from support.forging import events_of, rewrite_stream
from support.place import POLICY


def titles(place):
    return {task["title"] for task in place.ok("todo", "list", "--all")["tasks"]}


def go_offline(place):
    url = place.git("remote", "get-url", "origin")
    place.git("remote", "set-url", "origin", place.path.with_name("unreachable"))
    return lambda: place.git("remote", "set-url", "origin", url)


def test_nothing_is_shared_until_someone_syncs_and_then_a_fresh_clone_joins(any_kind):
    project = any_kind
    workspace = project.verified({"a": "a"}, title="Shared")
    workspace.ok("land", "--push")
    assert project.remote.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    project.ok("sync")
    assert project.remote.git("for-each-ref", "--format=%(refname)").split() == [
        *("refs/decapod/proofs", "refs/decapod/todo", "refs/heads/main", "refs/notes/decapod")
    ]
    clone = project.clone("clone")
    assert clone.task(workspace.id) == project.task(workspace.id)
    assert workspace.id in clone.git("notes", "--ref=decapod", "show", "HEAD")
    clone.add("From the clone")
    project.add("From the first")
    for place in (clone, project, clone):
        place.ok("sync")
    assert titles(clone) == titles(project) == {"Shared", "From the clone", "From the first"}
    assert clone.rev("refs/decapod/todo") == project.rev("refs/decapod/todo")
    clone.ok("fsck")


def test_a_merge_of_many_events_goes_into_one_pack(any_kind):
    any_kind.add()
    any_kind.ok("sync")
    clone = any_kind.clone("clone")
    any_kind.add()
    any_kind.ok("sync")
    requests = '{"op": "todo.add", "params": {"title": "T"}}\n' * 60
    clone.text("rpc", "--stdin", stdin=requests.encode())
    clone.ok("sync")
    any_kind.ok("sync")
    assert any_kind.ok("fsck")["events"]["todo"] == 62
    clone.git("fsck", "--strict")


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--filter=tree:0"])
def test_shallow_and_partial_clones_do_the_whole_job(shared, option):
    shared.remote.git("config", "uploadpack.allowFilter", "true")
    shared.verified({"first": "x"}).ok("land", "--push")
    task = shared.add()
    shared.ok("sync")
    clone = shared.clone("clone", option)
    workspace = clone.start(task)
    workspace.commit({"a": "a"})
    workspace.ok("done")
    shared.verified({"b": "b"}).ok("land", "--push")
    workspace.ok("land", "--push")
    clone.ok("fsck")
    shared.ok("sync")
    assert shared.task(task)["landed"]


def test_of_racing_clones_exactly_one_gets_the_task(shared):
    task = shared.add()
    shared.ok("sync")
    clones = [shared.clone(f"clone{n}") for n in range(4)]
    racing = [clone.spawn("todo", "claim", task, "--json") for clone in clones]
    answers = [json.loads(one.communicate()[0]) for one in racing]
    assert sorted(one.returncode for one in racing) == [0, 1, 1, 1]
    (winner,) = [answer["result"] for answer in answers if answer["success"]]
    shared.ok("sync")
    assert not winner["provisional"] and shared.task(task)["holder"] == winner["task"]["holder"]


def test_those_who_asked_for_the_next_task_go_on_to_another(shared):
    tasks = {shared.add() for _ in range(4)}
    shared.ok("sync")
    clones = [shared.clone(f"clone{n}") for n in range(4)]
    racing = [clone.spawn("todo", "claim", "--next", "--json") for clone in clones]
    assert {json.loads(one.communicate()[0])["result"]["task"]["id"] for one in racing} == tasks


def test_an_offline_claim_is_provisional_and_its_loser_is_told(shared):
    task = shared.add()
    shared.ok("sync")
    ann = shared.clone("clone").by("ann")
    go_online = go_offline(ann)
    workspace = ann.start(task)
    workspace.commit({"a": "a"})
    assert ann.ok("status")["provisional"] == [task]
    assert "provisional" in ann.text("todo", "claim", task).stdout
    workspace.ok("done")
    shared.by("bob").ok("todo", "claim", task)
    go_online()
    lost = ann.ok("sync")["conflicts"]
    assert [conflict["type"] for conflict in lost] == ["claimed", "done", "verified"]
    assert ann.task(task).items() >= {"holder": "bob", "state": "executing"}.items()
    assert f"Lost: Claim {task} for ann" in ann.text("status").stdout
    assert ann.ok("sync")["conflicts"] == []
    workspace.refused("claim_required", "done")


def test_offline_edits_to_different_fields_survive_and_the_later_arrival_wins_the_same(shared):
    task = shared.add("Old")
    shared.ok("sync")
    clone = shared.clone("clone")
    clone.ok("todo", "edit", task, "--title", "Written first", "--tags", "b")
    shared.ok("todo", "edit", task, "--title", "Arrives first", "--priority", "high", "--tags", "a")
    shared.ok("sync")
    (conflict,) = clone.ok("sync")["conflicts"]
    assert conflict["replaced"] == {"title": "Arrives first"}
    assert shared.ok("sync")["conflicts"] == [conflict]
    assert (
        shared.task(task).items()
        >= {"title": "Written first", "priority": "high", "tags": ["a", "b"]}.items()
    )


@pytest.mark.parametrize("edge", ["--depends-on", "--parent"])
def test_two_halves_of_a_cycle_do_not_both_survive(shared, edge):
    first, second = shared.add(), shared.add()
    shared.ok("sync")
    clone = shared.clone("clone")
    shared.ok("todo", "edit", first, edge, second)
    clone.ok("todo", "edit", second, edge, first)
    shared.ok("sync")
    assert "cycle" in clone.ok("sync")["conflicts"][0]["reason"]
    assert clone.ok("todo", "ready")["total"] == 1


def test_a_bundle_stands_in_for_a_remote(project, tmp_path):
    bundle, sandbox = tmp_path / "ledger.bundle", project.clone("sandbox")
    task = project.add()
    project.ok("sync", "--remote", bundle)
    sandbox.ok("sync", "--remote", bundle)
    workspace = sandbox.start(task)
    workspace.commit({"a": "a"})
    workspace.ok("done")
    sandbox.ok("sync", "--remote", bundle)
    project.ok("sync", "--remote", bundle)
    assert project.task(task)["state"] == "verified"
    project.ok("fsck")
    assert "decapod" not in project.remote.git("for-each-ref")
    (tmp_path / "notes.bundle").write_text("Not a bundle")
    assert project.bad("sync", "--remote", tmp_path / "notes.bundle").code == "bad_bundle"
    assert (tmp_path / "notes.bundle").read_text() == "Not a bundle"


def test_pre_push_sends_the_proofs_ahead_of_the_branch(shared):
    shared.remote.ok("init", "--server")
    shared.git("switch", "--quiet", "--create", "feature")
    shared.commit({"a": "a"})
    shared.ok("proof", "run")
    shared.git("push", "origin", "feature:main")
    shared.commit({"b": "b"})
    shared.ok("proof", "run")
    shared.git("push", "origin", "feature:main", "refs/decapod/proofs")
    assert shared.remote.rev("refs/decapod/proofs") == shared.rev("refs/decapod/proofs")


def test_a_remote_that_refuses_our_refs_warns_and_never_blocks_the_code(shared):
    shared.remote.write(
        {
            "hooks/update": (
                '#!/bin/sh\ncase $1 in refs/heads/*) ;; *) echo "branches only"; exit 1;; esac\n'
            )
        }
    )
    (shared.remote / "hooks/update").chmod(0o755)
    workspace = shared.verified({"a": "a"})
    pushed = workspace.try_git("push", "origin", "HEAD")
    assert pushed.status == 0 and "Warning" in pushed.stderr and "branches only" in pushed.stderr
    assert workspace.ok("land", "--push")["pushed"]
    assert shared.call("sync").status == 3


def test_pushes_of_our_refs_do_not_run_the_users_pre_push_hook(plain, tmp_path):
    plain.write({".git/hooks/pre-push": f"#!/bin/sh\ntouch {tmp_path}/ran\n"})
    (plain / ".git/hooks/pre-push").chmod(0o755)
    plain.adopt().publish().add()
    plain.ok("sync")
    plain.start()
    assert not (tmp_path / "ran").exists()


def test_a_silent_remote_is_given_up_on_without_a_terminal(shared):
    shared.git("config", "remote.origin.uploadpack", "sleep 60 #")
    shared.git("config", "decapod.timeout", "1s")
    began = time.monotonic()
    assert shared.call("sync").code == "remote_silent"
    assert shared.ok("todo", "claim", shared.add())["provisional"]
    assert time.monotonic() - began < 30


def test_a_remote_that_wants_a_password_fails_without_prompting(shared):
    serve = """if True:
        import http.server
        class Locked(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(401)
                self.send_header("WWW-Authenticate", "Basic")
                self.end_headers()
        server = http.server.HTTPServer(("127.0.0.1", 0), Locked)
        print(server.server_port, flush=True)
        server.serve_forever()"""
    with subprocess.Popen(
        ["python", "-c", serve], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        try:
            shared.git(
                "remote",
                "set-url",
                "origin",
                f"http://127.0.0.1:{int(server.stdout.readline())}/r.git",
            )
            assert "prompts disabled" in shared.call("sync", no_proxy="127.0.0.1").message
        finally:
            server.kill()


def test_fetch_prune_loses_nothing(shared):
    shared.add("Unsent")
    shared.git("fetch", "--prune", "--prune-tags")
    shared.git("remote", "prune", "origin")
    assert titles(shared) == {"Unsent"}


@pytest.mark.parametrize(
    "damage", [["-d", "refs/decapod/todo"], ["refs/decapod/todo", "refs/decapod/todo~2"]]
)
def test_a_home_ref_that_was_deleted_or_rewound_is_repaired(shared, damage):
    shared.add("First")
    shared.by("ann").ok("todo", "claim", shared.add("Second"))
    shared.remote.git("update-ref", *damage)
    newcomer = shared.clone("newcomer")
    newcomer.add("Third")
    for place in (newcomer, shared, newcomer):
        place.ok("sync")
    assert titles(newcomer) == {"First", "Second", "Third"}
    assert [event["type"] for event in events_of(shared.remote, "todo")].count("claimed") == 1


def _tampered(task):
    return {f"tasks/{task['id'][2:4]}/{task['id']}.json": json.dumps(task | {"state": "verified"})}


@pytest.mark.parametrize(
    "forgery",
    [
        _tampered,
        lambda task: {"events.jsonl": "not json\n"},
        lambda task: {"events.jsonl": '{"id": "00", "type": "added", "title": "Wrong hash"}\n'},
        lambda task: {"tasks/zz/huge.json": "x" * (9 << 20)},
        lambda task: {"tasks/zz/extra.json": "{}"},
    ],
    ids=["state", "malformed", "hash", "oversized", "stray"],
)
@pytest.mark.parametrize("amend", [True, False])
def test_a_bad_stream_is_refused_by_commit_id_and_local_state_stays_usable(shared, forgery, amend):
    task = shared.add("Good")
    shared.ok("sync")
    clone = shared.clone("clone")
    shared.ok("todo", "comment", task, "Later")
    shared.ok("sync")
    forged = rewrite_stream(shared.remote, "todo", forgery(shared.task(task)), amend=amend)
    refused = clone.call("sync")
    assert (refused.status, refused.code) == (3, "damaged_stream") and forged in refused.message
    assert clone.task(task)["state"] == "draft"
    assert clone.ok("todo", "claim", task)["provisional"]
    clone.ok("fsck")


def test_publish_pushes_a_verified_branch_with_a_pull_request_text(plain):
    plain.adopt('land = "pr"\n' + POLICY).publish().ok("sync")
    workspace = plain.work({"a": "a"}, "--description", "```\n@everyone <b>", title="Add a")
    assert workspace.ok("done").ops == ["workspace.publish"]
    request = workspace.ok("workspace", "publish")["pull_request"]
    assert plain.remote.rev(workspace.branch) == workspace.rev()
    assert (request["title"], request["base"]) == ("Add a", "main")
    assert workspace.id in request["body"] and "passed   tests" in request["body"]
    assert "````text\nAdd a\n\n```\n@everyone <b>\n````" in request["body"]
    workspace.git("commit", "--amend", "--no-verify", "-m", "Reworded")
    assert (
        workspace.ok("workspace", "publish")["commit"]
        == workspace.rev()
        == plain.remote.rev(workspace.branch)
    )


def test_another_clone_lands_published_work_without_running_the_tasks_commands(shared, tmp_path):
    workspace = shared.verified({"a": "a"}, "--gate", f"echo ran >> {tmp_path}/ran")
    workspace.ok("workspace", "publish")
    clone = shared.clone("clone")
    clone.verified({"b": "b"}).ok("land", "--push")
    assert "only its holder" in clone.ok("land", workspace.id, "--push").notes
    assert (tmp_path / "ran").read_text() == "ran\n"


def test_a_handoff_to_another_clone_continues_from_the_pushed_branch(shared):
    workspace = shared.by("ann").work({"a": "a"})
    workspace.ok("proof", "run")
    workspace.git("push", "origin", "HEAD")
    bob = shared.clone("clone").by("bob")
    bob.git("update-ref", "-d", f"refs/remotes/origin/{workspace.branch}")
    workspace.ok("todo", "handoff", workspace.id, "--to", "bob", "--summary", "Yours")
    assert bob.start().rev() == workspace.rev()


def test_sharing_follows_a_renamed_remote(shared):
    task = shared.add()
    shared.ok("sync")
    clone = shared.clone("clone")
    shared.git("remote", "rename", "origin", "upstream")
    shared.by("ann").ok("todo", "claim", task)
    clone.by("bob").refused("claim_conflict", "todo", "claim", task)


def test_a_claim_where_only_bundles_are_exchanged_is_provisional(local, tmp_path):
    task = local.add()
    local.ok("sync", "--remote", tmp_path / "ledger.bundle")
    assert local.ok("todo", "claim", task)["provisional"]


def test_doctor_joins_the_ledger_in_a_fresh_clone(shared):
    shared.add("Shared")
    shared.ok("sync")
    clone = shared.clone("clone", init=False)
    assert "git decapod init" in clone.ok("status").notes
    clone.ok("doctor")
    assert titles(clone) == {"Shared"}


def test_a_stale_lock_on_the_remote_is_not_taken_for_an_endless_race(shared):
    task = shared.add()
    shared.ok("sync")
    (shared.remote / "refs/decapod/todo.lock").touch()
    began = time.monotonic()
    claimed = shared.ok("todo", "claim", task)
    assert claimed["provisional"] and "todo.lock" in claimed.notes and time.monotonic() - began < 60


def test_a_stale_lock_on_the_trunks_tracking_ref_is_named(shared):
    shared.clone("clone").verified({"a": "a"}).ok("land", "--push")
    (shared / ".git/refs/remotes/origin/main.lock").touch()
    assert "refs/remotes/origin/main.lock" in shared.call("sync").message


def test_an_event_of_a_newer_release_asks_for_an_upgrade(shared):
    shared.add()
    shared.ok("sync")
    body = '"type":"estimated"}'
    event_id = blake3(f"{{{body}".encode()).hexdigest()
    rewrite_stream(shared.remote, "todo", {"events.jsonl": f'{{"id":"{event_id}",{body}\n'})
    refused = shared.call("sync")
    assert (
        refused.code == "newer_format"
        and "Upgrade" in refused.message
        and "update-ref" not in refused.message
    )


def test_a_remote_with_a_relative_url_works_from_a_workspace(project):
    project.git("remote", "set-url", "origin", f"../{project.remote.path.name}")
    project.ok("sync")
    workspace = project.work({"a": "a"})
    assert workspace.ok("done").notes == workspace.ok("land").notes == ""
    workspace.git("push")
    assert project.remote.rev("main") == workspace.rev()
