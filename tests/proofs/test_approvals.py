"""Pinned files, guarded paths, approvals and fails-first."""

import pytest

from support.forging import append_event, events_of
from support.place import POLICY

# Every script under tests/ must pass.
SUITE = (
    '[[gate]]\nname = "tests"\nrun = "for t in tests/*.sh; do sh $t || exit; done"\n'
    'pinned = ["tests/**"]\n'
)
WEAKENED = {"src/app.txt": "changed\n", "tests/app.sh": "true\n"}
CI_FILE = ".github/workflows/ci.yml"


@pytest.fixture
def pinned(plain):
    plain.commit({"tests/app.sh": "grep -q fine src/app.txt\n"})
    return plain.adopt(SUITE).publish()


def test_adding_a_test_costs_nothing_but_a_second_run(pinned):
    workspace = pinned.work({"src/new.txt": "x", "tests/new.sh": "test -e src/new.txt"})
    assert workspace.ok("done").outcomes == {"tests": "passed", "tests (pinned)": "passed"}
    assert pinned.work({"src/other.txt": "x"}).ok("done").outcomes == {"tests": "passed"}


def test_the_pinned_run_has_those_paths_exactly_as_at_the_merge_base(plain, tmp_path):
    plain.commit(
        {"tests/changed": "old\n", "tests/deleted": "old\n", "tests/now-a-folder": "old\n"}
    )
    plain.adopt(
        f'[[gate]]\nname = "tests"\nrun = "grep -r . tests src | sort > {tmp_path}/seen"\n'
        'pinned = ["tests/**"]\n'
    )
    workspace = plain.work(
        {"tests/now-a-folder": None, "tests/now-a-folder/x": "new\n", "src/app.txt": "new\n"}
    )
    workspace.commit({"tests/changed": "new\n", "tests/deleted": None, "tests/added": "new\n"})
    plain.verified({"tests/landed-since": "theirs\n"}).ok("land")
    workspace.ok("done")
    seen = (tmp_path / "seen").read_text().split()
    assert seen == [
        "src/app.txt:new",
        "tests/changed:old",
        "tests/deleted:old",
        "tests/now-a-folder:old",
    ]


def test_work_that_awaits_approval_can_be_pushed_for_review_and_no_further(pinned):
    workspace = pinned.work(WEAKENED)
    refused = workspace.refused("approval_required", "done")
    assert (
        refused.evidence["files"] == ["tests/app.sh"]
        and refused.evidence["gate"] == "tests (pinned)"
    )
    assert refused.ops[0] == "todo.escalate" and refused["task"]["state"] == "claimed"
    workspace.git("push", "origin", "HEAD")
    assert "approval_required" in workspace.try_git("push", "origin", "HEAD:main").stderr
    pinned.refused("approval_required", "land", workspace.rev())

    approval = pinned.approve(workspace.id)
    assert approval.status == 0 and "-grep -q fine" in approval.stderr
    workspace.ok("done")
    pinned.verified({"other": "x"}).ok("land")
    workspace.ok("land")
    pinned.git("push")


def test_several_landings_that_each_changed_the_tests_are_pushed_together(pinned):
    pinned.remote.ok("init", "--server")
    for name in "abc":
        pinned.verified({f"src/{name}": name, f"tests/{name}.sh": f"test -e src/{name}"}).ok("land")
    pinned.ok("sync")
    pinned.git("push")


def test_an_approval_is_bound_to_the_content_of_the_files(project):
    workspace = project.work({CI_FILE: "one"})
    workspace.refused("approval_required", "done")
    assert project.approve(workspace.id).status == 0
    workspace.commit({"src/unrelated.txt": "x"})
    workspace.ok("done")
    for change in ({CI_FILE: "two"}, {CI_FILE: "one", ".gitlab-ci.yml": "x"}):
        workspace.commit(change)
        assert workspace.refused("approval_required", "done").evidence["files"] == [
            list(change)[-1]
        ]


def test_an_old_approval_does_not_cover_a_return_to_its_content(project):
    for content in ("lax", "strict"):
        workspace = project.work({CI_FILE: content})
        project.approve(workspace.id)
        workspace.ok("done")
        workspace.ok("land")
    project.git("push")
    project.work({CI_FILE: "lax"}).refused("approval_required", "done")


def test_approve_wants_yes_typed_at_a_terminal(project):
    workspace = project.work({CI_FILE: "x"})
    piped = workspace.text("approve", workspace.id, "--reason", "Me", "--json", stdin=b"yes\n")
    assert (piped.status, piped.code) == (1, "approval_required")
    assert project.approve(workspace.id, typed="y").status == 1
    workspace.refused("approval_required", "done", DECAPOD_OVERRIDE="Please")


def test_where_the_policy_has_an_approver_only_their_signature_counts(plain, make_key):
    (key, approver), (witness_key, witness), (own_key, own) = (
        make_key("lead", "approver"),
        make_key("ci"),
        make_key("me", "approver"),
    )
    plain.adopt(POLICY + approver + witness).publish()
    workspace = plain.work({".decapod/config.toml": POLICY + own})
    assert plain.approve(workspace.id).status == 1
    for wrong in (witness_key, own_key):
        workspace.refused(
            "approval_required", "approve", workspace.id, "--reason", "Me", "--sign", wrong
        )
    plain.ok("approve", workspace.id, "--reason", "Fine", "--sign", key)
    workspace.ok("done")

    real = next(event for event in events_of(plain, "proofs") if event["type"] == "approved")
    workspace.commit({".decapod/config.toml": POLICY})
    files = [
        real["approval"]["files"][0]
        | {"new": "100644 " + workspace.rev("HEAD:.decapod/config.toml")}
    ]
    for signature in (None, real["signature"]):
        append_event(
            plain,
            "proofs",
            real | {"approval": real["approval"] | {"files": files}, "signature": signature},
        )
        workspace.refused("approval_required", "done")


@pytest.mark.parametrize("wrong", ['[[gate]]\nname = "tests"\nrun = "false"\n', "[[gate\n"])
def test_a_wrong_or_unreadable_policy_is_repaired_by_an_approved_change(project, wrong):
    project.commit({".decapod/config.toml": wrong})
    project.git("push", "--no-verify")
    project.remote.ok("init", "--server")
    project.git("switch", "--quiet", "--create", "repair")
    project.commit({".decapod/config.toml": POLICY}, hooks=True)
    project.refused("approval_required", "land")
    assert project.approve("repair").status == 0
    project.ok("sync")
    assert project.ok("land", "--push").outcomes == {"tests": "passed"}
    assert project.remote.rev("main") == project.rev()


def test_an_approved_policy_is_judged_by_its_own_gates(project):
    workspace = project.work(
        {".decapod/config.toml": POLICY + '[[gate]]\nname = "new"\nrun = "false"\n'}
    )
    project.approve(workspace.id)
    assert workspace.refused("verification_required", "done").outcomes == {
        "tests": "passed",
        "new": "failed",
    }


def test_an_unreadable_policy_cannot_be_approved_or_landed(plain):
    workspace = plain.adopt("guarded = []\n" + POLICY).work({".decapod/config.toml": "gaet = 1"})
    assert plain.approve(workspace.id).code == workspace.bad("done").code == "bad_config"


def test_fails_first_attests_both_runs(pinned):
    workspace = pinned.work(
        {"src/fix": "x", "tests/fix.sh": "test -e src/fix"},
        "--gate",
        "sh tests/fix.sh",
        "--fails-first",
    )
    workspace.ok("done")
    runs = [event["run"] for event in events_of(pinned, "proofs") if event["type"] == "attested"]
    own = [
        (run["kind"], run["outcome"], run["exit_status"]) for run in runs if run["gate"] != "tests"
    ]
    assert own == [("plain", "passed", 0), ("fails_first", "failed", 1)]
    pinned.ok("fsck")
    workspace.ok("land", "--push")


@pytest.mark.parametrize(
    ("gate", "files"),
    [
        ("true", {"src/fix": "x"}),
        ("true", {"tests/only.sh": "true"}),
        ("sh tests/new.sh", {"src/fix": "x", "tests/new.sh": "true"}),
        ("bash check.sh", {"src/fix": "x", "check.sh": "true"}),
        (
            "python -m pytest -p no:cacheprovider checks/zero.py",
            {"src/fix": "x", "checks/zero.py": "def test(): pass"},
        ),
        ("python check.py", {"src/fix": "x", "check.py": "pass"}),
    ],
)
def test_a_gate_that_cannot_tell_the_two_apart_never_verifies(local, gate, files):
    workspace = local.work(files, "--gate", gate, "--fails-first")
    assert "does not fail first" in workspace.refused("verification_required", "done").message


def test_an_approval_is_spent_once_a_person_has_undone_it(project):
    for content in ("strict", "lax", "strict"):
        workspace = project.work({CI_FILE: content})
        project.approve(workspace.id)
        workspace.ok("done")
        workspace.ok("land")
    project.git("push")
    project.work({CI_FILE: "lax"}).refused("approval_required", "done")


def test_a_change_to_another_protected_branch_is_approved_against_that_branch(plain):
    plain.adopt('protected = ["main", "release/*"]\n' + POLICY).publish()
    plain.git("push", "origin", "main:release/1")
    plain.git("switch", "--quiet", "--create", "backport")
    for content in ("one", "two", None):
        plain.commit({CI_FILE: content})
        assert plain.approve("HEAD", "--base", "origin/release/1").status == 0
        plain.ok("proof", "run", "--base", "origin/release/1")
        plain.git("push", "origin", "HEAD:release/1")


def test_an_approved_file_that_the_trunk_has_also_changed_is_merged_and_reviewed_again(plain):
    test = "grep -q fine src/app.txt || exit\n" + "\n" * 9
    plain.commit({"tests/app.sh": test})
    workspace = plain.adopt(SUITE).work(
        {"src/app.txt": "good\n", "tests/app.sh": test.replace("fine", "good")}
    )
    plain.approve(workspace.id)
    workspace.ok("done")
    plain.verified({"tests/app.sh": test + "true\n"}).ok("land")
    assert workspace.refused("approval_required", "land").ops[0] == "workspace.update"
    workspace.ok("workspace", "update")
    plain.approve(workspace.id)
    workspace.ok("done")
    workspace.ok("land")


def test_unapproved_work_that_was_merged_by_hand_is_reported(pinned):
    workspace = pinned.work(WEAKENED)
    workspace.refused("approval_required", "done")
    pinned.git("merge", "--quiet", "--ff-only", workspace.branch)
    assert pinned.ok("status")["unproven_trunk_commits"] == [workspace.rev()]
