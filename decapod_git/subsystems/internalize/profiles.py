"""Making an extract: by the built-in profile, or by a command in the user's own git config."""

import platform
import shlex
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from blake3 import blake3

from decapod_git import __version__, prose
from decapod_git.errors import BadInput, Fault
from decapod_git.git.repo import Repo
from decapod_git.reports import MOST_FRAGMENT
from decapod_git.subsystems.internalize import distil, sources
from decapod_git.subsystems.internalize.stream import Extract, Part
from decapod_git.subsystems.proof import process
from decapod_git.subsystems.session import Session
from decapod_git.subsystems.todo import heartbeat
from decapod_git.text import one_line

BUILT_IN = "builtin"
_SECONDS = 600
# Enough beyond the budget to tell that a command wrote too much.
_OVERREAD = 100


def extract(
    session: Session, profile: str, text: str, budget: int, query: str
) -> tuple[Extract, list[str]]:
    """What a profile keeps of a text, and any notes about that."""
    notes = []
    determinism: Literal["deterministic", "best_effort"]
    if profile == BUILT_IN:
        content, parts = distil.distil(text, budget, query)
        version = distil.VERSION
        determinism = "deterministic"
        fingerprint = None
    else:
        script = _script_of(session.repo, profile)
        written = _run(session, script, text, budget, query)
        if len(written) > budget:
            notes.append(
                f"The profile wrote more than the budget of {budget:,} characters, "
                "and was cut short."
            )
        content = prose.shortened(written, budget)
        parts = _parts_of(content, profile)
        version = 0
        determinism = "best_effort"
        fingerprint = _fingerprint(script)
    if not content:
        raise BadInput("bad_source", "The source has no text that the profile could keep.")
    made = Extract(
        profile=profile,
        profile_version=version,
        determinism_class=determinism,
        source_hash=sources.hash_of(text),
        source_characters=len(text),
        budget=budget,
        query=query,
        content=content,
        parts=parts,
        runtime_fingerprint=fingerprint,
    )
    return made, notes


def _script_of(repo: Repo, profile: str) -> str:
    """A profile's command. It is never taken from a stream, which other people write."""
    key = f"decapod.profile.{profile}.command"
    short_key = f"decapod.profile.{profile.lower()}"
    script = repo.config.get(key) or repo.config.get(short_key)
    if script:
        return script
    hint = f"Use `{BUILT_IN}`, or set one with `git config {one_line(key)} COMMAND`."
    raise BadInput("unknown_profile", f"There is no profile `{one_line(profile)}` here. {hint}")


def _run(session: Session, script: str, text: str, budget: int, query: str) -> str:
    """What the command writes when it is given the text."""
    log = process.new_log(session.repo)
    with TemporaryDirectory(prefix="decapod-") as folder:
        source = Path(folder, "source")
        output = Path(folder, "output")
        source.write_bytes(text.encode())
        redirected = f"exec <{shlex.quote(str(source))} >{shlex.quote(str(output))}\n{script}"
        env = {"DECAPOD_SOURCE": str(source), "DECAPOD_BUDGET": str(budget), "DECAPOD_QUERY": query}
        session.progress.say(f"Running {one_line(script)}")
        command = process.on_host(session.repo, redirected, env)
        tick = heartbeat.watch(session).tick
        ended = process.run(command, session.repo.path, log, _SECONDS, tick)
        if ended.status != 0:
            how = "did not finish" if ended.status is None else f"exited with {ended.status}"
            message = f"The profile's command {how}. Log: {log}\n{process.tail(log)}"
            raise Fault("profile_failed", message.rstrip())
        log.unlink()
        with output.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(budget + _OVERREAD).replace("\0", "").strip()


def _parts_of(content: str, profile: str) -> list[Part]:
    parts = []
    end = 0
    for passage in prose.passages(content, prose.blocks(content), MOST_FRAGMENT):
        start = content.index(passage.text, end)
        end = start + len(passage.text)
        title = " > ".join(passage.headings) or profile
        parts.append(Part(start, end, one_line(title), ""))
    return parts


def _fingerprint(script: str) -> dict[str, str]:
    """Hashes only, since a command line may hold a token."""
    found = {
        "command": blake3(script.encode(errors="replace")).hexdigest(),
        "git_decapod": __version__,
    }
    words = script.split()
    program = shutil.which(words[0]) if words else None
    if program:
        found["program"] = blake3().update_mmap(program).hexdigest()
    return found | {"platform": platform.platform()}
