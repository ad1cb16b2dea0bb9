"""The tutorial is typed into one shell, as a new user would, and prints what it shows."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from support import Place

PAGE = Path(__file__).parents[2] / "docs/tutorial.md"
# A block of commands, and the block of output that may follow it.
STEP = re.compile(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)
END_OF_STEP = "=== end of step ==="


def steady(text):
    """The text without what differs from run to run: ids and times."""
    text = re.sub(r"\b[0-9a-f]{12}\b", "ID", text)
    text = re.sub(r"\d+(\.\d)? s\b", "TIME", text)
    return re.sub(r"just now|\d+ \w+ ago", "WHEN", text)


def matches(shown, printed):
    """`...` stands for any lines where it is a line of its own, and else for part of one."""
    pattern = ""
    for line in steady(shown).splitlines():
        if line == "...":
            pattern += r"(?:.*\n)+"
        else:
            pattern += ".+".join(map(re.escape, line.split("..."))) + "\n"
    return re.fullmatch(pattern, steady(printed)) is not None


@pytest.fixture
def newcomer(tmp_path, private_home):
    """An empty folder, for someone who has our command, but no pytest and no git settings."""
    environment = tmp_path / "environment"
    made = Place(tmp_path).run(sys.executable, "-m", "venv", "--without-pip", environment)
    assert made.status == 0, made.output
    for program in ("git", "git-decapod"):
        (environment / "bin" / program).symlink_to(shutil.which(program))
    (private_home / ".gitconfig").unlink()
    (tmp_path / "empty").mkdir()
    return Place(tmp_path / "empty", PATH=f"{environment}/bin:/usr/bin:/bin")


def test_each_step_prints_what_the_page_shows(newcomer):
    steps = STEP.findall(PAGE.read_text())
    script = "exec 2>&1\n"
    for commands, _ in steps:
        script += f"{commands}echo '{END_OF_STEP}'\n"
    *outputs, rest = newcomer.sh(script).stdout.split(f"{END_OF_STEP}\n")
    assert rest == ""
    for (commands, shown), printed in zip(steps, outputs, strict=True):
        assert matches(shown, printed), f"{commands}\nprinted:\n{printed}"
    assert "return []" in Place(newcomer / "chunks").git("show", "main:chunks.py")


def test_every_block_of_output_is_checked():
    page = PAGE.read_text()
    checked = [shown for _, shown in STEP.findall(page) if shown]
    assert len(checked) == page.count("```text")


@pytest.mark.parametrize("printed", ["Refused\nb\nc\n", "Verified\nc\n", "Verified\nb\nc\nd\n"])
def test_other_output_does_not_match(printed):
    assert matches("Verified\n...\nc\n", "Verified\nb\nc\n")
    assert not matches("Verified\n...\nc\n", printed)
