"""Writing a draft over a file that a person may have edited."""

from decapod_git.subsystems.interview.merging import amend, is_handwritten, merge

DRAFT = {"": "# Title", "One": "First.", "Two": "Second."}
WRITTEN = merge(None, DRAFT).text


def test_the_same_draft_again_changes_nothing():
    assert WRITTEN.startswith("# Title\n\n## One\n\nFirst.\n\n## Two\n\nSecond.\n\n<!--")
    assert merge(WRITTEN, DRAFT) == (WRITTEN, {})


def test_unedited_sections_are_replaced_added_and_removed():
    draft = {"": "# Title", "New": "Added.", "Two": "Changed."}
    assert merge(WRITTEN, draft) == merge(None, draft)


def test_a_persons_edits_and_additions_stay():
    edited = WRITTEN.replace("First.", "Mine.\n\n## Extra\n\nMore.") + "A footnote.\n"
    assert merge(edited, DRAFT) == (edited, {})


def test_a_section_that_a_person_removed_stays_away():
    edited = WRITTEN.replace("## One\n\nFirst.\n\n", "")
    assert merge(edited, DRAFT) == (edited, {})


def test_an_edited_section_is_behind_until_the_new_text_is_taken_in():
    edited = WRITTEN.replace("First.", "Mine.")
    draft = DRAFT | {"One": "Changed."}
    assert merge(edited, draft) == (edited, {"One": "Changed."})
    assert merge(edited.replace("Mine.", "Changed."), draft) == merge(None, draft)


def test_a_file_without_the_comment_is_all_the_persons():
    assert merge("# Ours\n", DRAFT) == ("# Ours\n", DRAFT)
    assert is_handwritten(b"# Ours\n")
    assert not is_handwritten(WRITTEN.encode())


def test_amending_touches_only_the_given_sections():
    labelled = merge(None, DRAFT, "answer=1f").text
    amended = amend(labelled, {"One": "Changed."})
    assert amended == merge(None, DRAFT | {"One": "Changed."}, "answer=1f")
    edited = labelled.replace("First.", "Mine.")
    assert amend(edited, {"One": "Changed."}) == (edited, {"One": "Changed."})
