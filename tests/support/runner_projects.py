"""A tiny real project for each test runner. Its `mean` has a bug: it should give 0 for no numbers.

    runner = RUNNERS["go"]
    project = runner.create(tmp_path / "project")  # one commit, and no `init` yet
    project.ok("init", "--commit")
    project.work(runner.files(FIX, TEST_OF_FIX))

`files()` is the base. Each piece that it is given changes that, and it gives every file whole.
Tests go into a file beside the old one, or with `into_old_file=True` into that one. For cargo
that is the `mod tests` in src/lib.rs. `runner.name_of(piece)` is the name that a report gives
the piece's test when it is in the new file.
"""

import json
import os
import pwd
from dataclasses import dataclass
from pathlib import Path

from support import programs
from support.place import Project

FIX = "the real fix"
MEDIAN = "a new function, median"
OLD_TEST = "the base's one test, which passes"
TEST_OF_FIX = "a test that fails without the fix"
TEST_THAT_ALWAYS_PASSED = "a test that passes on the old code too"
SKIPPED_TEST = "a test of the fix that is skipped"
TEST_OF_MEDIAN = "a test that checks median"
CALL_OF_MEDIAN = "a test that calls median and checks nothing"


@dataclass(frozen=True)
class _Test:
    """A call of `function` on `numbers`, and the result that it must give, if any."""

    title: str
    function: str
    numbers: str
    result: int | None


_TESTS = {
    OLD_TEST: _Test("mean_of_two", "mean", "1, 3", 2),
    TEST_OF_FIX: _Test("mean_of_nothing", "mean", "", 0),
    TEST_THAT_ALWAYS_PASSED: _Test("mean_of_one", "mean", "5", 5),
    SKIPPED_TEST: _Test("mean_later", "mean", "", 0),
    TEST_OF_MEDIAN: _Test("median_of_three", "median", "9, 1, 2", 2),
    CALL_OF_MEDIAN: _Test("median_runs", "median", "9, 1, 2", None),
}


def environment():
    """The variables under which every runner works in a test's private home, and offline."""
    real_home = Path(pwd.getpwuid(os.getuid()).pw_dir)
    return {
        "PATH": programs.path_with_tools(),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(real_home / ".rustup")),
        "RUST_BACKTRACE": "0",
        # Shared, or each test would compile go's standard library again.
        "GOCACHE": str(programs.TOOLS / "go-cache"),
        "GOTOOLCHAIN": "local",
        "CGO_ENABLED": "0",
        "npm_config_offline": "true",
        "npm_config_update_notifier": "false",
    }


class Runner:
    """`source` is the file of the code. `old_tests` and `new_tests` are those of the tests."""

    needs = ()
    source = old_tests = new_tests = ""

    def create(self, path, more_files=None):
        """The base, committed. The test is skipped if the runner is not installed."""
        for program in self.needs:
            programs.need(program)
        project = Project.create(path, self.files() | (more_files or {}))
        project.env = environment()
        return project

    def files(self, *pieces, into_old_file=False):
        tests = [piece for piece in pieces if piece not in (FIX, MEDIAN)]
        files = self.settings() | {self.source: self.code(FIX in pieces, MEDIAN in pieces)}
        old = [OLD_TEST]
        if into_old_file:
            old += tests
        elif tests:
            files[self.new_tests] = self.test_file(tests)
        return self.with_old_tests(files, old)

    def with_old_tests(self, files, pieces):
        return files | {self.old_tests: self.test_file(pieces)}

    def test_file(self, pieces):
        functions = ", ".join(sorted({_TESTS[piece].function for piece in pieces}))
        return self.heading(functions) + self.tests(pieces)

    def tests(self, pieces):
        return "".join(self.test(_TESTS[piece], piece == SKIPPED_TEST) for piece in pieces)

    def name_of(self, piece):
        return self.name(_TESTS[piece].title, piece == OLD_TEST)


class Pytest(Runner):
    source, old_tests, new_tests = "calc.py", "tests/test_calc.py", "tests/test_more.py"

    def settings(self):
        return {".gitignore": "__pycache__\n", "pytest.ini": "[pytest]\naddopts = -x\n"}

    def code(self, fixed, median):
        text = "def mean(numbers):\n"
        if fixed:
            text += "    if not numbers:\n        return 0\n"
        text += "    return sum(numbers) / len(numbers)\n"
        if median:
            text += "\n\ndef median(numbers):\n    return sorted(numbers)[len(numbers) // 2]\n"
        return text

    def heading(self, functions):
        return f"import pytest\n\nfrom calc import {functions}\n"

    def test(self, test, skipped):
        body = f"{test.function}([{test.numbers}])"
        if test.result is not None:
            body = f"assert {body} == {test.result}"
        text = f"def test_{test.title}():\n    {body}\n"
        if skipped:
            text = f"@pytest.mark.skip\n{text}"
        return f"\n\n{text}"

    def name(self, title, is_old):
        module = "test_calc" if is_old else "test_more"
        return f"tests.{module}::test_{title}"


class Unittest(Pytest):
    def settings(self):
        return {".gitignore": "__pycache__\n"}

    def heading(self, functions):
        return (
            f"import unittest\n\nfrom calc import {functions}\n\n\nclass Calc(unittest.TestCase):"
        )

    def test(self, test, skipped):
        body = f"{test.function}([{test.numbers}])"
        if test.result is not None:
            body = f"self.assertEqual({body}, {test.result})"
        text = f"    def test_{test.title}(self):\n        {body}\n"
        if skipped:
            text = f'    @unittest.skip("later")\n{text}'
        return f"\n{text}"

    def name(self, title, is_old):
        module = "test_calc" if is_old else "test_more"
        return f"{module}.Calc::test_{title}"


class Node(Runner):
    needs = ("node", "npm")
    source, old_tests, new_tests = "calc.js", "test/calc.test.js", "test/more.test.js"
    package = (("type", "module"), ("scripts", {"test": "node --test test/"}))
    export = "export "

    def settings(self):
        package = json.dumps({"name": "calc", **dict(self.package)}, indent=2)
        return {".gitignore": "node_modules\n", "package.json": package + "\n"}

    def code(self, fixed, median):
        text = f"{self.export}function mean(numbers) {{\n"
        if fixed:
            text += "  if (numbers.length === 0) {\n    return 0;\n  }\n"
        text += "  return numbers.reduce((a, b) => a + b, 0) / numbers.length;\n}\n"
        if median:
            text += f"\n{self.export}function median(numbers) {{\n"
            text += "  return [...numbers].sort((a, b) => a - b)[numbers.length >> 1];\n}\n"
        return text

    def heading(self, functions):
        return (
            'import assert from "node:assert";\nimport { test } from "node:test";\n'
            f'import {{ {functions} }} from "../calc.js";\n'
        )

    def check(self, call, result):
        return f"assert.strictEqual({call}, {result})"

    def test(self, test, skipped):
        body = f"{test.function}([{test.numbers}])"
        if test.result is not None:
            body = self.check(body, test.result)
        declare = "test.skip" if skipped else "test"
        return f'\n{declare}("{test.title}", () => {{\n  {body};\n}});\n'

    def name(self, title, is_old):
        return title


class Vitest(Node):
    """The runner is found on PATH and is no dependency, so that there is nothing to install."""

    needs = ("node", "npm", "vitest")
    package = (("type", "module"), ("scripts", {"test": "vitest run"}))

    def heading(self, functions):
        runner = 'import { expect, test } from "vitest";\n'
        return f'{runner}import {{ {functions} }} from "../calc.js";\n'

    def check(self, call, result):
        return f"expect({call}).toBe({result})"

    def name(self, title, is_old):
        return f"{self.old_tests if is_old else self.new_tests}::{title}"


class Jest(Vitest):
    needs = ("node", "npm", "jest")
    package = (("scripts", {"test": "jest"}),)
    export = ""

    def code(self, fixed, median):
        functions = "mean, median" if median else "mean"
        return super().code(fixed, median) + f"\nmodule.exports = {{ {functions} }};\n"

    def heading(self, functions):
        return f'const {{ {functions} }} = require("../calc.js");\n'


def _go_name(title):
    return title.title().replace("_", "")


class Go(Runner):
    needs = ("go",)
    source, old_tests, new_tests = "calc.go", "calc_test.go", "more_test.go"

    def settings(self):
        return {"go.mod": "module example.test/calc\n\ngo 1.21\n"}

    def code(self, fixed, median):
        text = "package calc\n\n"
        if median:
            text += 'import "sort"\n\n'
        text += "func Mean(numbers []int) int {\n"
        if fixed:
            text += "\tif len(numbers) == 0 {\n\t\treturn 0\n\t}\n"
        text += "\tsum := 0\n\tfor _, number := range numbers {\n\t\tsum += number\n\t}\n"
        text += "\treturn sum / len(numbers)\n}\n"
        if median:
            text += "\nfunc Median(numbers []int) int {\n"
            text += "\tsort.Ints(numbers)\n\treturn numbers[len(numbers)/2]\n}\n"
        return text

    def heading(self, functions):
        return 'package calc\n\nimport "testing"\n'

    def test(self, test, skipped):
        body = f"{_go_name(test.function)}([]int{{{test.numbers}}})"
        if test.result is not None:
            body = f'if got := {body}; got != {test.result} {{\n\t\tt.Errorf("got %d", got)\n\t}}'
        if skipped:
            body = f't.Skip("later")\n\t{body}'
        return f"\nfunc Test{_go_name(test.title)}(t *testing.T) {{\n\t{body}\n}}\n"

    def name(self, title, is_old):
        return f"example.test/calc::Test{_go_name(title)}"


class Cargo(Runner):
    needs = ("cargo",)
    source, old_tests, new_tests = "src/lib.rs", "src/lib.rs", "tests/more.rs"

    def settings(self):
        manifest = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
        return {".gitignore": "/target\n/Cargo.lock\n", "Cargo.toml": manifest}

    def code(self, fixed, median):
        text = "pub fn mean(numbers: &[i32]) -> i32 {\n"
        if fixed:
            text += "    if numbers.is_empty() {\n        return 0;\n    }\n"
        text += "    numbers.iter().sum::<i32>() / numbers.len() as i32\n}\n"
        if median:
            text += "\npub fn median(numbers: &[i32]) -> i32 {\n"
            text += "    let mut sorted = numbers.to_vec();\n    sorted.sort();\n"
            text += "    sorted[sorted.len() / 2]\n}\n"
        return text

    def with_old_tests(self, files, pieces):
        inline = f"\n#[cfg(test)]\nmod tests {{\nuse super::*;\n{self.tests(pieces)}}}\n"
        return files | {self.source: files[self.source] + inline}

    def heading(self, functions):
        return f"use calc::{{{functions}}};\n"

    def test(self, test, skipped):
        body = f"{test.function}(&[{test.numbers}])"
        if test.result is not None:
            body = f"assert_eq!({body}, {test.result})"
        attributes = "#[test]\n#[ignore]" if skipped else "#[test]"
        return f"\n{attributes}\nfn {test.title}() {{\n    {body};\n}}\n"

    def name(self, title, is_old):
        return f"calc::tests::{title}" if is_old else f"{self.new_tests}::{title}"


RUNNERS = {
    "pytest": Pytest(),
    "unittest": Unittest(),
    "node": Node(),
    "vitest": Vitest(),
    "jest": Jest(),
    "go": Go(),
    "cargo": Cargo(),
}
