"""How much the page holds. Its footer and docs/review.md give these numbers."""

WAITING = 200
TASKS = 10_000
DECISIONS = 1_000
COMMITS = 200
DRAWN = 200

# Tasks are given their details, the most pressing first, until this many bytes are spent.
DETAIL_BYTES = 6_000_000
# Diffs stop sooner, so that they leave room for the other tasks' details.
DIFF_BYTES = 3_000_000
DIFFS = 40
DIFF_LENGTH = 100_000
FILES = 100
LINES = 600

# In one task or decision: the characters of a text, and the entries of a list.
TEXT = 4_000
ENTRIES = 30
