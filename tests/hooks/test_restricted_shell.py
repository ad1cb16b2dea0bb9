"""Gemini CLI's shell, which blanks core.hooksPath, core.sshCommand and credential.helper."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support import Place, programs
from support.gemini import SHELL
from support.place import POLICY

SECRET = "key = " + "AKIA" + "Q3EGRZ7XK2MNB5TW\n"


def restricted(place):
    return Place(place.path, **SHELL)


@pytest.fixture
def old_git(git_version):
    if git_version >= (2, 54):
        pytest.skip("hooks in config run whatever core.hooksPath is")


def denial(project, command, folder=None, **arguments):
    """What the before-tool hook says. Gemini CLI does not restrict its hooks."""
    tool_input = {"command": command, "dir_path": folder and str(folder.path), **arguments}
    payload = {
        "hook_event_name": "BeforeTool",
        "cwd": str(project.path),
        "tool_name": "run_shell_command",
        "tool_input": tool_input,
    }
    done = project.text("hook", "gemini", stdin=json.dumps(payload).encode())
    assert (done.status, done.stderr) == (0, "")
    if not done.stdout:
        return ""
    answer = json.loads(done.stdout)
    assert answer["decision"] == "deny"
    return answer["reason"]


def test_a_task_goes_from_init_to_the_remote_and_no_other_hook_runs(plain):
    plain.write({".git/hooks/pre-commit": "#!/bin/sh\ntouch ../ran\n"})
    (plain / ".git/hooks/pre-commit").chmod(0o755)
    plain.publish().write({".decapod/config.toml": POLICY})
    shell = restricted(plain)
    shell.ok("init", "--commit")
    plain.git("push", "--quiet", "--no-verify")
    workspace = shell.start("--title", "A task")
    workspace.write({"a": SECRET})
    refused = workspace.call("workspace", "commit")
    assert refused.status and "secret" in refused.output
    workspace.write({"a": "a"})
    workspace.ok("workspace", "commit")
    workspace.ok("done")
    shell.ok("land", workspace.id, "--push")
    assert plain.remote.git("show", "main:a") == "a"
    assert not list(plain.path.parent.rglob("ran"))
    assert plain.try_git("config", "core.hooksPath").stdout == ""
    assert "git decapod" in plain.try_git("commit", "--allow-empty", "-m", "On main").stderr


def test_a_gate_keeps_hooks_but_gets_no_accounts(plain):
    check = (
        "! git config core.hooksPath && git config credential.helper && git config core.sshCommand"
    )
    plain.adopt(f'[[gate]]\nname = "tests"\nrun = "{check}"\n')
    restricted(plain).verified({"a": "a"})


def test_large_files_are_sent_and_leave_no_scripts_behind(project):
    programs.need("git-lfs")
    project.git("lfs", "install", "--skip-repo")
    workspace = restricted(project).start(project.add())
    workspace.write({".gitattributes": "*.bin filter=lfs\n", "one.bin": "large"})
    workspace.ok("workspace", "commit")
    workspace.ok("done")
    workspace.ok("land", "--push")
    (sent,) = (project.remote / "lfs").glob("objects/*/*/*")
    assert sent.read_text() == "large"
    project.ok("agents", "install", "gemini")
    assert "core.hooksPath=/dev/null" in project.text("doctor").stdout
    project.write({"two.bin": "large"})
    restricted(project).git("add", "two.bin", GIT_CONFIG_PARAMETERS="'core.hooksPath=/dev/null'")
    assert not list(project.path.glob("post-*"))


def test_status_and_doctor_say_what_is_live(local, private_home, old_git):
    shell = restricted(local)
    assert "Nothing checks a plain `git commit`" in shell.ok("status").notes
    local.ok("agents", "install", "gemini")
    assert "is not trusted" in shell.refused("verification_required", "doctor").message
    home = Place(private_home)
    home.write({".gemini/trustedFolders.json": json.dumps({str(local.path): "TRUST_FOLDER"})})
    workspace = shell.start(local.add())
    assert "own hook checks `git commit`" in workspace.ok("status").notes
    assert "this worktree has no such hook" in workspace.ok("status").notes
    assert "gemini: installed in" in workspace.text("doctor").stdout
    workspace.ok("agents", "install", "gemini")
    assert "no such hook" not in workspace.ok("status").notes
    assert "gemini: installed in" not in workspace.text("doctor").stdout
    assert shell.ok("doctor")["gates_live"]
    assert "hooks" not in local.ok("status").notes
    home.write({".gemini/settings.json": '// Mine\n{"hooksConfig": {"enabled": false}}'})
    assert "Nothing checks a plain `git commit`" in shell.ok("status").notes


def test_the_agents_hook_checks_what_a_commit_would_hold(local, old_git):
    assert "workspace_required" in denial(local, "git commit -am 'On main'")
    workspace = local.start(local.add())
    workspace.write({"src/app.txt": SECRET, "fine": "fine", ".hidden": SECRET})
    for command in [
        "git commit -am Work",
        "git add -A && git commit -m Work",
        "cd src && git add *.txt; git commit -m Work",
        "git -C src commit -m Work app.txt",
        "cd src && git commit -F - <<EOF app.txt\nWork\nEOF",
    ]:
        assert "secret" in denial(local, command, workspace), command
    for command in [
        "git add f* && git status && git commit -m \"$(cat <<'EOF'\nWork\nEOF\n)\" 2>&1 | tail",
        "git add fine && git commit -F - <<'EOF'\nWork\nEOF",
        'git branch --show-current && git remote -v && git commit -m "Work of $(date)"',
        "git commit -m Work && timeout 60 git decapod done 2>&1",
        "echo git commit -a",
    ]:
        assert not denial(local, command, workspace), command
    assert not workspace.git("diff", "--cached")


def test_the_agents_hook_checks_what_a_push_would_move(shared, old_git):
    workspace = shared.work({"a": "a"})
    before = shared.remote.git("for-each-ref")
    for command, reason in [
        ("git push origin HEAD:main", "has no proof"),
        ("git push -qu origin HEAD", "wip/"),
        ("git push origin --delete main", "cannot be deleted"),
        ("git push --force-with-lease origin main~:refs/heads/main", "would rewind"),
        ("git push origin nothing", "could not be checked"),
        ("git push origin HEAD:wip/a", "wait_for_previous"),
    ]:
        assert reason in denial(shared, command, workspace), command
    assert not denial(shared, "git push origin HEAD:wip/a", workspace, wait_for_previous=True)
    assert shared.remote.git("for-each-ref") == before
    shared.commit({"b": "b"})
    assert "Not pushed to main" in denial(shared, "git push")
    workspace.ok("done")
    assert not denial(shared, "git push origin HEAD:main", workspace, wait_for_previous=True)


def test_what_cannot_be_foreseen_is_denied_but_only_in_our_repositories(project, old_git):
    workspace = project.start(project.add())
    for command, cause in [
        ("git commit -am Work && git push", "`git commit`"),
        ("git switch main && git commit -m Work", "`git switch`"),
        ("echo a > a && git add a && git commit -m Work", "`> a`"),
        ("git push origin $BRANCH", "`$BRANCH`"),
        ("cd nowhere; git push", "the change of folder"),
        ("cd / && cd - && git push", "the change of folder"),
        (f"cd / && pushd {project.path} && git push", "`pushd`"),
        ("git fetch . HEAD:other && git push origin other:main", "`git fetch`"),
        ("git branch -f other && git push origin other:main", "`git branch`"),
        ("bash -c 'git push'", "`bash`"),
        ("cd . && bash <<EOF\ngit push\nEOF", "`bash`"),
        ("GIT_DIR=x git push", "the variable GIT_DIR"),
        ("git push --receive-pack=x", "the option `receive-pack`"),
        (f"git push {project.remote.path}", f"`{project.remote.path}`"),
    ]:
        assert f"because of {cause}" in denial(project, command, workspace), command
    assert not denial(project, "timeout 60 git decapod land --push", workspace)
    project.git("init", "--quiet", "../other")
    assert not denial(project, "cd ../other && make && git commit -am Work && git push")


def test_the_agents_hook_stands_down_where_git_runs_ours(local, git_version):
    if git_version < (2, 54):
        pytest.skip("hooks in config need git 2.54")
    assert not denial(local, "make && git commit --allow-empty -m 'On main'")
    assert "git decapod" in restricted(local).sh("git commit --allow-empty -m 'On main'").stderr


def test_ssh_stays_off_until_the_user_sets_it(project, git_version):
    project.write({"../ssh": '#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n'})
    ssh = project / "../ssh"
    ssh.chmod(0o755)
    project.git("config", "core.sshCommand", ssh)
    project.git("remote", "set-url", "origin", f"localhost:{project.remote.path}")
    shell = restricted(project)
    assert "GIT_SSH_COMMAND=ssh" in shell.call("sync").message
    if git_version < (2, 54):
        assert "GIT_SSH_COMMAND=ssh" in denial(project, "git push")
    shell.ok("sync", GIT_SSH_COMMAND=str(ssh))


class WantsAPassword(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.logins.append(self.headers["Authorization"])
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        self.end_headers()

    def log_message(self, *args):
        pass


def test_stored_passwords_stay_off_until_the_user_sets_them(project, private_home):
    with HTTPServer(("127.0.0.1", 0), WantsAPassword) as server:
        server.logins = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        (private_home / ".git-credentials").write_text(f"http://ann:word@{host}\n")
        project.git("config", "credential.helper", "store")
        project.git("remote", "set-url", "origin", f"http://{host}/project.git")
        shell = Place(project.path, **SHELL, no_proxy="*")
        assert "blanks credential.helper" in shell.call("sync").message
        assert not any(server.logins)
        shell.call("sync", GIT_CONFIG_PARAMETERS="'credential.helper=store'")
        server.shutdown()
    assert any(server.logins)
