"""Reading objects through one `git cat-file` process, which also sees alternates, promisors and a running gc."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from decapod_git.errors import Fault
from decapod_git.git.process import Worktree

if TYPE_CHECKING:
    from subprocess import Popen

TREE_MODE = 0o40000
FILE_MODE = 0o100644
# Requests are sent this many at a time: few enough to fit any pipe, so that writing never waits on reading.
_BATCH = 64


class Info(NamedTuple):
    oid: str
    kind: str
    size: int


class CommitHeader(NamedTuple):
    tree: str
    parents: list[str]


class ObjectReader:
    def __init__(self, worktree: Worktree) -> None:
        self._worktree = worktree
        self._process: Popen[bytes] | None = None

    def start(self) -> "Popen[bytes]":
        if self._process is None:
            self._process = self._worktree.spawn("cat-file", "--batch-command", quiet=True)
        return self._process

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def _ask(self, verb: str, names: Sequence[str]) -> list[tuple[Info, bytes] | None]:
        requests, replies = self.start().stdin, self.start().stdout
        assert requests and replies
        with suppress(BrokenPipeError):
            requests.write(os.fsencode("".join(f"{verb} {name}\n" for name in names)))
            requests.flush()
        answers: list[tuple[Info, bytes] | None] = []
        for name in names:
            header = replies.readline()
            if not header:
                self.close()
                raise Fault(
                    "git_failed",
                    f"git could not read {name}. Run `git fsck` to see what is damaged.",
                )
            if header.endswith((b" missing\n", b" ambiguous\n", b" submodule\n")):
                answers.append(None)
                continue
            oid, kind, size = header.decode().split()
            answers.append(
                (
                    Info(oid, kind, int(size)),
                    replies.read(int(size) + 1)[:-1] if verb != "info" else b"",
                )
            )
        return answers

    def info(self, name: str) -> Info | None:
        return next(self.info_many([name]))

    def info_many(self, names: Sequence[str]) -> Iterator[Info | None]:
        for start in range(0, len(names), _BATCH):
            yield from [
                answer[0] if answer else None
                for answer in self._ask("info", names[start : start + _BATCH])
            ]

    def read(self, name: str) -> bytes | None:
        return next(self.read_many([name]))

    def read_many(self, names: Sequence[str]) -> Iterator[bytes | None]:
        for start in range(0, len(names), _BATCH):
            yield from [
                answer[1] if answer else None
                for answer in self._ask("contents", names[start : start + _BATCH])
            ]

    def corrupt(self, oids: Sequence[str]) -> Iterator[str]:
        """Those whose content does not have that hash. Git does not check this when it reads."""
        import hashlib

        for start in range(0, len(oids), _BATCH):
            batch = oids[start : start + _BATCH]
            for oid, answer in zip(batch, self._ask("contents", batch), strict=True):
                stored = (
                    b"%b %d\0%b" % (answer[0].kind.encode(), answer[0].size, answer[1])
                    if answer
                    else b""
                )
                if hashlib.new("sha1" if len(oid) == 40 else "sha256", stored).hexdigest() != oid:
                    yield oid

    def has_commit(self, oid: str) -> bool:
        info = self.info(oid)
        return info is not None and info.kind == "commit"

    def commit(self, oid: str) -> CommitHeader:
        answer = self._ask("contents", [oid])[0]
        if answer is None or answer[0].kind != "commit":
            raise Fault("missing_object", f"The commit {oid} is not in this repository.")
        tree, *parents = re.findall(
            rb"^(?:tree|parent) (\w+)$", answer[1].partition(b"\n\n")[0], re.MULTILINE
        )
        return CommitHeader(tree.decode(), [parent.decode() for parent in parents])

    def tree(self, name: str) -> dict[str, tuple[int, str]]:
        """Name -> (mode, id). Empty if there is no such tree."""
        answer = self._ask("contents", [name])[0]
        if answer is None or answer[0].kind != "tree":
            return {}
        entries = re.findall(
            rb"(\d+) ([^\0]+)\0(.{%d})" % (len(answer[0].oid) // 2), answer[1], re.DOTALL
        )
        return {os.fsdecode(entry): (int(mode, 8), oid.hex()) for mode, entry, oid in entries}

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(BrokenPipeError), process:
                pass
