"""Gates and commands in real Podman containers."""

import json
import shutil
from pathlib import Path

from support.forging import last_run
from support.place import POLICY
from support.waiting import until


def policy(image, run, *lines):
    return "\n".join(
        ["[[gate]]", 'name = "tests"', f"run = {json.dumps(run)}", f'image = "{image}"', *lines, ""]
    )


def test_a_gate_runs_on_the_tree_and_the_digest_is_attested(plain, image):
    plain.adopt(policy(image, "test -e /bin/busybox && ! grep -r broken src && touch litter"))
    workspace = plain.work({"src/app.txt": "broken\n"})
    assert (
        "src/app.txt:broken"
        in workspace.refused("verification_required", "done")["gates"][0]["log_tail"]
    )
    workspace.commit({"src/app.txt": "mended\n"})
    workspace.ok("done")
    digest = plain.run("podman", "image", "inspect", "--format={{.Digest}}", image).stdout.strip()
    assert digest.startswith("sha256:") and last_run(plain)["run"]["image_digest"] == digest


def test_it_has_no_network_no_host_environment_no_capabilities_and_no_real_git(
    plain, image, make_key
):
    key, _ = make_key("ci")
    probe = (
        "env; ls /sys/class/net; grep CapEff /proc/self/status; ls -A; "
        f"cat {key} {plain.path}/.git/HEAD; false"
    )
    plain.adopt(policy(image, probe, 'env = { GIVEN = "by the policy" }'))
    host = {"HOST_VALUE": "leaked", "http_proxy": "http://leaked.invalid"}
    failed = plain.refused("verification_required", "proof", "run", "--sign", key, **host)
    seen = Path(failed["gates"][0]["log_path"]).read_text().splitlines()
    assert "GIVEN=by the policy" in seen and "leaked" not in str(seen)
    assert "lo" in seen and not any(line.startswith(("eth", "tap")) for line in seen)
    assert "CapEff:\t0000000000000000" in seen
    assert ".git" not in seen and str(seen).count("No such file") == 2
    assert "can read the signing key" not in failed.notes


def test_a_timeout_removes_the_container(plain, image):
    plain.adopt(policy(image, "sleep 120", 'timeout = "3s"'))
    assert plain.refused("verification_required", "proof", "run").outcomes == {"tests": "timeout"}
    until(lambda: plain.run("podman", "ps", "--all", "--quiet").stdout == "", seconds=20)


def test_a_missing_engine_is_an_error_never_a_pass(plain, tmp_path):
    workspace = plain.adopt(policy("localhost/any", "true")).work({"a": "a"})
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    failed = workspace.call("done", PATH=str(tmp_path / "bin"))
    assert (failed.status, failed.code, failed.outcomes) == (
        3,
        "engine_missing",
        {"tests": "error"},
    )
    assert plain.task(workspace.id)["state"] == "claimed"


def test_no_engine_is_contacted_unless_an_image_is_asked_for(plain, tmp_path):
    for engine in ("podman", "docker"):
        plain.write({f"../bin/{engine}": f"#!/bin/sh\ntouch {tmp_path}/contacted\n"})
        (tmp_path / "bin" / engine).chmod(0o755)
    plain.env["PATH"] = plain.sh(f'echo "{tmp_path}/bin:$PATH"').stdout.strip()
    plain.adopt(POLICY).verified({"a": "a"}).ok("land")
    plain.ok("doctor")
    assert not (tmp_path / "contacted").exists()


def test_commits_made_in_a_container_come_back_to_the_branch(project, image):
    workspace = project.work({"a": "a"})
    before = workspace.rev()
    script = (
        "echo b > b; git add b; git commit -qm Inside; echo c > uncommitted; git remote; "
        "git for-each-ref"
    )
    ran = workspace.ok("workspace", "run", "--image", image, "--", "sh", "-c", script)
    assert ran["commits"] == [workspace.rev()] and workspace.rev("HEAD~") == before
    assert "origin" not in ran["log_tail"] and "decapod" not in ran["log_tail"]
    assert workspace.git("status", "--porcelain") == "?? uncommitted"
    failed = project.refused(
        "verification_required",
        "workspace",
        "run",
        "--id",
        workspace.id,
        "--image",
        image,
        "exit 7",
    )
    assert failed["exit_status"] == 7


def test_a_container_cannot_make_git_run_anything_on_the_host(project, image, tmp_path):
    workspace = project.work({"a": "a"})
    traps = "; ".join(
        f"git config {key} 'touch {tmp_path}/escaped'"
        for key in ("core.fsmonitor", "uploadpack.packObjectsHook")
    )
    script = (
        f"git commit -q --allow-empty -m Inside; git branch main; {traps}; "
        "echo 'gitdir: /work/evil' > .git"
    )
    main = project.rev("main")
    workspace.ok("workspace", "run", "--image", image, "--", "sh", "-c", script)
    assert (
        workspace.git("log", "-1", "--format=%s") == "Inside"
        and workspace.git("status", "--porcelain") == ""
    )
    assert project.rev("main") == main and not (tmp_path / "escaped").exists()


def test_commits_that_a_container_makes_on_another_branch_are_kept(project, image):
    workspace = project.work({"a": "a"})
    script = (
        "git checkout -qb side; echo work > w; git add w; git commit -qm Side; git checkout -q -"
    )
    assert (
        "kept/"
        in workspace.ok("workspace", "run", "--image", image, "--", "sh", "-c", script).notes
    )
    assert workspace.git("log", "-1", "--format=%s", "--branches=kept/*") == "Side"
