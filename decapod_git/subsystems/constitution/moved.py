"""Where the documents and sections of earlier releases are now.

Overrides, receipts and people's notes cite them by their old names, so no entry is ever removed.
"""

_CONCURRENCY = "methodology/TESTING.md#demonstrate-a-concurrency-fix"
_MIGRATIONS = "methodology/CHANGES.md#migrate-stored-data-in-steps"

DOCUMENTS = {
    "methodology/CONCURRENCY.md": "methodology/TESTING.md",
    "methodology/MIGRATIONS.md": "methodology/CHANGES.md",
}
SECTIONS = {
    "methodology/CONCURRENCY.md#check-and-act-in-one-step": _CONCURRENCY,
    "methodology/CONCURRENCY.md#hold-locks-briefly": _CONCURRENCY,
    "methodology/CONCURRENCY.md#make-retries-safe": _CONCURRENCY,
    "methodology/DEBUGGING.md#one-hypothesis-at-a-time": (
        "methodology/DEBUGGING.md#find-the-change-that-broke-it"
    ),
    "methodology/MIGRATIONS.md#expand-then-contract": _MIGRATIONS,
    "methodology/MIGRATIONS.md#never-edit-an-applied-migration": _MIGRATIONS,
    "methodology/MIGRATIONS.md#rehearse-on-real-data": _MIGRATIONS,
}
