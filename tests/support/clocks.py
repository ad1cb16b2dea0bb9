"""A clone whose clock is wrong, or a caller from the future."""

import os
import time
from datetime import UTC, datetime, timedelta

from decapod_git import clock


def shifted(seconds):
    """For `tool.forked`, whose process alone it changes."""

    def shift():
        real = time.time
        clock.now = lambda: clock.stamp(datetime.now(UTC) + timedelta(seconds=seconds))
        time.time = lambda: real() + seconds
        os.environ["GIT_COMMITTER_DATE"] = f"@{int(time.time())} +0000"

    return shift
