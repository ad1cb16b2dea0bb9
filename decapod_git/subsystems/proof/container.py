"""Commands in Podman or Docker: no network, no capabilities, and nothing of the host but the folders given."""

import os
import resource
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from decapod_git.errors import BadInput, Fault
from decapod_git.git.process import text_of
from decapod_git.git.repo import Repo
from decapod_git.subsystems.proof.process import Command
from decapod_git.text import one_line

WORK = "/work"
# Both engines exit with this when the container could not be started.
ENGINE_FAILED = 125
# Podman lowers its own limit on processes to the kernel's pid_max, which is seldom less than this.
_MOST_OF_A_LIMIT = 32768
_INSPECT_SECONDS, _PULL_SECONDS = 60, 1800


class _Inspected(msgspec.Struct, rename="pascal"):
    id: str
    digest: str = ""
    repo_digests: list[str] | None = None


class Image(NamedTuple):
    engine: str
    id: str
    digest: str

    def command(
        self,
        argv: Sequence[str],
        mounts: Mapping[str, Path],
        env: Mapping[str, str],
        *,
        network: bool = False,
    ) -> Command:
        name = f"decapod-{os.urandom(6).hex()}"
        options = [
            "--rm",
            f"--name={name}",
            "--cap-drop=ALL",
            "--security-opt=no-new-privileges",
            f"--workdir={WORK}",
        ]
        options += [] if network else ["--network=none"]
        env = {"HOME": "/tmp", **env}
        remove = [self.engine, "rm", "--force", name]
        if Path(self.engine).name == "podman":
            remove.append("--time=0")
            options += ["--http-proxy=false", "--env-host=false", "--security-opt=label=disable"]
            options += ["--userns=keep-id"] if os.getuid() else []
            # Podman asks for higher limits than its own by default, which fails where it may not raise them.
            for limit, kind in (
                ("nofile", resource.RLIMIT_NOFILE),
                ("nproc", resource.RLIMIT_NPROC),
            ):
                hard = resource.getrlimit(kind)[1]
                most = hard if 0 < hard < _MOST_OF_A_LIMIT else _MOST_OF_A_LIMIT
                options.append(f"--ulimit={limit}={most}:{most}")
        else:
            # Docker copies the proxies in its client's config, credentials and all, unless they are given.
            proxies = [f"{kind}_proxy" for kind in ("http", "https", "ftp", "all", "no")]
            env = {
                **dict.fromkeys([] if network else [*proxies, *map(str.upper, proxies)], ""),
                **env,
            }
        options.append(f"--user={os.getuid()}:{os.getgid()}")
        options += [f"--env={key}={value}" for key, value in env.items()]
        for target, source in mounts.items():
            quoted = str(source).replace('"', '""')  # the option is a line of CSV
            options.append(f'--mount=type=bind,"source={quoted}",target={target}')
        # The id, so that what runs is what the attestation names even if the tag moves meanwhile.
        run = [self.engine, "run", *options, f"--entrypoint={argv[0]}", self.id, *argv[1:]]
        return Command(run, dict(os.environ), remove)


def _ask(engine: str, seconds: int, *args: str) -> "subprocess.CompletedProcess[bytes]":
    try:
        return subprocess.run(
            [engine, *args], stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise Fault(
            "container_failed", f"`{engine} {args[0]}` gave no answer in {seconds} s."
        ) from None


def engines(repo: Repo) -> list[str]:
    chosen = repo.config.get("decapod.engine")
    return [chosen] if chosen else ["podman", "docker"]


def find(repo: Repo, name: str, say: Callable[[str], None]) -> Image:
    """The image, pulled if it is not here."""
    if not name or name.startswith("-"):
        raise BadInput("bad_params", f"`{one_line(name)}` is not the name of an image.")
    candidates = engines(repo)
    engine = next(filter(None, map(shutil.which, candidates)), None)
    if engine is None:
        raise Fault(
            "engine_missing",
            f"The image {name} needs a container engine, and {' or '.join(candidates)} is not on PATH.",
        )
    found = _ask(engine, _INSPECT_SECONDS, "image", "inspect", name)
    if found.returncode:
        say(f"Pulling {name}")
        found = _ask(engine, _PULL_SECONDS, "pull", name)
        found = (
            found if found.returncode else _ask(engine, _INSPECT_SECONDS, "image", "inspect", name)
        )
    if found.returncode:
        raise Fault(
            "container_failed",
            f"{Path(engine).name} cannot get {name}: {one_line(text_of(found.stderr), 600)}",
        )
    image = msgspec.json.decode(found.stdout, type=list[_Inspected])[0]
    listed = [entry.partition("@")[2] for entry in image.repo_digests or ()]
    return Image(engine, image.id, image.digest or next(iter(listed), image.id))
