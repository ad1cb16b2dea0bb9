"""Reading objects through one `git cat-file`, which sees alternates, promisors and a running gc."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from decapod_git.errors import Fault
from decapod_git.git.process import Worktree

if TYPE_CHECKING:
    from subprocess import Popen

TREE_MODE = 0o40000
FILE_MODE = 0o100644
# So few requests at a time fit any pipe, so writing them never waits on reading the replies.
_BATCH = 64
_WORTH_A_LISTING = 10
_SHA1_DIGITS = 40
_NO_OBJECT = (b" missing\n", b" ambiguous\n", b" submodule\n")


class Info(Struct, frozen=True):
    oid: str
    kind: str
    size: int


class CommitHeader(NamedTuple):
    tree: str
    parents: list[str]


class _Answer(Struct, frozen=True):
    info: Info
    content: bytes


def _entries(answer: _Answer | None) -> dict[str, tuple[int, str]]:
    if answer is None or answer.info.kind != "tree":
        return {}
    id_bytes = len(answer.info.oid) // 2
    entries = re.findall(rb"(\d+) ([^\0]+)\0(.{%d})" % id_bytes, answer.content, re.DOTALL)
    return {os.fsdecode(entry): (int(mode, 8), oid.hex()) for mode, entry, oid in entries}


class ObjectReader:
    """An object's name is anything that git takes for one, such as `COMMIT:PATH`.

    Do not name a staged file: git reads the index once, and this process may outlive a call.
    """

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

    def _ask(self, verb: str, names: Sequence[str]) -> list[_Answer | None]:
        requests = self.start().stdin
        assert requests
        try:
            with suppress(BrokenPipeError):
                requests.write(os.fsencode("".join(f"{verb} {name}\n" for name in names)))
                requests.flush()
            return [self._read_answer(verb, name) for name in names]
        except BaseException:
            # After Ctrl-C, replies that were left unread would answer the next questions.
            self.close()
            raise

    def _read_answer(self, verb: str, name: str) -> _Answer | None:
        replies = self.start().stdout
        assert replies
        header = replies.readline()
        if not header:
            message = f"git could not read {name}. Run `git fsck` to see what is damaged."
            raise Fault("git_failed", message)
        if header.endswith(_NO_OBJECT):
            return None
        oid, kind, size = header.decode().split()
        info = Info(oid, kind, int(size))
        if verb == "info":
            return _Answer(info, b"")
        content = replies.read(info.size)
        replies.read(1)  # a newline
        return _Answer(info, content)

    def _ask_in_batches(self, verb: str, names: Sequence[str]) -> Iterator[_Answer | None]:
        """Each batch is read whole, so the caller may ask for other objects meanwhile."""
        for start in range(0, len(names), _BATCH):
            yield from self._ask(verb, names[start : start + _BATCH])

    def info(self, name: str) -> Info | None:
        return next(self.info_many([name]))

    def info_many(self, names: Sequence[str]) -> Iterator[Info | None]:
        for answer in self._ask_in_batches("info", names):
            yield answer.info if answer else None

    def read(self, name: str) -> bytes | None:
        return next(self.read_many([name]))

    def read_many(self, names: Sequence[str]) -> Iterator[bytes | None]:
        for answer in self._ask_in_batches("contents", names):
            yield answer.content if answer else None

    def read_paths(self, commit: str, paths: Sequence[str]) -> Iterator[bytes | None]:
        """Files of one commit."""
        if len(paths) < _WORTH_A_LISTING:
            return self.read_many([f"{commit}:{path}" for path in paths])
        # Git would inflate the commit, and every folder on the way, again for each file.
        listings: dict[str, dict[str, tuple[int, str]]] = {}
        names = []
        for path in paths:
            folder, _, file_name = path.rpartition("/")
            above, _, folder_name = folder.rpartition("/")
            if above not in listings:
                listings[above] = self.tree(f"{commit}:{above}")
            mode, oid = listings[above].get(folder_name, (0, ""))
            if mode == TREE_MODE:
                names.append(f"{oid}:{file_name}")
            else:
                names.append(f"{commit}:{path}")
        return self.read_many(names)

    def corrupt(self, oids: Sequence[str]) -> Iterator[str]:
        """Those whose content does not have that hash. Git does not check this when it reads."""
        import hashlib

        for oid, answer in zip(oids, self._ask_in_batches("contents", oids), strict=True):
            if answer is None:
                yield oid
                continue
            algorithm = "sha1" if len(oid) == _SHA1_DIGITS else "sha256"
            header = f"{answer.info.kind} {answer.info.size}\0".encode()
            if hashlib.new(algorithm, header + answer.content).hexdigest() != oid:
                yield oid

    def has_commit(self, oid: str) -> bool:
        info = self.info(oid)
        return info is not None and info.kind == "commit"

    def commit(self, oid: str) -> CommitHeader:
        (answer,) = self._ask("contents", [oid])
        if answer is None or answer.info.kind != "commit":
            raise Fault("missing_object", f"The commit {oid} is not in this repository.")
        header = answer.content.partition(b"\n\n")[0]
        tree, *parents = re.findall(rb"^(?:tree|parent) (\w+)$", header, re.MULTILINE)
        return CommitHeader(tree.decode(), [parent.decode() for parent in parents])

    def first_parent(self, oid: str) -> str | None:
        parents = self.commit(oid).parents
        return parents[0] if parents else None

    def tree(self, name: str) -> dict[str, tuple[int, str]]:
        """Name -> (mode, id). Empty if there is no such tree."""
        return next(self.trees([name]))

    def trees(self, names: Sequence[str]) -> Iterator[dict[str, tuple[int, str]]]:
        for answer in self._ask_in_batches("contents", names):
            yield _entries(answer)

    def close(self) -> None:
        process = self._process
        self._process = None
        if process:
            process.kill()
            # Leaving the `with` closes its pipes and waits for it.
            with suppress(BrokenPipeError), process:
                pass
