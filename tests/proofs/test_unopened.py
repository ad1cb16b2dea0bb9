"""Saying which changed source files the gates passed without opening."""

import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports opened files")

MAKEFILE = "test: out\nout: used.c\n\tcat used.c > out\n"
GATE = '[[gate]]\nname = "tests"\nrun = "make test"\n'


def test_a_file_that_a_recipe_leaves_out_is_named_and_one_that_it_has_cached_is_not(plain):
    plain.commit({"Makefile": MAKEFILE, "used.c": "", "spare.c": "", ".gitignore": "out\n"})
    plain.adopt(f'[workspace]\nkeep = ["out"]\n{GATE}')
    workspace = plain.work({"used.c": "1", "spare.c": "1", "data.json": "1"})
    assert workspace.ok("proof", "run")["ungated"] == ["spare.c"]
    workspace.commit({"data.json": "2"})
    done = workspace.ok("done")
    assert done["ungated"] == ["spare.c"]
    assert "passed without opening 1 changed source file" in done.notes


def test_it_is_enough_that_one_gate_opens_a_file(plain):
    plain.commit({"Makefile": MAKEFILE, "used.c": "", ".gitignore": "out\n"})
    plain.adopt(f'{GATE}[[gate]]\nname = "other"\nrun = "cat spare.c"\n')
    assert plain.work({"used.c": "1", "spare.c": "1"}).ok("done")["ungated"] == []


def test_a_file_that_setup_may_have_built_is_not_named(plain):
    plain.commit({"a.c": ""})
    plain.adopt('[workspace]\nsetup = "cat a.c"\n[[gate]]\nname = "tests"\nrun = "true"\n')
    assert plain.work({"a.c": "1"}).ok("done")["ungated"] == []
