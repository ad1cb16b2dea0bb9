"""git-crypt, Git LFS and other filters, with the real programs."""

import pytest

from support import programs
from support.place import Place

SECRET = "swordfish"
CONTENT = "the large content"


def gate(run):
    return f"[[gate]]\nname = 'tests'\nrun = '''{run}'''\n"


def check(place, name):
    checks = place.call("doctor")["checks"]
    return next(one for one in checks if one["name"] == name)


def follow(place, advice, number=0):
    """Run a command that the advice gives in backquotes."""
    done = place.sh(advice.split("`")[1::2][number])
    assert done.status == 0, done.output


def files_with(text, *folders):
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return [path for path in files if not path.is_symlink() and text in path.read_bytes()]


@pytest.fixture
def encrypted(plain, tmp_path):
    programs.need("git-crypt")
    plain.git("crypt", "init")
    plain.git("crypt", "export-key", tmp_path / "key")
    plain.commit({".gitattributes": "*.secret filter=git-crypt diff=git-crypt\n"})
    plain.commit({"db.secret": f"{SECRET}\n"})
    return plain


def test_the_whole_flow_works_with_git_crypt_and_leaks_nothing(encrypted, tmp_path, private_home):
    run = f"grep -q {SECRET[:5]} db.secret && touch db.secret && git diff --quiet && sh tests/*.sh"
    encrypted.commit({"tests/test_it.sh": "true\n"})
    project = encrypted.adopt(gate(run)).publish()
    project.ok("sync")
    other = project.work({"other.secret": f"{SECRET} too\n"})
    fix = {"db.secret": f"{SECRET} 2\n", "tests/test_it.sh": "grep -q 2 db.secret\n"}
    first = project.work(fix, "--kind", "fix")
    assert first.ok("done")["evidence"]["grade"] == "demonstrated"
    first.ok("land", "--push")
    other.ok("workspace", "update")
    assert (other / "db.secret").read_text() == f"{SECRET} 2\n"
    other.ok("done")
    other.ok("land", "--push")
    assert (project / "other.secret").read_text() == f"{SECRET} too\n"

    key = (tmp_path / "key").read_bytes()
    only_key = [project / ".git/git-crypt/keys/default"]
    assert files_with(key, project.path, private_home) == only_key
    assert not files_with(SECRET.encode(), private_home)
    assert SECRET not in project.git("cat-file", "--batch-all-objects", "--batch")
    assert len(project.ok("workspace", "prune")["removed"]) == 2
    assert files_with(key, project.path) == only_key


def test_a_locked_clone_works_and_its_workspaces_follow_an_unlock(encrypted, tmp_path):
    locked = encrypted.adopt().publish().clone("locked")
    workspace = locked.verified({"a": "a"})
    assert "locked" in check(locked, "filters")["warnings"][0]
    workspace.write({"new.secret": SECRET})
    assert "unencrypted" in workspace.refused("dirty_workspace", "workspace", "commit").message

    locked.git("crypt", "unlock", tmp_path / "key")
    assert check(locked, "filters")["mended"]
    assert (workspace / "db.secret").read_text() == f"{SECRET}\n"
    workspace.ok("workspace", "commit")
    assert SECRET not in locked.git("cat-file", "--batch-all-objects", "--batch")

    locked.git("crypt", "lock")
    assert "in plain text" in check(locked, "filters")["warnings"][0]


def test_a_key_that_was_made_in_a_workspace_is_not_removed_with_it(local):
    programs.need("git-crypt")
    workspace = local.verified({"a": "a"})
    workspace.git("crypt", "init")
    workspace.ok("land")
    (kept,) = local.ok("workspace", "prune")["kept"]
    assert "git-crypt" in kept["reason"]
    follow(local, check(local, "filters")["warnings"][0])
    assert not check(local, "filters")["warnings"]
    assert local.ok("workspace", "prune")["removed"]
    assert (local / ".git/git-crypt/keys/default").exists()


def test_doctor_completes_an_unlock_that_was_made_in_a_workspace(encrypted, tmp_path):
    locked = encrypted.adopt().publish().clone("locked")
    workspace = locked.start(locked.add())
    workspace.git("crypt", "unlock", tmp_path / "key")
    follow(locked, check(locked, "filters")["warnings"][0])
    check(locked, "filters")
    assert (locked / "db.secret").read_text() == f"{SECRET}\n"
    workspace.commit({"db.secret": "new\n"})
    workspace.ok("done")
    workspace.ok("land")
    assert (locked / "db.secret").read_text() == "new\n"


def test_any_filter_finds_its_state_in_the_git_folder(plain):
    plain.write({".git/alphabet": "n-za-m"})
    for way in ("smudge", "clean"):
        script = 'to=$(cat "$(git rev-parse --git-dir)/alphabet") && tr a-z "$to"'
        plain.git("config", f"filter.cipher.{way}", script)
    plain.git("config", "filter.cipher.required", "true")
    plain.commit({".gitattributes": "coded filter=cipher\n", "coded": "readable\n"})
    workspace = plain.adopt(gate("grep legible coded")).verified({"coded": "legible\n"})
    assert workspace.git("cat-file", "blob", "HEAD:coded") == "yrtvoyr"


@pytest.fixture
def lfs(private_home):
    programs.need("git-lfs")
    Place(private_home).git("lfs", "install", "--skip-repo")


def track(project):
    project.try_git("lfs", "install")  # it fails where it finds a pre-push hook
    project.git("lfs", "track", "*.bin")


def on_the_remote(project):
    return {path.read_text() for path in (project.remote / "lfs").glob("objects/*/*/*")}


@pytest.mark.parametrize("adopted", ["before init", "after init", "by force"])
def test_every_push_sends_the_content_of_large_files(lfs, plain, adopted):
    if adopted == "before init":
        track(plain)
        plain.commit({})
    project = plain.adopt(gate(f"grep -q '{CONTENT}' one.bin")).publish()
    if adopted == "by force":
        project.git("lfs", "install", "--force")
    workspace = project.start(project.add())
    track(workspace)
    workspace.commit({"one.bin": CONTENT})
    workspace.ok("done")
    workspace.ok("workspace", "publish")
    assert on_the_remote(project) == {CONTENT}

    workspace.commit({"two.bin": "2"})
    workspace.git("push", "origin", "HEAD:refs/heads/wip/two")
    assert on_the_remote(project) == {CONTENT, "2"}

    workspace.commit({"three.bin": "3"})
    workspace.ok("done")
    workspace.ok("land", "--push")
    assert (project / "three.bin").read_text() == "3"
    assert (project.clone("fresh", init=False) / "three.bin").read_text() == "3"
    assert check(project, "hooks")["ok"] and project.ok("workspace", "prune")["removed"]


def test_a_gate_gets_content_that_the_clone_has_yet_to_download(lfs, plain, private_home):
    track(plain)
    plain.commit({"one.bin": CONTENT})
    project = plain.adopt(gate(f"grep -q '{CONTENT}' one.bin")).publish()
    project.git("lfs", "push", "--all", "origin")
    project.git("config", "--global", "--remove-section", "filter.lfs")
    clone = project.clone("clone")
    clone.refused("verification_required", "proof", "run")
    finding = check(clone, "filters")
    assert not finding["ok"]
    follow(clone, finding["message"])

    clone.ok("proof", "run")
    assert (clone.start(clone.add()) / "one.bin").read_text() == CONTENT
    follow(clone, check(clone, "filters")["warnings"][0])
    assert not check(clone, "filters")["warnings"]


def test_nothing_is_pushed_when_the_content_cannot_be_sent(lfs, project):
    track(project)
    workspace = project.verified({".gitattributes": "*.bin filter=lfs\n", "one.bin": CONTENT})
    before = project.remote.rev("main")
    (project.remote / "lfs").write_text("in the way")
    assert "Git LFS" in workspace.call("land", "--push").message
    assert project.remote.rev("main") == before


def test_a_container_commits_no_plain_text(encrypted, image):
    workspace = encrypted.adopt().work({"a": "a"})
    script = "echo b >b; git add -A; git commit -qm Inside; cp db.secret 2.secret; ! git add -A"
    workspace.ok("workspace", "run", "--image", image, "--", "sh", "-c", script)
    assert workspace.git("show", "--name-only", "--format=") == "b"
