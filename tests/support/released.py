"""The released program, taken from this project's history and run with our Python and libraries.

old = released(place)
old.ok("done")
"""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from support import programs
from support.place import Project

COMMIT = "0a3011c"
ROOT = Path(__file__).parents[2]
_SCRIPT = """\
#!{python}
import sys
from decapod_git.frontends.cli import main
sys.exit(main())
"""


def export(folder):
    """Put the release's files in the folder."""
    archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True)
    if archive.returncode:
        programs.lacking(f"the history lacks the release {COMMIT}: {archive.stderr.decode()}")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return folder


class Installation:
    """An environment that has the code in `source`. The hooks that it installs name its Python."""

    def __init__(self, folder, source):
        self.source = source
        self.bin = folder / "bin"
        self._code = folder / "code"
        venv.create(folder, symlinks=True)
        self._code.symlink_to(source)

        libraries = [path for path in sys.path if path.endswith("-packages")]
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
        (packages / "code.pth").write_text("\n".join([str(self._code), *libraries]))

        for name in ("git-decapod", "decapod"):
            (self.bin / name).write_text(_SCRIPT.format(python=self.bin / "python"))
            (self.bin / name).chmod(0o755)

    def __call__(self, place):
        """The same place, for someone who has this installation."""
        return _Using(self, place)

    def upgrade(self):
        """Put our code at the same paths, as pip does. No repository is told."""
        self.source = ROOT
        self._code.unlink()
        self._code.symlink_to(ROOT)


class _Using(Project):
    """A place where every call is a real process of one installation, as in those it leads to."""

    def __init__(self, installation, place):
        vars(self).update(vars(place))
        self._installation = installation
        self.env = {**place.env, "PATH": programs.path_with(installation.bin)}
        self.env["PYTHONDONTWRITEBYTECODE"] = ""  # Or every call would compile the code again.

    def text(self, *args, stdin=b"", **env):
        return self.run("git-decapod", *args, stdin=stdin.decode(), **env)

    def by(self, agent):
        return self._installation(super().by(agent))

    def start(self, *args):
        return self._installation(super().start(*args))

    def clone(self, name, *options, init=True):
        clone = self._installation(super().clone(name, *options, init=False))
        if init:
            clone.ok("init")
        return clone
