import pytest


@pytest.fixture(autouse=True)
def quick_git():
    """The stress runs leave git's flushes and housekeeping on, as users have them."""
