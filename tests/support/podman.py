"""A private Podman store with one image, built from this machine's programs, with no registry."""

import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

from support import programs

IMAGE = "localhost/decapod-test"


def _add_program(root, program, target):
    libraries = re.findall(
        r"(/\S+) \(0x", subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    )
    for source, name in [(program, target), *zip(libraries, libraries, strict=True)]:
        (root / name.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, root / name.lstrip("/"))


def build(folder):
    """Gives the variables that point Podman at the store."""
    podman, busybox, _ = map(programs.need, ("podman", "busybox", "runc"))
    root = folder / "root"
    _add_program(root, busybox, "/bin/busybox")
    git = shutil.which("git", path="/usr/bin:/bin") or programs.lacking("no system git")
    _add_program(root, git, "/bin/git")
    applets = subprocess.check_output([busybox, "--list"], text=True).split()
    for applet in set(applets) - {"busybox"}:
        (root / "bin" / applet).symlink_to("busybox")
    (root / "tmp").mkdir(mode=0o1777)
    with tarfile.open(folder / "image.tar", "w") as tar:
        tar.add(root, ".")
    # Podman refuses a long runroot, and pytest's folders have long names.
    runroot = Path(subprocess.check_output(["mktemp", "-d"], text=True).strip())
    (folder / "storage.conf").write_text(
        f'[storage]\ndriver = "vfs"\ngraphroot = "{folder}/store"\nrunroot = "{runroot}"\n'
    )
    engine = (
        'runtime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\n'
        f'tmp_dir = "{runroot}/tmp"\n'
    )
    (folder / "containers.conf").write_text(f"[engine]\n{engine}")
    env = {
        "CONTAINERS_STORAGE_CONF": str(folder / "storage.conf"),
        "CONTAINERS_CONF": str(folder / "containers.conf"),
    }
    limits = ["--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024"]
    for args in (
        ["import", folder / "image.tar", IMAGE],
        ["run", "--rm", "--network=none", *limits, IMAGE, "/bin/true"],
    ):
        done = subprocess.run(
            [podman, *args], env={**os.environ, **env}, capture_output=True, text=True
        )
        if done.returncode:
            programs.lacking(f"podman cannot run a container here: {done.stderr.strip()[-300:]}")
    return env, runroot
