"""What one package.json says: its scripts, what it depends on, and whether it must be built."""

import json
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from decapod_git import globs
from decapod_git.subsystems.setup.runners import npm_script
from decapod_git.subsystems.setup.runners.npm_script import Command
from decapod_git.subsystems.setup.runners.project import Project, table

MARKS = r"package\.json"
CODE = r"\.([cm]?[jt]sx?|vue|svelte)\Z"
_TEST_FILE = (
    r"((^|/)(tests?|__tests__|spec)/.*|(^|[/._-])(tests?|spec)|(^|/)test[_-][^/]*)\.[cm]?[jt]sx?\Z"
)
# In the order of preference.
_TEST_SCRIPTS = (
    *("test", "test:ci", "test-ci", "ci:test", "test:run", "test:once", "test:all"),
    *("test:unit", "test-unit", "unit", "tests", "vitest", "jest", "mocha"),
)
_SAME_TESTS_AGAIN = re.compile(r"watch|cov|debug|dev|update|snap|report|\b(ui|ci|run|once|all)\b")
_DEPENDENCY_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_INSTALLS_HOOKS = re.compile(r"(npx )?(husky|simple-git-hooks|lefthook)( install)?")


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for inner in value.values():
            yield from _texts_in(inner)


class Package:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.manifest = project.parsed("package.json", json.loads)
        self.name = str(self.manifest.get("name", ""))
        self.scripts = {name: str(text) for name, text in table(self.manifest, "scripts").items()}
        self.dependencies = {
            name for key in _DEPENDENCY_TABLES for name in table(self.manifest, key)
        }

    @cached_property
    def test_script(self) -> str | None:
        """The name of the script that runs the tests. One that works as it stands is preferred."""
        usable = []
        for name in _TEST_SCRIPTS:
            script = self.scripts.get(name, "")
            if not npm_script.cannot_fail(script) and not npm_script.never_ends(script):
                usable.append(name)
        usable.sort(key=lambda name: self.direct_command(name) is not None)
        for name in usable:
            if not self._only_checks(name):
                return name
        return next(iter(usable), None)

    def _only_checks(self, name: str) -> bool:
        commands = npm_script.commands_of(self.scripts, name)
        return all(one.only_checks or one.does_nothing for one in commands)

    def direct_command(self, name: str) -> str | None:
        """What to run in place of a script that watches, or hides a failure."""
        script = self.scripts[name]
        expanded = " && ".join(one.text for one in npm_script.commands_of(self.scripts, name))
        for text in (script, expanded):
            if npm_script.as_a_check(text) != text:
                return npm_script.as_a_check(text)
        return None

    @cached_property
    def commands(self) -> list[Command]:
        """Those that run its tests."""
        name = self.test_script
        if name is None:
            return []
        script = self.direct_command(name) or self.scripts[name]
        return npm_script.commands_of({**self.scripts, name: script}, name)

    @cached_property
    def test_files(self) -> list[str]:
        return self.project.matching(_TEST_FILE)

    @cached_property
    def has_tests(self) -> bool:
        if self.test_files:
            return True
        code = self.project.matching(CODE)
        return any("import.meta.vitest" in text for text in self.project.texts(code))

    def unrun_scripts(self) -> list[str]:
        """The scripts for other tests, such as `test:e2e`, that the test script does not call."""
        called = [self.test_script or ""]
        for name in called:  # it grows as each one's own calls are found
            for word in re.findall(
                r"[\w:.*-]+", re.sub("(npm|yarn):", "", self.scripts.get(name, ""))
            ):
                matching = [one for one in self.scripts if globs.matches_name(word, one)]
                if word.strip("*"):
                    called += [one for one in matching if one not in called]
        others = [name for name in self.scripts if re.match("test[:-]", name)]
        return [
            name for name in others if name not in called and not _SAME_TESTS_AGAIN.search(name)
        ]

    @property
    def install_scripts(self) -> list[str]:
        """Installing runs these only when a lockfile changes, so what they build goes stale."""
        names = [name for name in ("postinstall", "prepare") if name in self.scripts]
        return [name for name in names if not _INSTALLS_HOOKS.fullmatch(self.scripts[name])]

    @cached_property
    def built_entries(self) -> list[str]:
        """The files that others import or run, and that are not committed."""
        entries: list[str] = []
        for key in ("main", "module", "exports", "bin", "types"):
            entries += map(posixpath.normpath, _texts_in(self.manifest.get(key)))
        names = self.project.names
        starts = {entry: entry.partition("*")[0].removesuffix(".js") for entry in entries}
        return [
            entry
            for entry, start in starts.items()
            if start != "." and not any(name.startswith(start) for name in names)
        ]

    @property
    def tests_need_its_build(self) -> bool:
        """Whether they import what is built, and the test script does not build it."""
        if not self.built_entries or any(command.builds for command in self.commands):
            return False
        if Command([self.scripts.get(f"pre{self.test_script}", "")]).builds:
            return False
        folders = {re.escape(entry.partition("/")[0]) for entry in self.built_entries}
        ways = rf"\.\.(/\.\.)*/?|[./]+({'|'.join(sorted(folders))})(/[^'\"]*)?"
        if self.name:
            ways += rf"|{re.escape(self.name)}(/[^'\"]*)?"
        imports = re.compile(rf"(from|require\(|import\(?)\s*['\"]({ways})['\"]")
        return any(map(imports.search, self.project.texts(self.test_files)))
