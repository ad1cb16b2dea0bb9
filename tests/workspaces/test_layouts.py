"""Repositories whose git folder is not `.git` in the primary checkout."""

import re

import pytest

from support import Place, Project

POLICY = """\
[workspace]
copy = [".env"]
[[gate]]
name = "tests"
run = 'test -e .env && test -e "$DECAPOD_PRIMARY/.env"'
"""
BARE = "git clone -q --bare ../origin.git"
# Each leaves the primary checkout at `main`.
LAYOUTS = {
    "bare": f"{BARE} repo.git && git -C repo.git worktree add -q ../main main",
    "dot bare": f"{BARE} .bare && echo 'gitdir: ./.bare' > .git && git worktree add -q main main",
    # This moves core.bare to where linked worktrees do not see it.
    "bare with sparse checkout": f"{BARE} .git && git worktree add -q main main"
    " && git -C main sparse-checkout set src .decapod",
    "separate": "git clone -q --separate-git-dir=repo.git ../origin.git main",
    "submodule": 'git init -q && git submodule add -q "$PWD/../origin.git" main',
}


def laid_out(tmp_path, layout):
    source = Project.create(tmp_path / "source", {"src/a": "a", ".gitignore": ".env\n"})
    source.git("clone", "--quiet", "--bare", ".", tmp_path / "origin.git")
    top = Place(tmp_path / "top")
    top.path.mkdir()
    made = top.sh(LAYOUTS[layout])
    assert made.status == 0, made.output
    primary = Project(top / "main")
    primary.write({".env": "SETTING=1", ".decapod/config.toml": POLICY})
    return primary


def layout_warnings(place):
    return next(one for one in place.ok("doctor")["checks"] if one["name"] == "layout")["warnings"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_whole_flow(tmp_path, layout):
    primary = laid_out(tmp_path, layout)
    git_dir = primary.git("rev-parse", "--path-format=absolute", "--git-common-dir")
    primary.ok("init")
    first = primary.verified({"src/b": "b"})  # on the policy that is not committed yet
    assert not first.path.is_relative_to(git_dir)
    primary.ok("init", "--commit")
    second = first.start(first.add())
    assert (second / ".env").exists() and second.path.parent == first.path.parent
    first.ok("land", "--push")

    assert (primary / "src/b").exists() and primary.git("status", "--porcelain") == ""
    assert Place(tmp_path / "origin.git").rev("main") == primary.rev()
    assert [one["path"] for one in primary.ok("workspace", "prune")["removed"]] == [str(first.path)]
    assert [one["task"] for one in second.ok("workspace", "list")["workspaces"]] == [second.id]
    primary.bad("workspace", "remove")
    second.ok("doctor")


def test_a_bare_repository_keeps_its_primary_checkout_on_another_branch(tmp_path):
    primary = laid_out(tmp_path, "bare")
    primary.ok("init", "--commit")
    primary.git("worktree", "add", "--quiet", "-b", "aside", "../aside")
    primary.git("switch", "--quiet", "--create", "feature")
    workspace = primary.start(primary.add())
    assert workspace.path.parent == tmp_path / "top/repo.workspaces"
    assert (workspace / ".env").exists()


def test_doctors_remedies_for_a_bare_clone_work(tmp_path):
    primary = laid_out(tmp_path, "bare")
    primary.ok("init", "--commit")
    bare = Place(tmp_path / "top/repo.git")
    bare.git("worktree", "remove", "--force", primary.path)
    warnings = layout_warnings(bare)
    assert len(warnings) == 2
    for warning in warnings:
        assert bare.sh(re.findall("`(git .*?)`", warning)[-1]).status == 0
    assert layout_warnings(primary) == []
    primary.git("fetch", "--quiet")
    assert primary.rev("origin/main")


def test_doctor_mends_worktrees_that_git_takes_for_bare(tmp_path):
    primary = laid_out(tmp_path, "bare")
    primary.ok("init", "--commit")
    primary.git("config", "extensions.worktreeConfig", "true")
    assert primary.try_git("status").status
    (warning,) = [one for one in layout_warnings(primary) if "core.bare" in one]
    assert primary.sh(warning.split("`")[1]).status == 0
    assert not any("core.bare" in one for one in layout_warnings(primary))
    primary.verified({"src/b": "b"})
