"""A fork: the trunk comes from upstream, and branches and the ledger go to origin."""

from support import Place
from support.place import CHECK


def fork_of(project):
    fork = Place(project.path.with_name("fork.git"))
    project.git("clone", "--quiet", "--bare", project.remote.path, fork.path)
    clone = project.clone("clone", init=False)
    clone.git("remote", "rename", "origin", "upstream")
    clone.git("remote", "add", "origin", fork.path)
    clone.git("fetch", "--quiet", "origin")
    clone.remote = fork
    return clone


def upstream_moves(project, files):
    project.commit(files)
    project.git("push", "--quiet", "--no-verify", "origin", "main")
    return project.rev()


def test_work_starts_from_and_lands_on_upstream_which_gets_no_ledger(project):
    clone = fork_of(project)
    assert "init --trunk-remote upstream" in clone.ok("init").notes
    assert "init --trunk-remote upstream" in clone.text("doctor").stdout
    assert clone.bad("init", "--trunk-remote", "upstrem").code == "no_remote"
    clone.ok("init", "--trunk-remote", "upstream")
    assert "--trunk-remote" not in clone.text("doctor").stdout
    clone.bad("sync", "--remote", "upstream")
    clone.ok("sync")

    sees_upstream = '[[gate]]\nname = "theirs"\nrun = "git cat-file -e upstream/main:new"\n'
    tip = upstream_moves(project, {"new": "new", ".decapod/config.toml": sees_upstream})
    workspace = clone.start(clone.add())
    assert workspace.rev() == tip
    workspace.commit({"a": "a"}, hooks=True)
    assert "Not pushed" in workspace.try_git("push", "upstream", "HEAD:main").stderr
    assert [gate["name"] for gate in workspace.ok("done")["gates"]] == ["theirs"]
    assert workspace.ok("workspace", "publish")["remote"] == "origin"
    assert clone.remote.rev(workspace.branch) == workspace.rev()
    project.git("pull", "--quiet", "--ff-only", clone.remote.path, workspace.branch)
    upstream_moves(project, {})
    clone.ok("sync")
    assert clone.task(workspace.id)["landed"]
    clone.git("push", "origin", "upstream/main:main")

    second = clone.verified({"b": "b"})
    second.ok("land", "--push")
    assert project.remote.rev("main") == second.rev() != clone.remote.rev("main")
    assert project.remote.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"

    clone.git("remote", "rename", "upstream", "theirs")
    assert "no remote here" in clone.call("doctor").message
    clone.ok("uninstall")
    assert "decapod" not in (clone / ".git/config").read_text().lower()


def test_a_pull_request_to_an_upstream_without_a_policy_carries_only_the_work(plain):
    clone = fork_of(plain.publish())
    clone.ok("init", "--trunk-remote", "upstream", "--commit", "--gate", f"tests={CHECK}")
    workspace = clone.work({"src/app.txt": "broken"})
    workspace.refused("verification_required", "done")
    workspace.commit({"src/app.txt": "better"}, hooks=True)
    upstream_moves(plain, {"new": "new"})
    workspace.ok("workspace", "update")
    assert workspace.ok("done").ops == ["workspace.publish"]
    workspace.ok("workspace", "publish")
    changed = clone.git("diff", "--name-only", "upstream/main", f"origin/{workspace.branch}")
    assert changed == "src/app.txt"


def test_files_written_before_upstreams_policy_was_known_can_be_put_aside(plain):
    plain.publish()
    clone = fork_of(plain)
    plain.ok("init", f"--gate=tests={CHECK}", "--commit")
    plain.git("push", "--quiet")
    clone.git("config", "branch.main.remote", "origin")
    clone.ok("init", "--gate=tests=true")
    notes = clone.ok("init", "--trunk-remote", "upstream").notes
    stash = notes.partition("`git pull`. `")[2].partition("`")[0]
    assert stash and clone.sh(stash).status == 0
    clone.ok("land", clone.verified({"a": "a"}).id)
    assert (clone / "a").exists()
