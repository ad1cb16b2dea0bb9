"""The .NET projects and solutions in a tree, and what refers to what. Paths are from the top."""

import posixpath
import re
from functools import cache, cached_property, lru_cache

from decapod_git.subsystems.proof.build_files import xml_tree
from decapod_git.subsystems.setup import source_files
from decapod_git.subsystems.setup.runners.project import Project
from decapod_git.subsystems.setup.runners.tree import Tree

PROJECT = r"[^/]+\.(cs|fs|vb)proj"
SOLUTION = r"[^/]+\.slnx?"
_SLN_PROJECT = re.compile(r'^Project\(.*?\) *= *".*?", *"(.*?)", *"(\{.*?\})"', re.MULTILINE)
_TEST_PROJECT = re.compile(
    r"Microsoft\.NET\.Test\.Sdk|MSTest\.Sdk|<IsTestProject>\s*true"
    r'|Include="(xunit(\.v3)?|NUnit3TestAdapter|MSTest(\.TestAdapter)?|TUnit)"',
    re.IGNORECASE,
)
_NOT_A_TEST_PROJECT = re.compile(r"<IsTestProject>\s*false", re.IGNORECASE)
_TEST_NAME = re.compile(r"(Tests?|Specs?)\.\w+\Z")


def _from_top(file: str, path: str) -> str:
    path = re.sub(r"\$\(MSBuild(ThisFile|Project)Directory\)", "./", path).replace("\\", "/")
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), path))


class Projects:
    """Each project asks about all the others, so every answer is kept."""

    def __init__(self, tree: Tree) -> None:
        self._top = Project(tree)
        self.files = self._top.matching(rf"(^|/){PROJECT}\Z")
        self.solutions = self._top.matching(rf"(^|/){SOLUTION}\Z")
        self.text = cache(self._text)
        self.has_tests = cache(self._has_tests)
        self.in_solution = cache(self._in_solution)
        self._references = cache(self._read_references)

    def _text(self, file: str) -> str:
        return re.sub(r"(?s)<!--.*?(-->|\Z)", "", self._top.text(file))

    def shared_settings(self, file: str) -> str:
        """What MSBuild imports into the project from the folders above it."""
        folder = self._top.at(posixpath.dirname(file))
        names = ("Directory.Build.props", "Directory.Build.targets", "global.json")
        places = [folder, *folder.above()]
        return "\n".join(self.text(place.from_top(name)) for place in places for name in names)

    def _has_tests(self, file: str) -> bool:
        text = self.text(file)
        if _NOT_A_TEST_PROJECT.search(text):
            return False
        if _TEST_PROJECT.search(text):
            return True
        # A shared file may name the test packages under a condition.
        return bool(_TEST_NAME.search(file) and _TEST_PROJECT.search(self.shared_settings(file)))

    def _in_solution(self, solution: str) -> list[str]:
        """Without those that are listed, but left out of the build."""
        text = self._top.text(solution)
        paths = []
        if solution.endswith(".slnx"):
            for entry in xml_tree.parse(text, recover=True).iter("Project"):
                if all(build.get("Project") != "false" for build in entry.iter("Build")):
                    paths.append(entry.get("Path", ""))
        for path, guid in _SLN_PROJECT.findall(text):
            if re.search(rf"{re.escape(guid)}\.Debug\|[^.]*\.Build\.0", text, re.IGNORECASE):
                paths.append(path)
        files = [_from_top(solution, path) for path in paths]
        return [file for file in files if file in self.files]

    def _read_references(self, file: str) -> list[str]:
        paths = re.findall(r'<ProjectReference\s[^>]*?Include="([^"]+)"', self.text(file))
        others = [_from_top(file, path) for path in paths]
        return [other for other in others if other in self.files]

    def reached_from(self, start: list[str]) -> list[str]:
        """Those projects, and all that they refer to."""
        reached = list(start)
        seen = set(start)
        for file in reached:  # it grows as each one's references are found
            for other in self._references(file):
                if other not in seen:
                    seen.add(other)
                    reached.append(other)
        return reached

    @cached_property
    def _reached_by_tests(self) -> dict[str, set[str]]:
        candidates = [one for one in self.files if not source_files.is_beside_the_product(one)]
        return {one: set(self.reached_from([one])) for one in filter(self.has_tests, candidates)}

    def tests_of(self, file: str) -> list[str]:
        """The test projects that reach it."""
        return [test for test, reached in self._reached_by_tests.items() if file in reached]


@lru_cache(maxsize=1)
def in_tree(tree: Tree) -> Projects:
    return Projects(tree)
