"""Fresh installs of the package, and the environment that they are measured in."""

import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

from stores import run

ROOT = Path(__file__).parents[2]
FOLDER = Path(os.environ.get("BENCH_DIR", ROOT / ".bench")).resolve()
_GIT_CONFIG = "[user]\nname = Bench\nemail = bench@example.test\n[init]\ndefaultBranch = main\n"


def fresh_folder(name):
    folder = FOLDER / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def package(source, name):
    """Install the source in the environment of that name. Gives its Python."""
    python = FOLDER / name / "bin/python"
    if not python.exists():
        run(ROOT, sys.executable, "-m", "venv", FOLDER / name)
    run(FOLDER, python, "-m", "pip", "install", "--quiet", f"{source}[mcp]")
    return python


def export(commit):
    """Gives a folder with that commit's files."""
    source = fresh_folder("source")
    archive = FOLDER / "source.tar"
    run(ROOT, "git", "archive", "--output", archive, commit)
    run(source, "tar", "-xf", archive)
    return source


def private_home():
    """From here on no process sees the user's config. Install first, since pip and npm need it."""
    home = FOLDER / "home"
    home.mkdir(exist_ok=True)
    (home / ".gitconfig").write_text(_GIT_CONFIG)
    for name in list(os.environ):
        if name.startswith(("GIT_", "DECAPOD_", "XDG_", "PYTHON")):
            del os.environ[name]
    os.environ.update(HOME=str(home), GIT_CONFIG_NOSYSTEM="1")


@contextmanager
def on_path(*programs):
    """The folders of these programs come first on the PATH."""
    before = os.environ["PATH"]
    os.environ["PATH"] = os.pathsep.join([*(str(one.parent) for one in programs), before])
    try:
        yield
    finally:
        os.environ["PATH"] = before
