"""Reading every file under a folder of a commit, in little memory."""

import os
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import IO

from decapod_git.errors import Fault
from decapod_git.git.process import GitError, Worktree, text_of

# The requests of so few files fit any pipe, so writing them never waits on reading the replies.
_BATCH = 48
_BLOB = re.compile(rb"\d+ blob (\w+)\t([^\0]+)\0")

_Files = dict[str, bytes | None]
_Listed = Sequence[re.Match[bytes]]


def files_under(worktree: Worktree, commit: str, folder: str) -> Generator[_Files, None, None]:
    """Path -> content, in batches. Git reads the next one while the caller works on this one."""
    listing = worktree.attempt("ls-tree", "-r", "-z", "--full-tree", commit, "--", f"{folder}/")
    if listing.returncode:
        raise GitError("ls-tree", text_of(listing.stderr))
    blobs = _BLOB.finditer(listing.stdout)
    process = worktree.spawn("cat-file", "--batch-command", "--buffer", quiet=True)
    assert process.stdin
    assert process.stdout
    with suppress(BrokenPipeError), process:
        try:
            asked = _ask(process.stdin, blobs)
            while asked:
                files = _read(process.stdout, asked)
                asked = _ask(process.stdin, blobs)
                yield files
        finally:
            process.kill()


def _ask(requests: IO[bytes], blobs: Iterator[re.Match[bytes]]) -> _Listed:
    batch = list(islice(blobs, _BATCH))
    lines = [b"contents %s\n" % blob[1] for blob in batch]
    with suppress(BrokenPipeError):  # reading the reply will tell
        requests.write(b"".join(lines) + b"flush\n")
        requests.flush()
    return batch


def _read(replies: IO[bytes], batch: _Listed) -> _Files:
    files: _Files = {}
    for blob in batch:
        path = os.fsdecode(blob[2])
        header = replies.readline()
        if header.endswith(b" missing\n"):
            files[path] = None
            continue
        if header:
            files[path] = replies.read(int(header.rpartition(b" ")[2]))
        if replies.read(1) != b"\n":
            message = f"git could not read {path}. Run `git fsck` to see what is damaged."
            raise Fault("git_failed", message)
    return files
