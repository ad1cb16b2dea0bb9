"""The API runs in someone else's process, and leaves that as it found it."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from decapod_git.api import Decapod, Refused
from decapod_git.git.reader import ObjectReader

from support import Project, held_gate

EXAMPLE = Path(__file__).parents[2] / "examples/orchestrator.py"
WHOLE_LIFE = """
import os, signal, sys, warnings
from pathlib import Path
from decapod_git.api import Decapod, Error

def process():
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    return os.getcwd(), dict(os.environ), handlers, sys.stdin, sys.stdout, sys.stderr

before = process()
repo = Decapod(sys.argv[1], agent="ann")
repo.init(gate=["tests=echo out; echo err >&2"], commit=True)
repo.sync()
folder = repo.start(title="A task", kind="chore").workspace.path
Path(folder, "a.py").write_text("odd = '\\\\d'")
repo.workspace.commit(cwd=folder)
repo.done(cwd=folder)
repo.land(cwd=folder, push=True)
repo.todo.add("For the worker")
assert repo.work(land=True).runs[0].outcome == "landed"
for method in (repo.start, repo.done, repo.doctor, repo.fsck, repo.export, repo.review):
    try:
        method()
    except Error:
        pass
assert process() == before
"""


def test_a_whole_life_prints_nothing_and_changes_nothing_of_the_process(plain):
    plain.publish().git(
        "config", "decapod.worker", "echo noise; date > b; git add b; git commit -m B"
    )
    ran = plain.remote.run(sys.executable, "-X", "dev", "-c", WHOLE_LIFE, plain.path)
    assert (ran.status, ran.output) == (0, ""), ran.output
    assert (plain / "a.py").exists() and (plain / "b").exists()


def test_git_is_given_no_terminal_to_prompt_at(project):
    asking = project / ".git/ssh"
    asking.write_text("#!/bin/sh\necho Password: > /dev/tty\nexit 1\n")
    asking.chmod(0o755)
    project.git("config", "core.sshCommand", str(asking))
    project.git("remote", "set-url", "origin", "example.test:r.git")
    program = "from decapod_git.api import Decapod; print(Decapod().call('sync').error.code)"
    in_a_session = ("setsid", "--wait", "--ctty")
    assert "Password:" in project.at_a_terminal(*in_a_session, "git-decapod", "sync")
    shown = project.at_a_terminal(*in_a_session, sys.executable, "-c", program)
    assert shown.strip() == "remote_unreachable"


def test_a_hooks_repository_is_not_taken_for_the_objects(local, tmp_path, monkeypatch):
    other = Project.create(tmp_path / "other")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(other / ".git"))
        task = Decapod(local.path).todo.add("Here").task
    assert local.task(task.id)["title"] == "Here"


def test_agents_and_repositories_work_side_by_side_in_threads(local, tmp_path):
    projects = [local, Project.create(tmp_path / "other").adopt()]
    callers = [(project, agent) for project in projects for agent in ("ann", "bob", "cyd")]

    def work(project, agent):
        repo = Decapod(project.path, agent=agent)
        started = repo.start(title=f"{project.path.name} {agent}")
        Path(started.workspace.path, agent).write_text(project.path.name)
        repo.workspace.commit(cwd=started.workspace.path)
        repo.done(cwd=started.workspace.path)
        repo.land(started.task.id)
        repo.workspace.prune()

    with ThreadPoolExecutor(len(callers)) as threads:
        list(threads.map(work, *zip(*callers, strict=True)))
    for project, agent in callers:
        landed = project.ok("todo", "list", "--state=landed", f"--holder={agent}")["tasks"]
        assert [task["title"] for task in landed] == [f"{project.path.name} {agent}"]
        assert (project / agent).read_text() == project.path.name


def test_threads_share_an_object_and_one_of_them_wins_a_claim(local):
    repo = Decapod(local.path)
    task = repo.todo.add("Wanted").task

    def claim(number):
        assert repo.todo.comment(task.id, f"Number {number}").task.id == task.id
        assert f"Number {number}" in [one.text for one in repo.todo.show(task.id).task.comments]
        try:
            return repo.todo.claim(task.id, agent=f"agent-{number}").task.holder
        except Refused as refusal:
            return refusal.code

    with ThreadPoolExecutor(8) as threads:
        outcomes = list(threads.map(claim, range(8)))
    assert outcomes.count("claim_conflict") == 7
    assert local.task(task.id)["holder"] in outcomes
    assert len(local.task(task.id)["comments"]) == 8


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_an_object_can_be_used_by_other_processes(local, method):
    program = f"""if True:
        import multiprocessing
        from decapod_git.api import Decapod

        repo = Decapod()
        ids = [task.id for task in repo.todo.list().tasks]

        def titles(given):
            given = given or repo
            return {{given.todo.show(id).task.title for id in ids * 20}}

        if __name__ == "__main__":
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                print(*pool.map(titles, [None, None, repo]), titles(repo))
    """
    local.add("One")
    local.write({"../program.py": program})
    ran = local.run(sys.executable, "../program.py")
    assert (ran.status, ran.output) == (0, "{'One'} {'One'} {'One'} {'One'}\n")


def test_a_fork_takes_no_lock_of_another_threads_call_with_it(local):
    program = """if True:
        import multiprocessing, threading
        from decapod_git.api import Decapod

        repo = Decapod()
        written = threading.Semaphore(0)

        def write():
            while True:
                repo.todo.add("A task")
                written.release()

        threading.Thread(target=write, daemon=True).start()
        for _ in range(5):
            with multiprocessing.get_context("fork").Pool(1):
                while written.acquire(blocking=False):
                    pass
                assert written.acquire(timeout=20) and written.acquire(timeout=20)
    """
    ran = local.run(sys.executable, "-W", "ignore::DeprecationWarning", "-c", program)
    assert ran.status == 0, ran.output


def children():
    return {
        pid
        for file in Path("/proc/self/task").glob("*/children")
        for pid in file.read_text().split()
    }


def test_git_ends_when_the_object_is_closed_or_dropped(local):
    before = children()
    with Decapod(local.path) as repo:
        repo.status()
        assert len(children() - before) == 1
    assert children() <= before
    repo.status()
    del repo
    assert children() <= before


def test_ctrl_c_stops_the_gate_and_is_raised_as_usual(plain):
    workspace = plain.adopt(held_gate.POLICY).work({"a": "a"})
    held_gate.hold()
    program = """if True:
        import signal
        from decapod_git.api import Decapod
        signal.signal(signal.SIGINT, signal.default_int_handler)
        repo = Decapod()
        try:
            repo.done()
        except KeyboardInterrupt:
            print(repo.todo.list().tasks[0].state)
    """
    argv = [sys.executable, "-c", program]
    with subprocess.Popen(argv, cwd=workspace.path, stdout=subprocess.PIPE, text=True) as child:
        held_gate.until_begun()
        child.send_signal(signal.SIGINT)
        assert child.stdout.read() == "claimed\n"
    with pytest.raises(ProcessLookupError):
        os.kill(held_gate.runs()[0], 0)


def test_work_leaves_the_programs_own_signal_handler_in_charge(local):
    task = local.add()
    local.git("config", "decapod.worker", held_gate.COMMAND)
    held_gate.hold()
    program = """if True:
        import signal, sys
        from decapod_git.api import Decapod
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
        Decapod().work()
    """
    with subprocess.Popen([sys.executable, "-c", program], cwd=local.path) as child:
        held_gate.until_begun()
        child.terminate()
    assert child.returncode == 7
    assert local.task(task)["holder"] is None


def test_a_read_that_ctrl_c_cut_short_does_not_answer_the_next(local, monkeypatch):
    first, second = local.add("First"), local.add("Second")
    repo = Decapod(local.path)
    repo.todo.show(first)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ObjectReader, "_read_answer", interrupt)
        repo.todo.list()
    assert repo.todo.show(second).task.title == "Second"


def test_the_example_lands_what_passes_and_escalates_what_does_not(local):
    easy = local.add("easy")
    later = local.add("later", "--depends-on", easy)
    learning = local.add("learning")
    hopeless = local.add("hopeless")
    agent = """
        read title
        echo fine > src/$title
        [ $title = learning ] && ! grep -q Refused && echo broken > src/$title
        [ $title = hopeless ] && echo broken > src/$title
    """
    assert "Name a program" in local.run(sys.executable, EXAMPLE, "no-such-agent").stderr
    ran = local.run(sys.executable, EXAMPLE, "sh", "-c", agent)
    assert "The gate tests did not pass" in local.task(hopeless)["escalation"]
    assert ran.status == 0, ran.output
    outcomes = dict(line.split() for line in ran.stdout.splitlines())
    assert outcomes == {easy: "landed", later: "landed", learning: "landed", hopeless: "escalated"}
    assert local.git("ls-tree", "--name-only", "main:src").split() == [
        "app.txt",
        "easy",
        "later",
        "learning",
    ]
