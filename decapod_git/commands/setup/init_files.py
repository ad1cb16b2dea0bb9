"""The files of `init`: working out what they should hold, writing them, and committing them."""

import hashlib
import shlex
from pathlib import Path

import msgspec

from decapod_git import files
from decapod_git.commands.setup.new_policy import new_policy
from decapod_git.errors import BadInput
from decapod_git.git import checkouts, workfiles
from decapod_git.git.repo import Repo
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.model import POLICY_FILE, Gate, parse
from decapod_git.subsystems.policy.trunk import has_policy
from decapod_git.subsystems.setup import commit_messages, hooks, project_files, silenced
from decapod_git.subsystems.workspace import worktrees
from decapod_git.text import some


class Plan(msgspec.Struct):
    """What each file should hold, by its name. `choices` says what was guessed."""

    contents: dict[str, bytes] = {}
    choices: list[str] = []
    left_out: list[str] = []


def plan(caller: Caller, gates: list[Gate], report: Report) -> Plan:
    """Work every file out, so that a refusal comes before anything is written."""
    repo = caller.clone.repo
    trunk = caller.clone.trunk
    policy_path = repo.path / POLICY_FILE
    if policy_path.exists():
        planned = Plan({POLICY_FILE: _with_gates(caller, policy_path.read_bytes(), gates, report)})
    elif not trunk.rules.commit:
        new = new_policy(caller, gates)
        planned = Plan({POLICY_FILE: new.content}, new.choices, new.left_out)
    elif gates:
        message = f"{trunk.name} has a policy that this branch lacks. Merge {trunk.name} first."
        raise BadInput("bad_params", message)
    else:
        return Plan()
    # A project that has adopted the tool has the files that it wants.
    if not has_policy(repo, trunk.remote):
        planned.contents |= _guidance_files(repo.path, report)
    elif _may_renew_the_block(caller):
        content = project_files.with_block("AGENTS.md", _read(repo.path / "AGENTS.md"))
        planned.contents["AGENTS.md"] = content
    return planned


def _may_renew_the_block(caller: Caller) -> bool:
    """Only in a workspace, from where it can land. In a new clone `init` changes no file."""
    repo = caller.clone.repo
    path = repo.path / "AGENTS.md"
    if not repo.is_linked or path.is_symlink() or not (repo.path / POLICY_FILE).exists():
        return False
    if caller.branch in (None, caller.clone.trunk.name):
        return False
    return project_files.has_an_old_block(_read(path))


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _guidance_files(top: Path, report: Report) -> dict[str, bytes]:
    contents = {}
    for name, text in project_files.WHOLE_FILES.items():
        contents[name] = _read(top / name) or text.encode()
    agents_file = (top / "AGENTS.md").resolve()
    for name in project_files.BLOCKS:
        target = (top / name).resolve()
        if not target.is_relative_to(top):
            note = f"{name} is a link that leaves the repository, so it was left alone."
            report.notes.append(note)
        elif name == "AGENTS.md" or target != agents_file:
            contents[str(target.relative_to(top))] = project_files.with_block(name, _read(target))
    return contents


def _with_gates(caller: Caller, content: bytes, gates: list[Gate], report: Report) -> bytes:
    """An existing policy, with the gates that it lacks added."""
    commands = {gate.name: gate.run for gate in parse(content, POLICY_FILE).gate}
    differing = [gate.name for gate in gates if commands.get(gate.name, gate.run) != gate.run]
    if differing:
        report.notes.append(
            f"{POLICY_FILE} keeps its own command for {some(differing)}. "
            "Edit the file to change it."
        )
    new = [gate for gate in gates if gate.name not in commands]
    if not new:
        return content
    if not caller.clone.trunk.is_adopting:
        worktrees.require_own_worktree(caller)
        report.notes.append(
            "The new gate is in force once a person has approved this change and it has landed."
        )
    content = project_files.appended(content, project_files.gate_tables(new).encode())
    parse(content, POLICY_FILE)
    return content


def overtaken(clone: Clone) -> list[str]:
    """A note on the files of an earlier `init`, if the remote's trunk has a policy by now."""
    repo = clone.repo
    if not has_policy(repo, clone.trunk.remote) or has_policy(repo, repo.commit_of("HEAD")):
        return []
    uncommitted = workfiles.uncommitted(repo.path, every_file=True)
    if POLICY_FILE not in uncommitted:
        return []
    names = [name for name in project_files.OWN_FILES if name in uncommitted]
    stash = shlex.join(["git", "-C", str(repo.path), "stash", "--include-untracked", "--", *names])
    return [
        f"{clone.trunk.name} has a policy already, so the uncommitted one here is not in force, "
        f"and its files will stop `land` and `git pull`. `{stash}` puts them aside."
    ]


def back_up_edited_blocks(repo: Repo, contents: dict[str, bytes], report: Report) -> None:
    """Copy each file whose marked block is about to lose text that git cannot give back."""
    head = repo.commit_of("HEAD")
    for name, content in contents.items():
        present = _read(repo.path / name)
        if not project_files.loses_text(present, content, _committed(repo, head, name)):
            continue
        checksum = hashlib.sha256(present).hexdigest()[:12]
        backup = repo.private_dir / "replaced" / f"{checksum}-{Path(name).name}"
        files.replace_file(backup, present)
        report.notes.append(
            f"{name} had uncommitted text inside the block that `init` rewrites. "
            f"The file as it was is kept at {backup}. Put your own text outside the marks."
        )


def write(path: Path, content: bytes) -> str | None:
    """Give the file this content. Says `wrote` or `updated`, or None if it had it already."""
    verb = "wrote"
    if path.exists():
        if path.read_bytes() == content:
            return None
        verb = "updated"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return verb


def commit(
    caller: Caller, names: list[str], report: Report, message: str | None = None
) -> list[str]:
    """Commit those of the files that differ from HEAD, and give their names."""
    repo = caller.clone.repo
    head = repo.commit_of("HEAD")
    changed = _changed_by_init(repo, head, names, report)
    if not changed:
        return []
    if not caller.clone.trunk.is_adopting and hooks.are_installed(repo):
        worktrees.require_own_worktree(caller)
    subject = "Adopt git decapod"
    if has_policy(repo, head):
        subject = "Update git decapod's files"
    wording = commit_messages.choose(repo, subject, given=message)
    checkouts.stage(repo.path, only=changed)
    silenced.check_commit(repo, only=changed)
    checkouts.commit(repo.path, wording.message, only=changed)
    return changed


def _changed_by_init(repo: Repo, head: str | None, names: list[str], report: Report) -> list[str]:
    changed = []
    for name in names:
        committed = _committed(repo, head, name).replace(b"\r\n", b"\n")
        present = (repo.path / name).read_bytes().replace(b"\r\n", b"\n")
        if _has_users_text(name, present, committed):
            note = f"{name} has uncommitted text of yours, so it was left out of the commit."
            report.notes.append(note)
        elif present != committed or not _is_committed(repo, head, name):
            changed.append(name)
    return changed


def _is_committed(repo: Repo, head: str | None, name: str) -> bool:
    return head is not None and repo.objects.info(f"{head}:{name}") is not None


def _committed(repo: Repo, head: str | None, name: str) -> bytes:
    if head is None:
        return b""
    return repo.objects.read(f"{head}:{name}") or b""


def _has_users_text(name: str, present: bytes, committed: bytes) -> bool:
    if name not in project_files.BLOCKS:
        return False
    return present not in (committed, project_files.with_block(name, committed))
