"""What the files of one commit show about a question."""

import re
from collections.abc import Iterator
from functools import cached_property

from decapod_git.git.repo import Repo
from decapod_git.subsystems.interview import values
from decapod_git.subsystems.interview.adr import dependencies
from decapod_git.subsystems.interview.adr.signs import SIGNS, Signs
from decapod_git.subsystems.interview.drafts import code
from decapod_git.subsystems.setup import source_files
from decapod_git.subsystems.setup.runners.project import Project
from decapod_git.subsystems.setup.runners.tree import Tree
from decapod_git.subsystems.standards import languages
from decapod_git.text import count, one_line

_MOST_FILES_READ = 2000
_MOST_NAMED = 2
_MOST_PATH = 200
_TESTS = r"(^|/)((tests?|spec|__tests__)/|test_|conftest\.py)|[._](test|spec)\.\w+$"


def _path(name: str) -> str:
    return code(one_line(name, _MOST_PATH))


def _some_paths(names: list[str]) -> str:
    """The first of the files, and the number of the others."""
    if len(names) == 1:
        return _path(names[0])
    return f"{_path(names[0])} (like {count(len(names) - 1, 'other file')})"


class Snapshot:
    def __init__(self, repo: Repo, commit: str) -> None:
        self.commit = commit
        self._top = Project(Tree(repo, commit))

    @property
    def has_source(self) -> bool:
        return any(map(source_files.ecosystem_of, self._top.names))

    def _files(self, pattern: str) -> list[str]:
        """The product's own files with such a path, the outer ones first."""
        own = []
        for name in self._top.matching(pattern):
            is_beside = source_files.is_beside_the_product(name) or re.search(_TESTS, name)
            if not is_beside or name.startswith(".github/"):
                own.append(name)
        return sorted(own, key=lambda name: name.count("/"))[:_MOST_FILES_READ]

    @cached_property
    def _dependencies(self) -> dict[str, set[str]]:
        manifests = self._files(dependencies.MANIFEST)
        return {name: dependencies.named_by(self._top, name) for name in manifests}

    def _needing(self, packages: str) -> Iterator[str]:
        for manifest, needed in self._dependencies.items():
            if found := sorted(needed.intersection(packages.split())):
                names = values.in_words([code(name) for name in found])
                yield f"{_path(manifest)} depends on {names}"

    def _with_line(self, files: str, line: str) -> list[str]:
        names = self._files(files)
        texts = zip(names, self._top.texts(names), strict=True)
        has_it = re.compile(line).search
        return [name for name, text in texts if any(map(has_it, text.split("\n")))]

    def _traces_of(self, signs: Signs) -> list[str]:
        traces = list(self._needing(signs.packages))[:_MOST_NAMED]
        if signs.files and (names := self._files(signs.files)):
            traces.append(f"there is {_some_paths(names)}")
        for files, line, does in signs.lines:
            if names := self._with_line(files, line):
                traces.append(f"{_some_paths(names)} {does}")
        return traces

    def _languages(self) -> dict[str, list[str]]:
        counts = languages.count_files(self._top.names)
        traces = {}
        for language in languages.used_in(self._top.names):
            if counts[language]:
                traces[languages.spelled(language)] = [count(counts[language], "source file")]
        return traces

    def traces(self, question_id: str) -> dict[str, list[str]]:
        """A choice -> what points to it, as clauses. Those with nothing are left out."""
        if question_id == "language":
            return self._languages()
        found = {choice: self._traces_of(signs) for choice, signs in SIGNS[question_id].items()}
        return {choice: traces for choice, traces in found.items() if traces}
