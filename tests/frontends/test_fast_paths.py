"""Each way of skipping work gives the answer that the work would have given."""

import re
import time
from contextlib import closing
from hashlib import sha1
from pathlib import Path

import pytest

from decapod_git.git.repo import Repo

from support.place import POLICY

TOKEN = "ghp_" + "a1" * 18


def commit(place, files, **env):
    """Which of shell and python passed it; or else the interlock's code."""
    (trace := Path.home() / "trace").write_text("")
    place.write(files)
    place.git("add", "--all")
    done = place.try_git("commit", "--quiet", "-m", "Change", GIT_TRACE=str(trace), **env)
    if done.status:
        place.git("reset", "--quiet", "--hard")
        return done.stderr.partition("Refused (")[2].partition(")")[0]
    return "python" if "config --list" in trace.read_text() else "shell"


def test_ordinary_commits_start_no_python_and_still_count_as_heartbeats(project):
    project.decide("--forbid", r"\beval\(")
    workspace = project.by("ann").start(project.add())
    assert commit(workspace, {"a": "a"}) == "shell"
    project.node("lesson")
    project.ok("land", project.verified({"b": "b"}).id, "--push")

    def beats():
        return next(
            one["heartbeats"] for one in project.ok("status")["agents"] if one["agent"] == "ann"
        )

    before = beats()
    assert [commit(workspace, {"a": text}) for text in ("b", "c")] == ["shell", "shell"]
    assert beats() == before + 2
    assert commit(workspace, {"a": "evaluate"}) == "python"
    assert commit(workspace, {"a": "eval(x)"}) == "decision_required"
    assert commit(workspace, {"größe": TOKEN}) == "verification_required"
    assert commit(workspace, {"a": "d"}, DECAPOD_AGENT_ID="bob") == "workspace_required"


def git_commands():
    """Those in the trace, by name."""
    return re.findall(r"built-in: git (?:-c \S+ )*(\S+)", (Path.home() / "trace").read_text())


def test_a_full_check_for_what_is_staged_keeps_the_ticket_unless_a_decision_is_new(local):
    local.decide("--forbid", r"\beval\(")
    workspace = local.start(local.add())
    (ticket,) = local.path.glob(".git/worktrees/*/decapod-ticket.sh")
    issued = ticket.stat().st_ino
    assert commit(workspace, {"a": "evaluate"}) == "python"
    assert ticket.stat().st_ino == issued
    assert git_commands().count("for-each-ref") == 2  # our refs and the branches, once each
    local.decide("--forbid", r"\bexec\(")
    assert commit(workspace, {"a": "evaluated"}) == "python"
    assert commit(workspace, {"b": "b"}) == "shell"
    assert commit(workspace, {"a": "exec(x)"}) == "decision_required"


def test_a_read_starts_only_the_git_processes_that_it_needs(project):
    task = project.add()
    opening = ["config", "for-each-ref", "rev-parse"]
    of_status = ["for-each-ref", "symbolic-ref", "worktree"]
    for args, more in [
        (["todo", "show", task], []),
        (["todo", "ready"], []),
        (["todo", "search", "task"], []),
        (["context", "src/app.py"], ["for-each-ref"]),
        (["status"], of_status),
        (["agent", "init"], of_status),
    ]:
        project.ok(*args)  # which brings the indexes up to date
        (trace := Path.home() / "trace").write_text("")
        project.ok(*args, GIT_TRACE=str(trace))
        # `cat-file` may be ended before it has written to the trace.
        started = [name for name in git_commands() if name != "cat-file"]
        assert sorted(started) == sorted(opening + more), args


def test_a_persons_branch_is_checked_in_full_once_and_main_every_time(local):
    local.git("switch", "--quiet", "--create", "feature")
    assert [commit(local, {"a": text}) for text in "ab"] == ["python", "shell"]
    assert commit(local, {"a": "c"}, DECAPOD_AGENT_ID="ann") == "workspace_required"
    local.git("switch", "--quiet", "main")
    assert commit(local, {"a": "c"}) == "workspace_required"


@pytest.mark.parametrize(
    ("scope", "pattern"), [("*.py", "eval"), ("src/[ab]?.py", "(?i)EVAL"), ("/src", r"\w{4}")]
)
def test_a_new_or_reinstated_decision_binds_the_very_next_commit(local, scope, pattern):
    workspace, breach = local.start(local.add()), {"src/aé.py": "eval"}
    for _ in ("the graph's first node", "a later one"):
        decision = local.decide("--scope", scope, "--forbid", pattern)
        assert commit(workspace, breach) == "decision_required"
        assert [commit(workspace, {"a": decision + text}) for text in "ab"] == ["python", "shell"]
        assert commit(workspace, breach) == "decision_required"
        local.ok("federation", "deprecate", decision)
        assert commit(workspace, {"a": "c"}) == "python"
    local.ok("federation", "reinstate", decision)
    assert commit(workspace, breach) == "decision_required"


def test_a_policy_that_protects_the_branch_binds_the_very_next_commit(project):
    workspace = project.start(project.add())
    project.commit({".decapod/config.toml": f'protected = ["main", "task/*"]\n{POLICY}'})
    project.git("push", "--quiet", "--no-verify")
    assert commit(workspace, {"a": "a"}) == "workspace_required"


def test_a_commit_renews_a_lease_that_has_come_due(plain):
    workspace = plain.adopt(f'lease = "4s"\n{POLICY}').start(plain.add())
    before = plain.task(workspace.id)["claim"]["expires_at"]
    time.sleep(2.1)
    assert commit(workspace, {"a": "a"}) == "python"
    assert plain.task(workspace.id)["claim"]["expires_at"] > before


def test_a_tasks_log_is_found_past_the_end_of_an_abridged_commit_message(local, tmp_path):
    (tmp_path / "issues.jsonl").write_text(
        "".join(f'{{"id": "b-{n}", "title": "T{n}"}}\n' for n in range(60))
    )
    local.ok("import", tmp_path / "issues.jsonl")
    assert local.task("b-59")["id"] not in local.git("log", "refs/decapod/todo")
    assert [event["title"] for event in local.ok("todo", "log", "b-59")["events"]] == ["T59"]


def test_many_files_read_through_their_folders_are_those_that_git_finds_one_by_one(plain):
    files = {f"a/{n % 3}/{n}": str(n) for n in range(12)} | {"top": "t", "a/file": "f", "b/x": "x"}
    plain.commit(files)
    paths = [*files, "a/0/none", "a/none/0", "a/file/0", "none/0/0", "none"]
    with closing(Repo(plain.path)) as repo:
        found = list(repo.objects.read_paths(plain.rev(), paths))
    assert found == [files[path].encode() if path in files else None for path in paths]


def test_loose_objects_are_packed_as_writes_go_on(local):
    # Git judges how many there are by those whose id begins with 17.
    local.git("config", "gc.auto", "256")
    for text in [
        n for n in range(1000, 3000) if sha1(b"blob 4\0%d" % n).hexdigest().startswith("17")
    ]:
        local.run("git", "hash-object", "-w", "--stdin", stdin=str(text))
    requests = b'{"op": "todo.add", "params": {"title": "A"}}\n' * 16
    assert not list(local.path.glob(".git/objects/pack/*"))
    for _ in range(40):
        assert local.text("rpc", "--stdin", stdin=requests).status == 0
        if list(local.path.glob(".git/objects/pack/*")):
            return
    pytest.fail("nothing was packed")
