"""core.hooksPath set for one worktree only."""

import pytest

from support import Place

SECRET = {"key.pem": "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIEowIBAAKCAQEA" + "a1B2" * 12 + "\n"}
INCLUDED = 'git config --file "$HOME/own.config" core.hooksPath "$HOME/own hooks" && git config'
SETTINGS = {
    "config.worktree": "git config extensions.worktreeConfig true"
    " && git config --worktree core.hooksPath '~/own hooks'",
    "onbranch": f"{INCLUDED} 'includeIf.onbranch:task/**.path' '~/own.config'",
    "global gitdir": f"{INCLUDED} --global 'includeIf.gitdir:**/worktrees/*.path' '~/own.config'",
}


def add_hooks(folder, label):
    folder.mkdir(exist_ok=True)
    for name in ("pre-commit", "post-commit"):
        (folder / name).write_text(f'#!/bin/sh\necho "{label} {name}" >> "$HOME/ran"\n')
        (folder / name).chmod(0o755)


def try_secret(place, home):
    """Whether our hook refused it, and the other hooks that ran."""
    (home / "ran").write_text("")
    place.write(SECRET)
    place.git("add", "key.pem")
    commit = place.try_git("commit", "-m", "A key")
    place.git("rm", "--quiet", "--force", "key.pem")
    return commit.stderr.count("git decapod:") == 1, (home / "ran").read_text().splitlines()


@pytest.mark.parametrize(
    ("how", "mender"),
    [("config.worktree", "doctor"), ("onbranch", "done"), ("global gitdir", "start")],
)
def test_ours_run_there_beside_its_own(plain, private_home, git_version, how, mender):
    add_hooks(plain / ".git/hooks", "shared")
    add_hooks(private_home / "own hooks", "own")
    workspace = plain.adopt().by("ann").work({"a": "a"})
    assert workspace.sh(SETTINGS[how]).status == 0
    assert ("not live" in workspace.text("status").output) == (git_version < (2, 54))

    if mender == "done":
        workspace.ok("done")
    elif mender == "start":
        plain.by("ann").ok("start", workspace.id)
    else:
        plain.ok("doctor")
    assert "not live" not in workspace.text("status").output
    assert try_secret(workspace, private_home) == (True, ["own pre-commit"])
    workspace.commit({"b": "b"}, hooks=True)
    assert (private_home / "ran").read_text().endswith("own post-commit\n")
    assert try_secret(plain, private_home) == (True, ["shared pre-commit"])

    plain.ok("uninstall")
    assert "decapod" not in workspace.git("config", "--list").replace("decapod.", "")
    assert try_secret(workspace, private_home) == (False, ["own pre-commit", "own post-commit"])


def test_init_in_such_a_worktree_guards_the_others_too(plain, private_home, tmp_path):
    add_hooks(private_home / "own hooks", "own")
    plain.git("worktree", "add", "--quiet", "-b", "side", tmp_path / "side")
    assert plain.sh(SETTINGS["config.worktree"]).status == 0
    plain.adopt()
    assert try_secret(Place(tmp_path / "side"), private_home) == (True, [])
    # Git copies config.worktree to a new worktree.
    assert try_secret(plain.start(plain.add()), private_home) == (True, ["own pre-commit"])

    add_hooks(private_home / "later hooks", "later")
    plain.git("config", "--worktree", "core.hooksPath", "~/later hooks")
    assert try_secret(plain, private_home) == (True, ["later pre-commit"])
