"""The init and uninstall operations."""

import re
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct

from decapod_git.commands.sync import join_if_shared
from decapod_git.errors import BadInput, Fault, Step
from decapod_git.git import checkouts, scratch, workfiles
from decapod_git.git.process import GitError
from decapod_git.git.repo import OLDEST_GIT, Repo, home_key
from decapod_git.reports import Report
from decapod_git.subsystems.caller.identity import Caller
from decapod_git.subsystems.declare import Reply, about
from decapod_git.subsystems.policy.model import POLICY_FILE, Gate, Policy, parse
from decapod_git.subsystems.policy.trunk import has_policy
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.setup import hooks, project_files
from decapod_git.subsystems.setup.detect import detect
from decapod_git.subsystems.workspace import pushing, worktrees
from decapod_git.text import one_line, some


class Initialised(Struct):
    actions: list[str]
    files: list[str] = []
    gates: list[Gate] = []
    commit: str | None = None


class Uninstalled(Struct):
    hooks: list[str]


def init(
    session: Session,
    *,
    gate: Annotated[
        list[Annotated[str, about("A gate.", most=10_000)]],
        about("NAME=COMMAND, in place of the detected tests. May be repeated.", most=100),
    ]
    | None = None,
    commit: Annotated[bool, about("Commit the files that init writes, and no others.")] = False,
    strict: Annotated[
        bool, about("Also refuse any local move of a protected branch to an unproven commit.")
    ] = False,
    server: Annotated[
        bool, about("In the repository that people push to: install the pre-receive barrier.")
    ] = False,
) -> Reply[Initialised]:
    """Set this repository up: the policy, the notes for agents, and the hooks. Safe to run again."""
    repo = session.repo
    if repo.version < OLDEST_GIT:
        raise Fault("git_too_old", f"This needs git {'.'.join(map(str, OLDEST_GIT))} or later.")
    if server:
        if gate or commit or strict:
            raise BadInput(
                "bad_params",
                "--server takes no other flag: a server's policy is the one that is pushed to it.",
            )
        return _reply(Initialised(hooks.install(session.repo, session.notes, hooks.SERVER)), [])
    if not repo.has_worktree:
        raise BadInput(
            "no_worktree",
            "There is no worktree here. For a bare repository that people push to, use --server.",
        )
    result = Initialised([])
    contents = _plan_files(session, _parse_gates(gate or []), result)
    with session.ledger.lock():  # a read-only .git is found out before any file is written
        for name, content in contents.items():
            _put(session.repo, name, content, result)
    try:
        if commit:
            _commit(session, list(contents), result)
    except GitError as error:
        message = f"The files are written and staged, and the hooks installed; commit the files yourself. {error.message}"
        raise Fault(
            error.code, message, [Step("status", "See where things stand.")], result=result
        ) from None
    finally:
        result.actions += hooks.install(
            session.repo, session.notes, [*hooks.CLIENT, *(hooks.STRICT if strict else ())]
        )
    if hooks.can_be_displaced(repo):
        session.notes.add(
            "Before git 2.54, an installer such as husky's in `npm install` switches these hooks off. "
            "`start`, `done`, `land` and `doctor` switch them on again."
        )
    session.clone.reread_trunk()
    if remote := join_if_shared(session):
        result.actions.append(f"joined the ledger on {remote}")
    result.gates = (
        parse(contents[POLICY_FILE], POLICY_FILE) if contents else session.trunk.rules.policy
    ).gate
    return _reply(result, _steps(session, result))


def _reply(result: Initialised, steps: list[Step]) -> Reply[Initialised]:
    return Reply(
        result,
        "\n".join(action[0].upper() + action[1:] for action in result.actions) or "Already set up.",
        steps,
        report=Report(touched=result.files),
    )


def _steps(session: Session, result: Initialised) -> list[Step]:
    if not result.gates:
        session.notes.add(
            f"There is no gate yet, so nothing can be verified. Use --gate NAME=COMMAND, or edit {POLICY_FILE}."
        )
    steps = []
    if result.gates and POLICY_FILE in result.files and session.repo.commit_of("HEAD"):
        steps.append(
            Step(
                "proof.run",
                "Try the gate" + (" before you commit the policy." if not result.commit else "."),
            )
        )
    if session.trunk.is_adopting and POLICY_FILE in workfiles.uncommitted(
        session.repo.path, every_file=True
    ):
        return [*steps, Step("init", "Commit the policy.", {"commit": True})]
    return [
        *steps,
        Step("todo.add", "Add a task.", required=["title"]),
        Step("status", "See where things stand."),
    ]


def _parse_gates(given: list[str]) -> list[Gate]:
    gates = []
    for text in given:
        name, _, command = text.partition("=")
        if not re.fullmatch(r"[\w][\w .:-]*", name.strip()) or not command.strip():
            raise BadInput(
                "bad_params",
                f"--gate takes NAME=COMMAND, such as tests='make test', not `{one_line(text)}`.",
            )
        gates.append(Gate(name.strip(), command.strip()))
    return gates


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _plan_files(session: Session, gates: list[Gate], result: Initialised) -> dict[str, bytes]:
    """Everything is worked out, and so can be refused, before anything is written."""
    top, trunk = session.repo.path, session.trunk
    policy = _read(top / POLICY_FILE)
    if (top / POLICY_FILE).exists():
        policy = _with_gates(session, policy, gates)
    elif trunk.rules.commit:
        if gates:
            raise BadInput(
                "bad_params",
                f"{trunk.name} has a policy that this branch lacks. Merge {trunk.name} first.",
            )
        return {}
    else:
        policy = _new_policy(session.caller, gates, result)
    contents = {POLICY_FILE: policy}
    if has_policy(
        session.repo, trunk.remote
    ):  # the project has adopted the tool, and has the files that it wants
        return contents
    contents |= {
        name: _read(top / name) or text.encode() for name, text in project_files.WHOLE_FILES.items()
    }
    targets = {name: (top / name).resolve() for name in project_files.BLOCKS}
    for name, target in targets.items():
        if not target.is_relative_to(top):
            session.notes.add(f"{name} is a link that leaves the repository, so it was left alone.")
        elif name == "AGENTS.md" or target != targets["AGENTS.md"]:
            contents[str(target.relative_to(top))] = project_files.with_block(name, _read(target))
    return contents


def _with_gates(session: Session, content: bytes, gates: list[Gate]) -> bytes:
    known = {gate.name: gate.run for gate in parse(content, POLICY_FILE).gate}
    if differing := [gate.name for gate in gates if known.get(gate.name, gate.run) != gate.run]:
        session.notes.add(
            f"{POLICY_FILE} keeps its own command for {some(differing)}. Edit the file to change it."
        )
    if new := [gate for gate in gates if gate.name not in known]:
        if not session.trunk.is_adopting:
            worktrees.require_own_worktree(session.caller)
            session.notes.add(
                "The new gate is in force once a person has approved this change and it has landed."
            )
        content = project_files.appended(content, project_files.gate_tables(new).encode())
        parse(content, POLICY_FILE)
    return content


def _is_hosted(repo: Repo) -> bool:
    url = repo.config.get(f"remote.{repo.default_remote}.url", "")
    return bool(re.match(r"(?!file:)[^/]+:", url))


def _new_policy(caller: Caller, gates: list[Gate], result: Initialised) -> bytes:
    repo, trunk = caller.clone.repo, caller.clone.trunk
    policy = Policy(land="pr" if _is_hosted(repo) else "local")
    found = None if gates else detect(repo)
    if found:
        result.actions.append(f"chose the gate `{found.gate.run}` ({found.because})")
        result.actions += (
            [f"chose the setup `{found.workspace.setup}`"] if found.workspace.setup else []
        )
        policy = msgspec.structs.replace(policy, workspace=found.workspace)
    name = trunk.name if trunk.tips else caller.branch or trunk.name
    if name not in policy.protected:
        policy.protected.insert(0, name)
    policy.gate.extend([found.gate] if found else gates)
    content = project_files.policy_text(policy).encode()
    parse(content, "The gates given")
    if name != trunk.name:  # else no rule would find it once the policy is only in commits
        repo.set_config("decapod.trunk", name)
    return content


def _put(repo: Repo, name: str, content: bytes, result: Initialised) -> None:
    path = repo.path / name
    if path.exists() and path.read_bytes() == content:
        return
    result.actions.append(f"{'updated' if path.exists() else 'wrote'} {name}")
    result.files.append(name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)


def _commit(session: Session, names: list[str], result: Initialised) -> None:
    repo = session.repo
    head = repo.commit_of("HEAD")
    ours = []
    for name in names:
        committed = ((repo.objects.read(f"{head}:{name}") if head else None) or b"").replace(
            b"\r\n", b"\n"
        )
        present = (repo.path / name).read_bytes().replace(b"\r\n", b"\n")
        if name in project_files.BLOCKS and present not in (
            committed,
            project_files.with_block(name, committed),
        ):
            session.notes.add(
                f"{name} has uncommitted text of yours, so it was left out of the commit."
            )
        elif present != committed:
            ours.append(name)
    if not ours:
        return
    if not session.trunk.is_adopting and hooks.are_installed(repo):
        worktrees.require_own_worktree(session.caller)
    checkouts.commit(
        repo.path,
        "Adopt git decapod" if not has_policy(repo, head) else "Update git decapod's files",
        only=ours,
    )
    result.commit = session.clone.commit("HEAD")
    result.actions.append(f"committed {some(ours)} as {result.commit[:12]}")


def uninstall(session: Session) -> Reply[Uninstalled]:
    """Put the hooks and git's config back as they were. The refs, the tracked files and the workspaces stay."""
    from decapod_git.subsystems.proof import checkout

    repo = session.repo
    removed = hooks.installed(repo)
    hooks.remove(repo)
    pushing.forget(repo)
    for key in ("decapod.trunk", *map(home_key, repo.remotes)):
        repo.set_config(key, None)
    scratch.remove(checkout.folder_of(repo))
    text = f"Removed the hooks: {some(removed)}." if removed else "No hooks were installed."
    return Reply(Uninstalled(removed), f"{text} The refs under refs/decapod/ are kept.")
