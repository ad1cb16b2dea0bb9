"""The awkward things that real runners print: crashes, subtests, noise and expected failures."""

import pytest

from decapod_git.subsystems.proof.results import reading

from support import Place, programs
from support.runner_projects import RUNNERS, environment


@pytest.fixture
def run(tmp_path):
    """Gives each test's name with its outcome, and with its detail."""

    def run(command, files, junit="-"):
        programs.need(command.split()[0])
        place = Place(tmp_path / "project", **environment())
        place.write(files)
        log = tmp_path / "log"
        place.sh(f"{command} > {log} 2>&1")
        cases = reading.read(place.path, junit, log)
        if cases is None:
            return None
        outcomes = {case.name: case.outcome for case in cases}
        return outcomes, {case.name: case.detail for case in cases}

    return run


GO = """package m
import ("fmt"; "os"; "testing")
func TestNoise(t *testing.T) { fmt.Print("half a line") }
func TestTable(t *testing.T) {
    t.Run("bad one", func(t *testing.T) { t.Parallel(); t.Error("wrong sum") })
    t.Run("good", func(t *testing.T) { t.Parallel() })
}
func TestExit(t *testing.T) { fmt.Println("giving up"); os.Exit(3) }
func TestNeverReached(t *testing.T) {}
"""


def test_go(run):
    files = {
        "go.mod": "module m\n",
        "a_test.go": GO,
        "same/a_test.go": 'package same\nimport "testing"\nfunc TestNoise(t *testing.T) {}\n',
        "lost/a_test.go": 'package lost\nimport _ "m/nowhere"\n',
        "idle/a_test.go": 'package idle\nimport "testing"\nfunc TestMain(m *testing.M) {}\n',
        "untested/a.go": "package untested\n",
    }
    outcomes, details = run("go test -v ./...", files)
    assert outcomes == {
        "m::TestNoise": "passed",
        "m::TestTable": "failed",
        "m::TestTable/bad_one": "failed",
        "m::TestTable/good": "passed",
        "m::TestExit": "failed",
        "m/same::TestNoise": "passed",
        "m/lost": "failed",
    }
    assert "wrong sum" in details["m::TestTable"] and "giving up" in details["m::TestExit"]
    assert "m/nowhere" in details["m/lost"]
    assert run("go test ./same", files) is None


RUST = """/// ```
/// assert_eq!(calc::one(), 1);
/// ```
pub fn one() -> i32 { 1 }
#[test] fn same() { println!("test other ... ok"); panic!("wrong sum") }
#[test] #[ignore = "slow"] fn later() {}
#[test] #[should_panic] fn panics() { panic!() }
"""


def test_cargo(run):
    files = RUNNERS["cargo"].settings() | {
        "src/lib.rs": RUST,
        "tests/a.rs": "#[test] fn same() {}",
        "tests/b.rs": "#[test] fn endless() { endless() }",
    }
    outcomes, details = run("cargo test --no-fail-fast --color=always", files)
    assert outcomes == {
        "calc::same": "failed",
        "calc::later": "skipped",
        "calc::panics": "passed",
        "tests/a.rs::same": "passed",
        "tests/b.rs::endless": "failed",
        "src/lib.rs - one": "passed",
    }
    assert "wrong sum" in details["calc::same"]


UNITTEST = """import unittest
class A(unittest.TestCase):
    def test_described(self):
        "Has a docstring."
    def test_noise(self): print("half a line", end="", flush=True)
    def test_table(self):
        for number in (1, 2, 3):
            with self.subTest(number): self.assertEqual(number, 1)
    @unittest.expectedFailure
    def test_expected(self): 1 / 0
    @unittest.expectedFailure
    def test_unexpected(self): pass
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): 1 / 0
    def test_never_reached(self): pass
"""


def test_unittest(run):
    files = {"test_a.py": UNITTEST, "test_b.py": "def ("}
    outcomes, details = run("python -m unittest -v", files)
    assert outcomes == {
        "test_a.A::test_described": "passed",
        "test_a.A::test_noise": "passed",
        "test_a.A::test_table": "failed",
        "test_a.A::test_expected": "skipped",
        "test_a.A::test_unexpected": "failed",
        "test_a.B::setUpClass": "failed",
        "test_b": "failed",
    }
    assert "2 != 1" in details["test_a.A::test_table"] and "SyntaxError" in details["test_b"]
    assert run("python -m unittest", files) is None


NODE = """const { describe, it } = require("node:test");
describe("a", () => it('"x" & <y>', () => {}));
describe("b", () => it('"x" & <y>', () => { throw Error("wrong sum") }));
it("later", { todo: true }, () => { throw Error() });
"""


@pytest.mark.parametrize("printer", ["spec", "tap"])
def test_node(run, printer):
    reporters = (
        f"--test-reporter={printer} --test-reporter-destination=stdout "
        "--test-reporter=junit --test-reporter-destination=report.xml"
    )
    files = {"a.test.js": NODE, "b.test.js": 'require("./nowhere")'}
    outcomes, details = run(f"node --test {reporters}", files, "report.xml")
    assert outcomes == {
        'a::"x" & <y>': "passed",
        'b::"x" & <y>': "failed",
        "later": "skipped",
        "b.test.js": "failed",
    }
    assert "Cannot find module" in details["b.test.js"] and "wrong sum" not in details["b.test.js"]


JEST = """describe("a", () => test("half \\ud800", () => {}));
test.todo("later");
test.failing("expected", () => { throw Error() });
"""


def test_jest(run):
    files = {"package.json": "{}", "a.test.js": JEST, "b.test.js": 'require("./nowhere")'}
    outcomes, details = run("jest --json --outputFile=report.json", files, "report.json")
    assert outcomes == {
        "a.test.js::a::half ?": "passed",
        "a.test.js::later": "skipped",
        "a.test.js::expected": "skipped",
        "b.test.js": "failed",
    }
    assert "Cannot find module" in details["b.test.js"]
