"""The built-in gate that every change to the ledger came through a valid event."""

from contextlib import suppress

import msgspec

from decapod_git import files
from decapod_git.errors import Fault, Refusal, Step
from decapod_git.git.repo import Repo
from decapod_git.subsystems.clone import Clone


def _replay_problems(clone: Clone) -> list[str]:
    """What is wrong in the streams. It replays only what is new since they were last sound."""
    repo = clone.repo
    memo = repo.private_dir / "cache" / "checked-tips.json"
    sound: dict[str, str] = {}
    with suppress(OSError, msgspec.DecodeError):
        sound = msgspec.json.decode(memo.read_bytes(), type=dict[str, str])
    changed = {}
    for ref, tip in clone.ledger.refs.items():
        if ref.startswith("refs/decapod/") and sound.get(ref) != tip:
            changed[ref] = tip
    if not changed:
        return []
    from decapod_git.ledger.verify import verify

    problems = []
    for stream in clone.streams():
        if stream.ref not in changed:
            continue
        try:
            trusted = _if_still_here(repo, sound.get(stream.ref, ""))
            verify(repo, stream, changed[stream.ref], trusted)
            sound[stream.ref] = changed[stream.ref]
        except Fault as fault:
            problems.append(fault.message)
    with suppress(OSError):
        files.replace_file(memo, msgspec.json.encode(sound))
    return problems


def _if_still_here(repo: Repo, commit: str) -> str | None:
    if commit.isalnum() and repo.objects.has_commit(commit):
        return commit
    return None


def require_kept(clone: Clone) -> None:
    """Refuse a ledger that was changed other than through the tool."""
    problems = [f"{ref} was moved by hand, and lacks events." for ref in clone.ledger.cut_short()]
    problems += _replay_problems(clone)
    if problems:
        raise Refusal(
            "store_boundary_violation",
            "\n".join(problems),
            "The ledger was changed other than through the tool. Restore it.",
            [Step("doctor", "Rebuild it from its valid events.")],
            kind="validation_failed",
            evidence={"streams": problems},
        )
