"""The reference-transaction hook."""

import pytest


@pytest.fixture
def strict(any_kind):
    any_kind.ok("init", "--strict")
    any_kind.git("switch", "--quiet", "--create", "feature")
    any_kind.commit({"a": "a"})
    any_kind.git("switch", "--quiet", "main")
    return any_kind


WAYS_PAST_PRE_COMMIT = {
    "git commit --no-verify --allow-empty -m x": None,
    "git cherry-pick feature": "git reset --merge",
    "git merge --ff-only feature": "git reset --merge",
    "git merge --no-ff --no-verify --no-edit feature": "git reset --merge",
    "git rebase feature": "git rebase --abort",
    "git reset --hard feature": "git reset --merge",
    "git update-ref refs/heads/main feature": None,
}


def test_main_moves_by_no_way_that_pre_commit_misses_and_the_printed_undo_works(strict):
    main = strict.rev("main")
    for command, undo in WAYS_PAST_PRE_COMMIT.items():
        refused = strict.sh(command)
        assert refused.status and "main may not move" in refused.stderr, command
        if undo:
            assert undo in refused.stderr and strict.sh(undo).status == 0, command
        assert (strict.rev("main"), strict.git("status", "--porcelain", "--branch")) == (
            main,
            "## main...origin/main",
        ), command


def test_proven_and_published_commits_and_gits_housekeeping_pass(strict):
    strict.ok("land", "feature")
    for command in (
        "git pack-refs --all",
        "git gc --quiet",
        "git reset --hard origin/main",
        "git merge feature",
        "git push",
    ):
        assert strict.sh(command).status == 0, command
    other = strict.clone("other", init=False)
    theirs = other.commit({"b": "b"})
    other.git("push", "--quiet")
    strict.git("pull", "--quiet")
    assert strict.rev("main") == theirs


def test_renaming_a_branch_over_main_never_loses_it(strict):
    feature = strict.rev("feature")
    strict.git("switch", "--quiet", "feature")
    strict.try_git("branch", "-M", "main")
    assert feature in strict.git("for-each-ref", "refs/heads")


def test_an_override_moves_main_and_is_recorded_once(strict):
    strict.git("merge", "--ff-only", "feature", DECAPOD_OVERRIDE="The site is down")
    assert strict.rev("main") == strict.rev("feature") and strict.ok("audit")["overrides"] == 1


def test_fetches_and_the_ledger_do_not_start_python(project, tmp_path):
    project.ok("init", "--strict")
    for script in [
        *project.path.glob(".git/hooks/reference-transaction"),
        *project.path.glob(".git/decapod/declared/*"),
    ]:
        script.write_text(
            script.read_text().replace(
                'if [ -x "$python" ]', f'touch {tmp_path}/started; if [ -x "$python" ]'
            )
        )
    project.remote.git("branch", "new", "main")
    project.remote.git("tag", "v1", "main")
    project.git("fetch", "--quiet")
    project.add()
    assert not (tmp_path / "started").exists()
    project.git("branch", "local")
    assert (tmp_path / "started").exists()
