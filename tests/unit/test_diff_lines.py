"""Numbering a patch's lines for the report."""

from decapod_git.commands.report import diff_lines

PATCH = """\
diff --git a/run b/run
old mode 100644
new mode 100755
--- a/run
+++ b/run
@@ -7,3 +9,3 @@ main
 kept
--- looks like a header
+++ so does this\r
 last
\\ No newline at end of file
"""


def test_lines_are_numbered_and_no_content_is_taken_for_a_header():
    assert diff_lines.of(PATCH) == [
        ("remark", None, "old mode 100644"),
        ("remark", None, "new mode 100755"),
        ("remark", None, "@@ -7,3 +9,3 @@ main"),
        ("same", 9, "kept"),
        ("removed", 8, "-- looks like a header"),
        ("added", 10, "++ so does this␍"),
        ("same", 11, "last"),
        ("remark", None, "\\ No newline at end of file"),
    ]


def test_a_patch_that_was_left_out_has_no_lines():
    assert diff_lines.of("") == []
