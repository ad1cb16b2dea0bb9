"""The built-in gate that every change to the ledger came through a valid event."""

from contextlib import suppress

import msgspec

from decapod_git import files
from decapod_git.errors import Fault, Refusal, Step
from decapod_git.subsystems.clone import Clone


def require_kept(clone: Clone) -> None:
    """It replays only what is new since the tips that it last found sound."""
    ledger, memo = clone.ledger, clone.repo.private_dir / "cache" / "checked-tips.json"
    sound: dict[str, str] = {}
    with suppress(OSError, msgspec.DecodeError):
        sound = msgspec.json.decode(memo.read_bytes(), type=dict[str, str])
    problems = [f"{ref} was moved by hand, and lacks events." for ref in ledger.cut_short()]
    if changed := {
        ref: tip
        for ref, tip in ledger.refs.items()
        if ref.startswith("refs/decapod/") and sound.get(ref) != tip
    }:
        from decapod_git.ledger.verify import verify

        for stream in (stream for stream in clone.streams() if stream.ref in changed):
            trusted = sound.get(stream.ref, "")
            try:
                known = trusted.isalnum() and clone.repo.objects.has_commit(trusted)
                verify(clone.repo, stream, changed[stream.ref], trusted if known else None)
                sound[stream.ref] = changed[stream.ref]
            except Fault as fault:
                problems.append(fault.message)
        with suppress(OSError):
            files.replace_file(memo, msgspec.json.encode(sound))
    if problems:
        raise Refusal(
            "store_boundary_violation",
            "\n".join(problems),
            "The ledger was changed other than through the tool. Restore it.",
            [Step("doctor", "Rebuild it from its valid events.")],
            kind="validation_failed",
            evidence={"streams": problems},
        )
