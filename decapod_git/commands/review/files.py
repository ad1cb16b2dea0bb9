"""A change's files in the order in which a person should read them."""

from typing import Literal

from msgspec import Struct

from decapod_git.git import file_patches
from decapod_git.git.file_patches import FilePatch
from decapod_git.git.history import FileChange
from decapod_git.subsystems.evidence import paths
from decapod_git.subsystems.proof.approvals import stored_name
from decapod_git.subsystems.proof.change import Change

Role = Literal["guarded", "test", "code", "document"]
# What decides whether a change passes comes first, since a shortcut would hide there.
ROLES: tuple[Role, ...] = ("guarded", "test", "code", "document")
MOST_PATCH_LENGTH = 300_000
MOST_DIFF_LENGTH = 2_000_000


class File(Struct):
    """`left_out` says why the diff does not have it. `approved` is set for a guarded file."""

    path: str
    role: Role
    status: Literal["added", "changed", "renamed", "deleted"]
    old_path: str | None
    added: int
    removed: int
    approved: bool | None
    left_out: str | None


def _roles(change: Change) -> dict[str, Role]:
    guarded = {*change.guarded(), *change.policy_edit}
    pinned = set(
        change.matching([glob for gate in change.rules.policy.gate for glob in gate.pinned])
    )
    roles: dict[str, Role] = {}
    for file in change.files:
        if file in guarded:
            roles[file.path] = "guarded"
        elif file in pinned or paths.is_of_the_tests(file.path):
            roles[file.path] = "test"
        elif paths.is_a_document(file.path):
            roles[file.path] = "document"
        else:
            roles[file.path] = "code"
    return roles


def _described(change: Change, patch: FilePatch, parts: list[FileChange], role: Role) -> File:
    """`parts` has two entries for a rename."""
    file = File(
        stored_name(patch.path),
        role,
        "changed",
        None,
        patch.added,
        patch.removed,
        None,
        patch.left_out,
    )
    if patch.old_path:
        file.status = "renamed"
        file.old_path = stored_name(patch.old_path)
    elif parts[0].old is None:
        file.status = "added"
    elif parts[0].new is None:
        file.status = "deleted"
    if role == "guarded":
        file.approved = not change.unapproved([one for one in change.guarded() if one in parts])
    return file


def with_patches(change: Change, most_length: int = MOST_DIFF_LENGTH) -> list[tuple[File, str]]:
    """Each changed file with its patch, which is empty where it is left out."""
    roles = _roles(change)
    by_path = {file.path: file for file in change.files}
    in_order = sorted(change.files, key=lambda file: ROLES.index(roles[file.path]))
    described = []
    for patch in file_patches.of(change.repo, change.base, change.commit, in_order):
        names = [name for name in (patch.path, patch.old_path) if name in by_path]
        role = min((roles[name] for name in names), key=ROLES.index)
        file = _described(change, patch, [by_path[name] for name in names], role)
        described.append((file, stored_name(patch.text)))
    described.sort(key=lambda pair: ROLES.index(pair[0].role))

    room = most_length
    found = []
    for file, text in described:
        if len(text) > min(room, MOST_PATCH_LENGTH):
            file.left_out = "too long"
            found.append((file, ""))
        else:
            room -= len(text)
            found.append((file, text))
    return found
