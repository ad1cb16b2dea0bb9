"""A small Python project whose `mean` fails on an empty list, and changes to it."""

MEAN = "def mean(values):\n    return sum(values) / len(values)\n"
FIXED = MEAN.replace("    return", "    if not values:\n        return 0\n    return")
MEDIAN = "\n\ndef median(values):\n    return sorted(values)[len(values) // 2]\n"
OLD_TESTS = "import stats\n\n\ndef test_mean():\n    assert stats.mean([1, 3]) == 2\n"
FILES = {
    "stats.py": MEAN,
    "tests/test_stats.py": OLD_TESTS,
    "pyproject.toml": '[project]\nname = "stats"\nversion = "1"\n',
    ".gitignore": "__pycache__/\n",
}
TEST_EMPTY = "tests.test_stats::test_empty"


def with_test(body, name="test_empty", before=""):
    """The old test file, with one more test whose body is those lines."""
    lines = "".join(f"    {line}\n" for line in body.splitlines())
    return {"tests/test_stats.py": f"import pytest\n{OLD_TESTS}\n\n{before}def {name}():\n{lines}"}


CHECKS_EMPTY = with_test("assert stats.mean([]) == 0")
FIX = {"stats.py": FIXED}
REAL_FIX = FIX | CHECKS_EMPTY
COMMENT = {"stats.py": f"# An empty list is handled.\n{MEAN}"}
NEW_FUNCTION = {"stats.py": MEAN + MEDIAN}
