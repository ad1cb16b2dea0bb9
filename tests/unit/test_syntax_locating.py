"""Finding a test from the name that a report gives it."""

import pytest

from decapod_git.subsystems.syntax.locating import lines_of_test

FILES = {
    "py": """\
@pytest.mark.parametrize("a", [0])
def test_mean(a):
    pass
class TestMean:
    def test_empty(self): pass
class TestMore(TestMean): pass
def mean():
    '>>> mean()'
def median(): pass
""",
    "js": """\
describe("mean", () => {
  it('is zero when empty', () => {
  });
  test.each([1])("of %i [x]", () => {});
});
test(`is zero when empty`, () => {});
""",
    "go": """\
package calc
func TestMean(t *testing.T) {
\tt.Run("is empty", func(t *testing.T) {})
}
""",
    "rs": """\
/// ```
/// mean();
/// ```
fn mean() {}
#[cfg(test)]
mod tests {
    #[test]
    fn mean_of_nothing() {}
}
""",
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("suffix", "name", "lines"),
    [
        ("py", "tests.test_calc::test_mean[0-a::b]", range(1, 4)),
        ("py", "my tests/test_calc.py::test_mean", range(1, 4)),
        ("py", "tests.test_calc.TestMean::test_empty", range(5, 6)),
        ("py", "tests.test_calc.TestMean::test_empty (a=1)", range(5, 6)),
        ("py", "test_empty (tests.test_calc.TestMean.test_empty)", range(5, 6)),
        ("py", "tests.test_calc.TestMore::test_empty", range(5, 6)),
        ("py", "tests.test_calc.TestOther::test_mean", None),
        ("py", "tests.test_calc::test_empty", None),
        ("py", "calc::calc.mean", range(8, 9)),
        ("py", "calc::calc.median", None),
        ("py", "", None),
        ("js", "test/calc.test.js::mean > is zero when empty", range(2, 4)),
        ("js", "mean is zero when empty", range(2, 4)),
        ("js", "test::is zero when empty", range(6, 7)),
        ("js", "mean of 1 [x]", range(4, 5)),
        ("js", "test::of 1 [x]", range(4, 5)),
        ("js", "median is zero when empty", None),
        ("go", "example.test/calc::TestMean/is_empty", range(3, 4)),
        ("go", "example.test/calc::TestMean/from_a_table", range(2, 5)),
        ("go", "example.test/calc::TestMeaning", None),
        ("rs", "calc::tests::mean_of_nothing", range(7, 9)),
        ("rs", "src/lib.rs - mean (line 1)", range(1, 4)),
        ("rs", "tests::mean", None),
    ],
)
def test_a_reported_name_leads_to_its_lines(suffix, name, lines, line_end):
    content = FILES[suffix].replace("\n", line_end).encode()
    assert lines_of_test(f"a.{suffix}", content, name) == lines
