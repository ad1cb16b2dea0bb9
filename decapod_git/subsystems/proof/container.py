"""Commands in Podman or Docker.

They get no network, no capabilities, and nothing of the host but the folders given.
"""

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
_INSPECT_SECONDS = 60
_PULL_SECONDS = 1800
_LIMITS = {"nofile": resource.RLIMIT_NOFILE, "nproc": resource.RLIMIT_NPROC}
_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy")


class _Inspected(msgspec.Struct, rename="pascal"):
    id: str
    digest: str = ""
    repo_digests: list[str] | None = None


class _Info(msgspec.Struct, rename="pascal"):
    security_options: list[str] | None = None


class Image(NamedTuple):
    """`user` is who, in a container, owns the files that are ours outside it."""

    engine: str
    id: str
    digest: str
    user: str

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
        if not network:
            options.append("--network=none")
        env = {"HOME": "/tmp", **env}
        remove = [self.engine, "rm", "--force", name]
        if Path(self.engine).name == "podman":
            remove.append("--time=0")
            options += _podman_options()
        elif not network:
            # Docker copies its client's proxies, credentials and all, unless they are given.
            proxies = [*_PROXIES, *map(str.upper, _PROXIES)]
            env = dict.fromkeys(proxies, "") | env
        options.append(f"--user={self.user}")
        options += [f"--env={key}={value}" for key, value in env.items()]
        for target, source in mounts.items():
            quoted = str(source).replace('"', '""')  # the option is a line of CSV
            options.append(f'--mount=type=bind,"source={quoted}",target={target}')
        # The id, so that what runs is what the attestation names even if the tag moves meanwhile.
        run = [self.engine, "run", *options, f"--entrypoint={argv[0]}", self.id, *argv[1:]]
        return Command(run, dict(os.environ), remove)


def _podman_options() -> list[str]:
    options = ["--http-proxy=false", "--env-host=false", "--security-opt=label=disable"]
    if os.getuid() != 0:
        options.append("--userns=keep-id")
    # By default Podman asks for higher limits than its own, and fails if it may not raise them.
    for name, kind in _LIMITS.items():
        _, hard = resource.getrlimit(kind)
        most = hard if 0 < hard < _MOST_OF_A_LIMIT else _MOST_OF_A_LIMIT
        options.append(f"--ulimit={name}={most}:{most}")
    return options


def _ask(engine: str, seconds: int, *args: str) -> "subprocess.CompletedProcess[bytes]":
    try:
        return subprocess.run(
            [engine, *args], stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        message = f"`{engine} {args[0]}` gave no answer in {seconds} s."
        raise Fault("container_failed", message) from None


def engines(repo: Repo) -> list[str]:
    if chosen := repo.config.get("decapod.engine"):
        return [chosen]
    return ["podman", "docker"]


def _engine_for(repo: Repo, image: str) -> str:
    candidates = engines(repo)
    for candidate in candidates:
        if path := shutil.which(candidate):
            return path
    missing = " or ".join(candidates)
    message = f"The image {image} needs a container engine, and {missing} is not on PATH."
    raise Fault("engine_missing", message)


def find(repo: Repo, name: str, say: Callable[[str], None]) -> Image:
    """The image, pulled if it is not here."""
    if not name or name.startswith("-"):
        raise BadInput("bad_params", f"`{one_line(name)}` is not the name of an image.")
    engine = _engine_for(repo, name)
    answer = _ask(engine, _INSPECT_SECONDS, "image", "inspect", name)
    if answer.returncode != 0:
        say(f"Pulling {name}")
        answer = _ask(engine, _PULL_SECONDS, "pull", name)
        if answer.returncode == 0:
            answer = _ask(engine, _INSPECT_SECONDS, "image", "inspect", name)
    if answer.returncode != 0:
        cause = one_line(text_of(answer.stderr), 600)
        raise Fault("container_failed", f"{Path(engine).name} cannot get {name}: {cause}")
    image = msgspec.json.decode(answer.stdout, type=list[_Inspected])[0]
    return Image(engine, image.id, _digest_of(image), _user_for(engine))


def _user_for(engine: str) -> str:
    if Path(engine).name == "podman":
        return _own_user()
    answer = _ask(engine, _INSPECT_SECONDS, "info", "--format={{json .}}")
    if answer.returncode != 0:
        cause = one_line(text_of(answer.stderr), 600)
        raise Fault("container_failed", f"`{Path(engine).name} info` failed: {cause}")
    return user_in_docker(answer.stdout)


def user_in_docker(info: bytes) -> str:
    """Rootless Docker maps us to its root, and our own number to a user who owns nothing."""
    options = msgspec.json.decode(info, type=_Info).security_options or []
    if "name=rootless" in options:
        return "0:0"
    return _own_user()


def _own_user() -> str:
    return f"{os.getuid()}:{os.getgid()}"


def _digest_of(image: _Inspected) -> str:
    if image.digest:
        return image.digest
    if image.repo_digests:
        return image.repo_digests[0].partition("@")[2]
    return image.id
