"""Starting a client in a network namespace that has only the loopback interface.

Run as a program, inside the namespace, this opens the model's port, hands the socket to the test
outside, and becomes the client.
"""

import fcntl
import os
import signal
import socket
import struct
import subprocess
import sys
from contextlib import contextmanager, suppress

_ADDRESS = ("127.0.0.1", 8411)  # always free, since each client has its own namespace
URL = "http://{}:{}".format(*_ADDRESS)
UNSHARE = ("unshare", "--map-root-user", "--net")
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 1


@contextmanager
def started(argv, folder, env, log):
    """Gives the client's process, and the socket on which it will call its model."""
    ours, theirs = socket.socketpair()
    with theirs, log.open("ab") as output:
        process = subprocess.Popen(
            [*UNSHARE, sys.executable, "-I", __file__, str(theirs.fileno()), *argv],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
    try:
        with ours:
            _, descriptors, _, _ = socket.recv_fds(ours, 1, 1)
        assert descriptors, f"No network namespace could be made: {log.read_text()}"
        with socket.socket(fileno=descriptors[0]) as listener:
            yield process, listener
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _become(channel, argv):
    with socket.socket() as listener, socket.socket(fileno=channel) as test:
        fcntl.ioctl(listener, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        listener.bind(_ADDRESS)
        listener.listen()
        socket.send_fds(test, [b"."], [listener.fileno()])
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited
    os.execv(argv[0], argv)


if __name__ == "__main__":
    _become(int(sys.argv[1]), sys.argv[2:])
