import pytest

from decapod_git.commands.landing.batch_size import FAILED, LANDED, most_after


@pytest.mark.parametrize(
    ("outcomes", "most"),
    [
        ("", None),
        (FAILED, 70),
        ((FAILED + LANDED * 9) * 10, 7),
        (FAILED * 99 + LANDED, 1),
        (FAILED * 2, 1),
        (FAILED * 50 + LANDED * 100, None),
    ],
)
def test_recent_failures_make_batches_smaller(outcomes, most):
    assert most_after(outcomes) == most
