"""Gates that run in a folder of their own."""

import pytest

PASS = '<testsuite><testcase classname="a" name="one"/></testsuite>'
FAIL = '<testsuite><testcase classname="a" name="two"><failure/></testcase></testsuite>'


def gate(name, run, **keys):
    lines = ["[[gate]]", f"name = '{name}'", f"run = '''{run}'''"]
    lines += [f"{key} = {value!r}" for key, value in keys.items()]
    return "\n".join(lines) + "\n"


def test_a_gate_starts_in_its_folder_and_reports_there_or_at_the_top(plain):
    plain.commit({"my web/pass": PASS, "my web/out.xml": FAIL, "out.xml": FAIL})
    plain.adopt(
        gate("there", "cp pass out.xml", dir="./my web/", junit="out.xml")
        + gate("top", "cp pass ../out.xml", dir="my web", junit="out.xml")
        + gate("dot", "test -d 'my web'", dir=".")
    )
    there, top, dot = plain.ok("proof", "run")["gates"]
    assert there["counts"] == top["counts"] == {"tests": 1, "failures": 0, "skipped": 0}
    assert dot["outcome"] == "passed"


@pytest.mark.parametrize(
    ("folder", "fault"),
    [
        ("gone", "is not in the commit"),
        ("made", "is not in the commit"),
        ("file", "is a file"),
        ("link", "is a symbolic link"),
    ],
)
def test_a_folder_that_the_commit_lacks_is_an_error(plain, tmp_path, folder, fault):
    (plain / "link").symlink_to(tmp_path)
    plain.commit({"file": ""})
    setup = "[workspace]\nsetup = 'mkdir -p made; touch made/it'\n"
    plain.adopt(setup + gate("tests", "true", dir=folder))
    refusal = plain.refused("verification_required", "proof", "run")
    assert f"its `dir`, {folder}, {fault}" in refusal.message
