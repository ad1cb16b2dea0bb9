"""Finding the headings of a document."""

import pytest

from decapod_git import prose


@pytest.mark.parametrize(
    "text",
    [
        "# A\n\n## B\n```\n# no\n```\n",
        "===\nA\n===\n\nB\n~~~~\n\ntext",
        "1.  A b\n\n1.1.  B c\n\n   2. An item.\n",
    ],
)
def test_headings_are_found_in_markdown_rest_and_numbered_text(text):
    levels = [block.level for block in prose.blocks(text) if block.level]
    assert len(levels) == 2 and levels[0] < levels[1]
