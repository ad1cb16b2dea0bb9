"""The comparison that holds our schemas to the released ones can fail."""

import msgspec
import pytest

from support import schemas


def schema_of(*fields):
    inner = msgspec.defstruct("Inner", fields)
    return msgspec.json.schema(msgspec.defstruct("Outer", [("all", list[inner])]))


@pytest.mark.parametrize(
    ("fields", "sent", "expected"),
    [
        ([("a", int), ("b", str, "")], True, []),
        ([("a", int), ("b", str)], False, []),
        ([("a", int | None)], True, []),
        ([], False, [".all[].a is gone", ".all[].a is optional"]),
        ([("a", str)], True, [".all[].a is no longer integer"]),
        ([("a", int | None)], False, [".all[].a may now be null"]),
        ([("a", int), ("b", str)], True, [".all[].b is required"]),
    ],
)
def test_only_a_change_that_breaks_a_caller_is_named(fields, sent, expected):
    assert schemas.breaks(schema_of(("a", int)), schema_of(*fields), sent=sent) == expected
