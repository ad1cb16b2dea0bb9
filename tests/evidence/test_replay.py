"""`make replay`, on a history whose results are known."""

import sys
from pathlib import Path

import pytest

from support import Project, stats

pytestmark = pytest.mark.runners

SCRIPT = Path(__file__).parents[1] / "replay/run.py"


def test_it_reports_grades_stops_and_misses(tmp_path):
    history = Project.create(tmp_path / "history", stats.FILES)
    fix = history.commit(stats.REAL_FIX)
    history.commit({".gitlab-ci.yml": "{}\n"})
    untested = history.commit({"stats.py": stats.FIXED + stats.MEDIAN})
    kinds = tmp_path / "kinds.tsv"
    kinds.write_text(f"# Kinds\r\n\r\n{fix}\tFix\ttested\r\n{untested}\tfeature\ttested\r\n")
    ran = history.run(sys.executable, SCRIPT, history.path, "--kinds", kinds)
    assert ran.status == 0, ran.output
    for line in (
        "Emptied fixes demonstrated: 0 of 2",
        "Tested fixes and features demonstrated: 1 of 2",
        f"  {untested[:12]}: The change adds or changes no test.",
        "Stopped for a person: 1 of 3 (33%)",
        "All stops: 1 guarded file, 1 evidence",
    ):
        assert line in ran.stdout
