"""Nothing that a gate, a setup command or a worker started outlives the run."""

import fcntl
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from decapod_git.subsystems.proof import process

from support.waiting import until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has subreapers")

# Each runs `stray`, which says that it has begun and then stays for half a minute.
ESCAPES = [
    "sh {stray}",
    "timeout 30 sh {stray}",
    "setsid sh {stray}",
    "(setsid sh -c 'sh {stray} &' &)",
    "env -i setsid /bin/sh {stray}",
    "setsid sh -c \"trap '' TERM HUP; setsid sh {stray} & wait\"",
]
FORKING = {
    "many children": "while time.time() < end and os.fork(): time.sleep(0.005)\nos.setsid()",
    "a chain": "while time.time() < end and not os.fork(): os.setsid(); time.sleep(0.005)",
    "hopping": "while time.time() < end: os.fork() and os._exit(0)",
    "hopping sessions": "while time.time() < end: os.fork() and os._exit(0); os.setsid()",
}


class Strays:
    """Processes that keep a FIFO open, so that its end shows that the last of them is dead."""

    def __init__(self, folder):
        self.fifo = folder / "fifo"
        self.begun = folder / "begun"
        os.mkfifo(self.fifo)
        self.begun.touch()
        self.reading = os.open(self.fifo, os.O_RDONLY | os.O_NONBLOCK)
        stray = folder / "stray"
        stray.write_text(f"echo >> {self.begun}; exec sleep 30\n")
        lines = [f"{escape.format(stray=stray)} &" for escape in ESCAPES]
        wait = f"until [ $(wc -l < {self.begun}) -ge {len(ESCAPES)} ]; do sleep 0.01; done"
        script = folder / "escape"
        script.write_text("\n".join([f"exec 9> {self.fifo}", *lines, wait]))
        self.start = f"sh {script}"

    def have_begun(self):
        return len(self.begun.read_text()) >= len(ESCAPES)

    def are_dead(self):
        try:
            return os.read(self.reading, 1) == b""
        except BlockingIOError:
            return False


@pytest.fixture
def strays(tmp_path):
    made = Strays(tmp_path)
    yield made
    os.close(made.reading)


@pytest.fixture
def run(tmp_path):
    def run_script(script, seconds=20, env=os.environ, hold=(), **options):
        command = process.Command(["/bin/sh", "-c", script], env, **options)
        return process.run(command, tmp_path, tmp_path / "log", seconds, lambda: None, hold)

    return run_script


def gate(script):
    return f'[[gate]]\nname = "tests"\nrun = "{script}"\n'


def caller(script, folder, afterwards=()):
    """A process that holds the lock `lock` and runs the script."""
    program = f"""
import fcntl, os, pathlib
from decapod_git.subsystems.proof import process
lock = os.open("lock", os.O_CREAT | os.O_RDWR)
fcntl.flock(lock, fcntl.LOCK_EX)
command = process.Command(["/bin/sh", "-c", {script!r}], os.environ, {afterwards!r})
process.run(command, pathlib.Path(), pathlib.Path("log"), 30, lambda: None, [lock])
"""
    path = folder / "caller.py"
    path.write_text(program)
    return [sys.executable, str(path)]


def test_a_gate_that_passes_leaves_nothing(plain, strays):
    plain.adopt(gate(strays.start)).verified({"a": "a"})
    assert strays.have_begun() and strays.are_dead()


def test_a_setup_command_leaves_nothing(plain, strays):
    plain.adopt(f'[workspace]\nsetup = "{strays.start}"\n' + gate("true"))
    plain.start(plain.add())
    assert strays.have_begun() and strays.are_dead()


def test_a_worker_leaves_nothing(local, strays):
    local.add()
    local.git("config", "decapod.worker", f"{strays.start}; exit 1")
    local.call("work", "--tries", "1")
    assert strays.have_begun() and strays.are_dead()


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_done_leaves_nothing(plain, strays, kill, ending):
    workspace = plain.adopt(gate(f"{strays.start}; timeout 30 sleep 30")).work({"a": "a"})
    with subprocess.Popen(["git-decapod", "done"], cwd=workspace.path, process_group=0) as done:
        until(strays.have_begun)
        assert not strays.are_dead()
        kill(done.pid, ending)
    until(strays.are_dead, seconds=10)


def test_a_timeout_leaves_nothing(run, strays):
    assert run(f"{strays.start}; sleep 30", seconds=1).status is None
    assert strays.have_begun() and strays.are_dead()


@pytest.mark.parametrize("loop", FORKING.values(), ids=FORKING)
def test_processes_that_keep_forking_are_caught(run, strays, tmp_path, loop):
    (tmp_path / "forking.py").write_text(
        "import os, signal, time\n"
        "signal.signal(signal.SIGTERM, signal.SIG_IGN)\n"
        "os.setsid()\n"
        "end = time.time() + 10\n"
        "open('forking', 'w').close()\n"
        f"{loop}\n"
        "time.sleep(max(0, end - time.time()))\n"
    )
    began = time.monotonic()
    wait = "until [ -e forking ]; do sleep 0.01; done; sleep 0.1"
    assert run(f"{sys.executable} -S forking.py 9> {strays.fifo} & {wait}").status == 0
    assert strays.are_dead()
    assert time.monotonic() - began < 8


def test_a_stray_may_remove_its_lock_file(run, tmp_path):
    stray = "trap 'rm gc.lock; exit' TERM; touch gc.lock; sleep 30 & wait"
    ended = run(f'setsid sh -c "{stray}" & until [ -e gc.lock ]; do sleep 0.01; done')
    assert ended.status == 0 and not (tmp_path / "gc.lock").exists()


def test_other_runs_and_other_children_are_left_alone(run, strays, tmp_path):
    script = f"{strays.start}; until [ -e finish ]; do sleep 0.01; done"
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as ours, ThreadPoolExecutor() as pool:
        other = pool.submit(run, script)
        until(strays.have_begun)
        assert run("setsid sleep 30 & sleep 0.05").status == 0
        assert ours.poll() is None and not other.done() and not strays.are_dead()
        (tmp_path / "finish").touch()
        assert other.result().status == 0


def test_locks_are_held_until_all_is_dead_and_cleaned_up(strays, tmp_path):
    argv = caller(f"{strays.start}; sleep 30", tmp_path, ["touch", str(tmp_path / "cleaned")])
    with subprocess.Popen(argv, cwd=tmp_path) as killed:
        until(strays.have_begun)
        killed.kill()
    with open(tmp_path / "lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
    assert strays.are_dead() and (tmp_path / "cleaned").exists()


def test_a_run_inside_a_stopped_run_still_cleans_up(run, strays, tmp_path):
    slow = ["sh", "-c", f"sleep 0.6; touch {tmp_path}/cleaned"]
    inner = " ".join(caller(f"{strays.start}; touch ready; sleep 30", tmp_path, slow))
    assert run(f"{inner} & until [ -e ready ]; do sleep 0.01; done").status == 0
    assert strays.are_dead() and (tmp_path / "cleaned").exists()


def test_a_killed_supervisor_gives_no_verdict_and_the_group_still_dies(run, strays, tmp_path):
    script = f"exec 9> {strays.fifo}; sleep 0.3; kill -s KILL $PPID; sleep 30"
    ended = run(script, afterwards=["touch", str(tmp_path / "cleaned")])
    assert ended.status in process.NOT_RUNNABLE and (tmp_path / "cleaned").exists()
    until(strays.are_dead, seconds=10)


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("exit 3", 3),
        ("/dev/null", 126),
        ("no-such-program", 127),
        ("kill -s TERM $$", -signal.SIGTERM),
        ("kill -s PIPE $$", -signal.SIGPIPE),
        ("kill -s KILL 0", -signal.SIGKILL),
        ("kill -s TERM $PPID; exit 4", 4),
    ],
)
def test_the_exit_status_is_the_commands_own(run, script, status):
    assert run(script).status == status


def test_an_orphan_that_ends_is_reaped_during_the_run(run):
    script = "(sleep 0.05 & echo $! > id); while kill -0 $(cat id); do sleep 0.01; done"
    assert run(script, seconds=10).status == 0


def test_the_command_gets_its_input_and_environment_and_nothing_else(run, tmp_path):
    (tmp_path / "input").write_text("given\n")
    with open(tmp_path / "lock", "w") as lock:
        script = "cat; cat /proc/$$/environ; ls /proc/$$/fd; true"
        run(script, env={"A": "\udcff"}, hold=[lock.fileno()], stdin=tmp_path / "input")
    assert (tmp_path / "log").read_bytes() == b"given\nA=\xff\x000\n1\n2\n"


def test_a_command_that_cannot_be_started_says_why(run, tmp_path):
    assert run("true", env={"A": "\0"}).status == 126
    assert "null byte" in process.tail(tmp_path / "log")
