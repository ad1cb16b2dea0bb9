"""What the tests of the Ruby, Maven, Gradle and .NET detectors share."""

from contextlib import closing

from decapod_git.git.repo import Repo
from decapod_git.subsystems.setup.projects import Projects
from decapod_git.subsystems.setup.runners.tree import Tree

from support import Project

CALC_JAVA = """\
public class Calc {
  static int add(int a, int b) { return a + b; }
  static String base(String name) { return name; }
}
"""
CALC_TEST_JAVA = """\
import static org.junit.Assert.assertEquals;
import org.junit.Test;

public class CalcTest {
  @Test public void adds() { assertEquals(3, Calc.add(1, 2)); }
  // more
}
"""


class Found:
    """What is detected among those files, whichever programs the machine has."""

    def __init__(self, tmp_path, files):
        place = Project(tmp_path / "tree")
        place.path.mkdir()
        place.git("init", "--quiet")
        place.write(files)
        with closing(Repo(place.path)) as repo:
            projects = Projects(Tree(repo, None))
            self.by_folder = {one.project.dir: one.detected for one in projects.found}
            self.untested = projects.untested(projects.found)
        self.gaps = "\n".join(gap for one in self.by_folder.values() for gap in one.gaps)

    @property
    def gate(self):
        return self.by_folder["."].gate


def adopted(tmp_path, files):
    """A project on which `init` was run with no flags."""
    project = Project.create(tmp_path / "project", files)
    project.ok("init", "--commit")
    return project


def outcomes(result):
    """Of `done`: each kind of run, and what came of it."""
    return {gate["kind"]: gate["outcome"] for gate in result["gates"]}
