import pytest

from decapod_git.errors import BadInput
from decapod_git.git.repo import Repo
from decapod_git.subsystems.policy.trunk import Trunk


def repo_with(project, settings):
    with (project / ".git/config").open("a") as config:
        config.write(settings)
    return Repo(project.path)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        *[(f"isOn = {value}", True) for value in ("true", "yes", "ON", "2")],
        *[(f"isOn = {value}", False) for value in ("false", "no", "Off", "0", "")],
        ("isOn", True),
    ],
)
def test_a_boolean_is_read_as_git_reads_it(plain, line, expected):
    repo = repo_with(plain, f'[some "Name"]\n{line}\n')
    assert repo.config_is_true("Some.Name.isOn", default=not expected) is expected
    assert repo.config_is_true("some.name.isOn") is False
    assert repo.config_is_true("some.name.isOn", default=True) is True


def test_a_value_that_is_no_boolean_is_named(plain):
    repo = repo_with(plain, "[commit]\ngpgsign = maybe\n")
    with pytest.raises(BadInput, match=r"commit\.gpgsign.*maybe"):
        repo.config_is_true("commit.gpgsign")


def test_home_may_be_marked_with_yes(plain):
    assert repo_with(plain, '[remote "Hub"]\nurl = ../hub\ndecapodHome = yes\n').home == "Hub"


def test_land_signs_its_merge_when_gpgsign_is_yes(local, make_key):
    key, _ = make_key("me")
    workspace = local.verified({"src/one.txt": "fine\n"})
    before = local.commit({"src/other.txt": "fine\n"})
    local.git("config", "gpg.format", "ssh")
    local.git("config", "user.signingKey", key)
    local.git("config", "commit.gpgsign", "yes")
    local.ok("land", workspace.id)
    assert local.rev("HEAD^") == before
    assert "BEGIN SSH SIGNATURE" in local.git("cat-file", "commit", "HEAD")


def test_a_bare_repository_may_say_so_with_yes(local, tmp_path):
    bare = tmp_path / "bare.git"
    local.git("init", "--bare", "--initial-branch=stable", str(bare))
    local.git("-C", str(bare), "fetch", str(local.path), "main:main", "main:stable")
    local.git("-C", str(bare), "config", "core.bare", "yes")
    assert Trunk(Repo(bare)).name == "stable"
