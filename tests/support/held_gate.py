"""A gate that runs until the test lets it end."""

from pathlib import Path

from support import waiting
from support.place import CHECK

COMMAND = f"echo $$ >> ~/gates; while test -e ~/hold; do sleep 0.05; done; {CHECK}"
POLICY = f'[[gate]]\nname = "tests"\nrun = "{COMMAND}"\n'


def hold():
    (Path.home() / "hold").touch()


def release():
    (Path.home() / "hold").unlink(missing_ok=True)


def runs():
    """The process id of each run so far."""
    log = Path.home() / "gates"
    if not log.exists():
        return []
    return [int(line) for line in log.read_text().split()]


def until_begun(count=1):
    waiting.until(lambda: len(runs()) >= count)
