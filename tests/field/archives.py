"""Source archives from the registries that this machine is set up to use."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

APT_SOURCES = Path("/etc/apt/sources.list.d/debian.sources")


def _run(*argv, cwd):
    subprocess.run(argv, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def _from_pypi(name, version, folder):
    only_source = ["--no-deps", "--no-binary", name]
    _run(sys.executable, "-m", "pip", "download", *only_source, f"{name}=={version}", cwd=folder)
    return next(folder.glob("*.tar.gz"))


def _from_npm(name, version, folder):
    _run("npm", "pack", "--silent", f"{name}@{version}", cwd=folder)
    return next(folder.glob("*.tgz"))


def _apt_options(state):
    """apt's own sources, as sources of source packages, with lists that are kept in `state`."""
    options = [
        f"-oDir::Etc::SourceParts={state}",
        f"-oDir::Etc::SourceList={os.devnull}",
        f"-oDir::State::Lists={state / 'lists'}",
        f"-oDir::Cache={state}",
        "-qq",
    ]
    if not (state / "updated").exists():
        (state / "lists" / "partial").mkdir(parents=True, exist_ok=True)
        sources = re.sub(r"(?m)^Types:.*", "Types: deb-src", APT_SOURCES.read_text())
        (state / "debian.sources").write_text(sources)
        _run("apt-get", *options, "update", cwd=state)
        (state / "updated").touch()
    return options


def _from_debian(name, version, folder):
    """Only the archive that the project's makers published, without Debian's patches."""
    options = _apt_options(folder.parent / "apt")
    _run("apt-get", *options, "source", "--download-only", "--tar-only", name, cwd=folder)
    archives = [path for path in folder.glob(f"*_{version}*.orig.tar.*") if path.suffix != ".asc"]
    if not archives:
        raise SystemExit(f"This release of Debian does not have {name} {version}.")
    return archives[0]


FETCHERS = {"pypi": _from_pypi, "npm": _from_npm, "debian": _from_debian}


def unpack(source, downloads, target):
    """`source` is `REGISTRY NAME VERSION`. Its files end up directly in `target`."""
    registry, name, version = source.split()
    folder = downloads / f"{name}-{version}"
    kept = folder / "archive"
    if not kept.exists():
        folder.mkdir(parents=True, exist_ok=True)
        FETCHERS[registry](name, version, folder).rename(kept)
    unpacked = target.with_name("unpacked")
    with tarfile.open(kept) as archive:
        archive.extractall(unpacked, filter="data")
    (top,) = unpacked.iterdir()
    shutil.move(top, target)
    unpacked.rmdir()
    # Packaging adds these, and no project's repository has them.
    for folder in list(target.glob("**/*.egg-info")):
        shutil.rmtree(folder)
