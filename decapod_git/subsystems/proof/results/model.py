"""One test's result, whichever runner reported it."""

from typing import Literal

from msgspec import Struct

from decapod_git.text import without_colour

TestOutcome = Literal["passed", "failed", "skipped"]

MOST_DETAIL_CHARACTERS = 32_000


class TestCase(Struct, frozen=True, array_like=True, gc=False):
    """`detail` is a failure's message and traceback. An expected failure counts as skipped."""

    __test__ = False  # or pytest would collect it wherever it is imported

    name: str
    outcome: TestOutcome
    detail: str = ""


def name_of(*parts: str) -> str:
    """A test's name from its file or module, its suites and its own title."""
    return "::".join(part for part in parts if part)


def failed(name: str, detail: str) -> TestCase:
    """Of a long detail both ends are kept: runners differ in which has the cause."""
    detail = without_colour(detail).strip()
    if len(detail) > MOST_DETAIL_CHARACTERS:
        half = MOST_DETAIL_CHARACTERS // 2
        detail = f"{detail[:half]}\n…\n{detail[-half:]}"
    return TestCase(name, "failed", detail)
