"""What git tells a gate that tests only what changed."""

import pytest

from support import Project

CHANGED = "git diff --name-only origin/main...HEAD"
ONLY_CHANGED = f"files=$({CHANGED}) && ! grep -s broken /dev/null $files | grep ."


def gate(run, more=""):
    return f"[[gate]]\nname = 'tests'\nrun = '''{run}'''\n{more}"


@pytest.fixture
def seen(tmp_path, monkeypatch):
    """The lines that gates append to $SEEN."""
    path = tmp_path / "seen"
    monkeypatch.setenv("SEEN", str(path))
    return lambda: path.read_text().splitlines()


@pytest.mark.parametrize(
    "kind",
    ["no remote", "--depth=1", "--filter=blob:none", "--filter=tree:0", "sha256", "reftable"],
)
def test_a_gate_has_the_trunk_and_the_tags(tmp_path, seen, git_version, kind):
    if kind == "reftable" and git_version < (2, 45):
        pytest.skip("reftable needs git 2.45")
    options = {"sha256": ["--object-format=sha256"], "reftable": ["--ref-format=reftable"]}
    script = (
        "set -e; exec >$SEEN; git fetch -q origin main; git rev-parse main origin/main origin/HEAD;"
        " git describe --dirty --abbrev=0; git diff --numstat origin/main...HEAD"
    )
    project = Project.create(tmp_path / "project", None, *options.get(kind, []))
    project.adopt(gate(script)).git("tag", "-am", "One", "v1.0")
    if kind != "no remote":
        project.publish().git("push", "--no-verify", "origin", "v1.0")
    if kind.startswith("--"):
        project.remote.git("config", "uploadpack.allowFilter", "true")
        project = project.clone("clone", kind)
    project.verified({"src/app.txt": "better\n"})
    assert seen() == [*[project.rev("main")] * 3, "v1.0", "1\t1\tsrc/app.txt"]


def test_a_gate_cannot_move_the_real_refs(plain):
    script = (
        "git tag -d v1 && git branch -f main HEAD && git push origin HEAD:refs/heads/stray"
        " && git update-ref -d refs/remotes/origin/main && git gc -q --prune=now"
    )
    project = plain.adopt(gate(script)).publish()
    project.git("tag", "v1")
    workspace = project.work({"a": "a"})
    listing = ("for-each-ref", "refs/heads", "refs/tags", "refs/remotes")
    before = project.git(*listing), project.remote.git(*listing)
    workspace.ok("done")
    assert (project.git(*listing), project.remote.git(*listing)) == before
    project.git("fsck", "--connectivity-only")


def test_head_is_the_tested_tree_in_every_run(plain, seen):
    plain.commit({"tests/test_old.sh": "true\n"})
    script = f"git diff --quiet HEAD && echo $({CHANGED}) >>$SEEN && grep -q better src/app.txt"
    plain.adopt(gate(script, "pinned = ['tests/**']"))
    plain.verified({"src/app.txt": "better\n", "tests/test_old.sh": "true; true\n"})
    whole, old_code, old_tests = "src/app.txt tests/test_old.sh", "tests/test_old.sh", "src/app.txt"
    assert set(seen()) == {whole, old_code, old_tests}


def test_a_merge_is_compared_with_the_trunk_that_it_lands_on(plain, seen):
    project = plain.adopt(gate(f"echo $({CHANGED}) $(ls ?.md) >>$SEEN")).publish()
    first, second = project.verified({"a.md": "a"}), project.verified({"b.md": "b"})
    first.ok("land", "--push")
    second.ok("land", "--push")
    assert seen()[-1] == "b.md a.md b.md"


def test_what_only_the_local_trunk_has_counts_as_changed(plain):
    project = plain.adopt(gate(ONLY_CHANGED)).publish()
    project.commit({"slipped": "broken\n"})
    refusal = project.work({"a": "a"}).refused("verification_required", "done")
    assert "slipped" in refusal["gates"][0]["log_tail"]


def test_a_base_on_the_branch_itself_hides_nothing_from_a_gate(plain):
    workspace = plain.adopt(gate(ONLY_CHANGED)).work({"slipped": "broken\n"})
    workspace.commit({"a": "a"})
    workspace.call("proof", "run", "--base", "HEAD~")
    workspace.refused("verification_required", "done")


def test_on_the_trunk_what_came_since_the_last_proof_counts_as_changed(plain, seen):
    project = plain.adopt(gate(f"echo $({CHANGED}) >>$SEEN; {ONLY_CHANGED}"))
    project.verified({"a": "a"}).ok("land")
    project.commit({"slipped": "broken\n"})
    project.commit({"b": "b"})
    project.refused("verification_required", "proof", "run")
    assert seen()[-1] == "b slipped"


def test_doctor_finds_gates_that_would_lack_history(plain):
    plain.git("tag", "v1.0")
    project = plain.adopt(gate(CHANGED, "image = 'any'")).publish()
    project.git("push", "--no-verify", "origin", "v1.0")
    clone = project.clone("clone", "--depth=1")

    def warnings():
        checks = clone.call("doctor")["checks"]
        return next(one for one in checks if one["name"] == "history")["warnings"]

    in_a_container, no_tag = warnings()
    assert "`image`" in in_a_container
    assert clone.sh(no_tag.split("`")[-2]).status == 0
    assert warnings() == [in_a_container]
