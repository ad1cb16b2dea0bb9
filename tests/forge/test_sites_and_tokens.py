"""Finding a clone's forge and its token. Nothing here is sent anywhere."""

import time
from base64 import b64encode

import pytest

from decapod_git.errors import BadInput
from decapod_git.git.repo import Repo
from decapod_git.subsystems.forge import github, site, tokens
from decapod_git.subsystems.sharing import forges

from support import Place

GITHUB = ("github", "https://github.com", "Acme/Widget")
PERSONAL = "ghp_" + "a1" * 18


@pytest.fixture
def clone(tmp_path):
    """A repository with that remote, and settings written as `KEY=VALUE`."""
    place = Place(tmp_path)
    place.git("init", "--quiet")

    def make(url, *settings):
        for setting in (f"remote.origin.url={url}", *settings):
            place.git("config", "--add", *setting.split("=", 1))
        return Repo(place.path)

    return make


def token_of(repo):
    return tokens.find(repo, site.of(repo))


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/Acme/Widget",
        "https://me:secret@github.com:443/Acme/Widget.git/",
        "HTTPS://WWW.GitHub.COM/Acme/Widget.GIT",
        "http://github.com/Acme/Widget.git",
        "git@GitHub.com:Acme/Widget.git",
        "github.com:/Acme/Widget",
        "ssh://git@ssh.github.com:443/Acme/Widget.git",
        "git+ssh://git@github.com/Acme/Widget.git",
        " https://github.com/Acme/Widg%65t.git\r",
    ],
)
def test_each_spelling_of_a_url_is_the_same_project(url):
    address = forges.address_of(url)
    assert (forges.kind_at(address), address.origin, address.path) == GITHUB


@pytest.mark.parametrize(
    "url",
    [
        "",
        "/srv/a/b.git",
        "./a:b/c",
        "file://github.com/a/b",
        "https://github.com:port/a/b",
        "gcrypt::https://me:secret@github.com/a/b",
    ],
)
def test_what_is_no_web_site_has_no_address(url):
    assert forges.address_of(url) is None


@pytest.mark.parametrize("host", ["github.com.a.test", "notgithub.com", "github.com@a.test"])
def test_a_host_that_only_sounds_like_a_forge_is_none(host):
    assert forges.kind_at(forges.address_of(f"https://{host}/a/b")) is None


@pytest.mark.parametrize(
    ("root", "api"),
    [
        ("https://github.com", "https://api.github.com"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com"),
        ("https://git.a.test:8443", "https://git.a.test:8443/api/v3"),
    ],
)
def test_each_github_has_its_api(root, api):
    assert github.api_of(root) == api


@pytest.mark.parametrize(
    ("url", "settings", "expected"),
    [
        ("acme@acme.ghe.com:a/b.git", [], ("github", "https://acme.ghe.com", "a/b")),
        ("git@gitlab.com:a/b/c.git", [], ("gitlab", "https://gitlab.com", "a/b/c")),
        ("git@[::1]:a/b.git", ["decapod.forge=GitLab"], ("gitlab", "https://[::1]", "a/b")),
        (
            "http://a.test:3000/git/a/b.git",
            ["decapod.forge=Forgejo"],
            ("gitea", "http://a.test:3000/git", "a/b"),
        ),
        (
            "https://a.test/Lab/a/b/c.git",
            ["decapod.forge=gitlab", "decapod.forgeUrl=https://a.test/lab/"],
            ("gitlab", "https://a.test/lab", "a/b/c"),
        ),
        (
            "ssh://git@a.test:2222/lab/b.git",
            ["decapod.forge=gitlab", "decapod.forgeUrl=https://a.test/lab"],
            ("gitlab", "https://a.test/lab", "lab/b"),
        ),
        ("work:Acme/Widget", ["decapod.forgeUrl=https://github.com"], GITHUB),
        ("gh:Acme/Widget", ["url.git@github.com:.insteadOf=gh:"], GITHUB),
        ("https://github.com/Acme/Widget", ["url./mirror/.insteadOf=https://github.com/"], GITHUB),
        ("https://github.com/Acme/Widget", ["url.work:.insteadOf=https://github.com/"], GITHUB),
        (
            "https://a.test:8443/a/b",
            ["decapod.forge=github", "url.git@a.test:.insteadOf=https://a.test:8443/"],
            ("github", "https://a.test:8443", "a/b"),
        ),
        (
            "https://old.test/a/b",
            ["decapod.forge=github", "url.git@new.test:.insteadOf=https://old.test/"],
            ("github", "https://new.test", "a/b"),
        ),
        ("git@github.com:Acme/Widget", ["remote.origin.url=git@gitlab.com:a/mirror"], GITHUB),
    ],
)
def test_the_site_comes_from_the_clones_settings(clone, url, settings, expected):
    found = site.of(clone(url, *settings))
    assert (found.kind, found.root, found.project) == expected
    assert not found.is_forked


@pytest.mark.parametrize(("fork", "is_forked"), [("me/Widget", True), ("acme/widget", False)])
def test_a_fork_is_another_project_on_the_same_forge(clone, fork, is_forked):
    upstream = ("remote.up.url=https://github.com/Acme/Widget", "decapod.trunkRemote=up")
    found = site.of(clone(f"git@github.com:{fork}.git", *upstream))
    assert (found.project, found.fork, found.is_forked) == ("Acme/Widget", fork, is_forked)


@pytest.mark.parametrize(
    ("url", "settings", "words"),
    [
        ("https://me:secret@a.test/a/b", [], "git config decapod.forge github"),
        ("https://me:secret@github.com/a", [], "HOST/OWNER/NAME"),
        ("https://a.test/a/b", ["decapod.forge=gogs"], "`gogs` is not"),
        ("git@a.test:a/b", ["decapod.forge=gitea", "decapod.forgeUrl=a.test"], "front page"),
        ("https://gitlab.com/a/b", ["decapod.forge=github"], "is not GitHub"),
        (
            "https://a.test/a/b",
            ["remote.up.url=https://github.com/a/b", "decapod.trunkRemote=up"],
            "origin is on a.test",
        ),
    ],
)
def test_a_site_that_cannot_be_told_is_refused(clone, url, settings, words):
    with pytest.raises(BadInput) as raised:
        site.of(clone(url, *settings))
    assert words in raised.value.message
    assert "secret" not in raised.value.message


def test_only_the_forges_own_variables_are_read_and_in_order(clone, monkeypatch):
    repo = clone("git@github.com:a/b")
    monkeypatch.setenv("GITLAB_TOKEN", "another-forges")
    monkeypatch.setenv("GH_TOKEN", " ")
    with pytest.raises(BadInput, match="Set GH_TOKEN"):
        token_of(repo)
    monkeypatch.setenv("GITHUB_TOKEN", "second\r\n")
    assert token_of(repo).header == "Bearer second"
    monkeypatch.setenv("GH_TOKEN", "first")
    assert token_of(repo).header == "Bearer first"
    assert "first" not in repr(token_of(repo))
    monkeypatch.setenv("GH_TOKEN", "two\nlines")
    with pytest.raises(BadInput, match="characters that no token has"):
        token_of(repo)


@pytest.mark.parametrize(
    ("url", "header"),
    [
        ("https://github.com/a/b", "Bearer ann's"),
        ("http://github.com/a/b", "Bearer ann's"),
        ("git@github.com:a/b", "Bearer ann's"),
        ("https://bob@github.com/a/b", "Bearer bob's"),
        ("https://x-access-token:in%2Furl@github.com/a/b", "Bearer in/url"),
        (f"https://{PERSONAL}@github.com/a/b", f"Bearer {PERSONAL}"),
        (f"https://{PERSONAL}:x-oauth-basic@github.com/a/b", f"Bearer {PERSONAL}"),
        ("git@codeberg.org:a/b", "Basic " + b64encode(b"cat:pass word").decode()),
    ],
)
def test_git_gives_the_token_for_that_host_and_account(clone, private_home, url, header):
    stored = ["cat:pass%20word@codeberg.org", "ann:ann's@github.com", "bob:bob's@github.com"]
    (private_home / ".git-credentials").write_text("".join(f"https://{one}\n" for one in stored))
    assert token_of(clone(url, "credential.helper=store")).header == header


def test_the_remotes_password_is_not_for_a_forge_elsewhere(clone):
    repo = clone("https://me:secret@mirror.test/a/b", "decapod.forgeUrl=https://github.com")
    with pytest.raises(BadInput, match="no token"):
        token_of(repo)


def test_a_credential_helper_that_hangs_is_given_up(clone):
    repo = clone("git@github.com:a/b", "credential.helper=!sleep 10; :", "decapod.timeout=1s")
    began = time.monotonic()
    with pytest.raises(BadInput, match="no answer"):
        token_of(repo)
    assert time.monotonic() - began < 5
