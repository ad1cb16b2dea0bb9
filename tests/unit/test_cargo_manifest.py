"""Which edits of a Cargo.toml could switch tests off."""

import tomllib

import pytest

from decapod_git.subsystems.proof.build_files.cargo import Manifest

OLD = '[workspace]\nmembers = ["a"]\n[features]\ndefault = ["x"]\n[package]\nname = "p"\n'


@pytest.mark.parametrize(
    "new",
    [
        OLD + '[dependencies]\nlog = "1"\n',
        OLD + '[[bin]]\nname = "tool"\n',
        OLD.replace('["a"]', '["b", "a"]'),
        OLD.replace("\n", "\r\n"),
    ],
)
def test_what_tests_no_less_is_free(new):
    assert not Manifest().differ(OLD, new)


@pytest.mark.parametrize(
    "new",
    [
        OLD + "autotests = false\n",
        OLD + "[lib]\ndoctest = false\n",
        OLD + '[[test]]\nname = "old"\npath = "empty.rs"\n',
        OLD + '[[bin]]\nname = "p"\ntest = false\n',
        OLD.replace('["a"]', "[]"),
        OLD.replace('["x"]', "[]"),
    ],
)
def test_a_switch_is_put_back_and_a_new_dependency_stays(new):
    new += '[dependencies]\nlog = "1"\n'
    assert Manifest().differ(OLD, new)
    restored = Manifest().restored(OLD, new)
    assert not Manifest().differ(OLD, restored)
    assert tomllib.loads(restored)["dependencies"] == {"log": "1"}


def test_a_manifest_that_does_not_parse_is_replaced_whole():
    assert Manifest().differ(OLD, "[") and Manifest().restored(OLD, "[") is None
