"""Making an extract: by the built-in profile, or by a command that the user's own git config names."""

import platform
import shlex
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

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


def extract(session: Session, profile: str, text: str, budget: int, query: str) -> Extract:
    fingerprint = None
    if profile == BUILT_IN:
        content, parts = distil.distil(text, budget, query)
    else:
        script = _script_of(session.repo, profile)
        content, fingerprint = _run(session, script, text, budget, query), _fingerprint(script)
        parts = _parts_of(content, profile)
    if not content:
        raise BadInput("bad_source", "The source has no text that the profile could keep.")
    return Extract(
        profile=profile,
        profile_version=distil.VERSION if profile == BUILT_IN else 0,
        determinism_class="deterministic" if profile == BUILT_IN else "best_effort",
        source_hash=sources.hash_of(text),
        source_characters=len(text),
        budget=budget,
        query=query,
        content=content,
        parts=parts,
        runtime_fingerprint=fingerprint,
    )


def _script_of(repo: Repo, profile: str) -> str:
    """Never from a stream, which other people write."""
    keys = (f"decapod.profile.{profile}.command", f"decapod.profile.{profile.lower()}")
    if script := next(filter(None, map(repo.config.get, keys)), None):
        return script
    hint = f"Use `{BUILT_IN}`, or set one with `git config {one_line(keys[0])} COMMAND`."
    raise BadInput("unknown_profile", f"There is no profile `{one_line(profile)}` here. {hint}")


def _run(session: Session, script: str, text: str, budget: int, query: str) -> str:
    log = process.new_log(session.repo)
    with TemporaryDirectory(prefix="decapod-") as folder:
        source, output = Path(folder, "source"), Path(folder, "output")
        source.write_bytes(text.encode())
        redirected = f"exec <{shlex.quote(str(source))} >{shlex.quote(str(output))}\n{script}"
        env = {"DECAPOD_SOURCE": str(source), "DECAPOD_BUDGET": str(budget), "DECAPOD_QUERY": query}
        session.progress.say(f"Running {one_line(script)}")
        command = process.on_host(session.repo, redirected, env)
        ended = process.run(
            command, session.repo.path, log, _SECONDS, heartbeat.watch(session).tick
        )
        if ended.status != 0:
            how = "did not finish" if ended.status is None else f"exited with {ended.status}"
            raise Fault(
                "profile_failed",
                f"The profile's command {how}. Log: {log}\n{process.tail(log)}".rstrip(),
            )
        log.unlink()
        with output.open(encoding="utf-8-sig", errors="replace") as file:
            content = file.read(budget + 100).replace("\0", "").strip()
    if len(content) > budget:
        session.notes.add(
            f"The profile wrote more than the budget of {budget:,} characters, and was cut short."
        )
    return prose.shortened(content, budget)


def _parts_of(content: str, profile: str) -> list[Part]:
    parts: list[Part] = []
    for passage in prose.passages(content, prose.blocks(content), MOST_FRAGMENT):
        start = content.index(passage.text, parts[-1].end if parts else 0)
        parts.append(
            Part(
                start,
                start + len(passage.text),
                one_line(" > ".join(passage.headings) or profile),
                "",
            )
        )
    return parts


def _fingerprint(script: str) -> dict[str, str]:
    """Hashes only, since a command line may hold a token."""
    found = {
        "command": blake3(script.encode(errors="replace")).hexdigest(),
        "git_decapod": __version__,
    }
    if program := shutil.which(script.split()[0] if script.split() else ""):
        found["program"] = blake3().update_mmap(program).hexdigest()
    return found | {"platform": platform.platform()}
