"""A forge that pages, limits, stalls or misleads, and a token that must go nowhere else."""

import itertools
import ssl
import subprocess
import time
from contextlib import closing

import pytest

from decapod_git.errors import DecapodError
from decapod_git.git.repo import Repo
from decapod_git.subsystems.forge.client import Client
from decapod_git.subsystems.forge.site import Site
from decapod_git.subsystems.forge.tokens import Token

from support import programs
from support.stand_ins.forge import TOKEN
from support.stand_ins.server import Answer, Server

OPEN = ("workspace", "publish", "--open")


@pytest.fixture
def serve():
    servers = []

    def start(answer, tls=None):
        servers.append(Server(answer, tls))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def elsewhere(serve):
    server = serve(lambda call: Answer(200, []))
    yield server
    assert server.calls == []


@pytest.fixture
def listing(plain):
    """Every number that a server lists, as a new command would ask for them."""

    def ask(server):
        site = Site("gitlab", server.origin, "a/b", "a/b")
        token = Token("GITLAB_TOKEN", TOKEN, f"Bearer {TOKEN}")
        with closing(Client(Repo(plain.path), site, token, f"{server.origin}/api")) as client:
            return list(client.pages("/list", int, state="all"))

    return ask


def in_turn(*answers):
    remaining = iter(answers)
    return lambda call: next(remaining)


def failure(ask, server):
    with pytest.raises(DecapodError) as raised:
        ask(server)
    assert TOKEN not in raised.value.message
    return raised.value


@pytest.mark.parametrize(
    ("headers", "query"),
    [
        ({"Link": '</api/list?after=1>; rel="next"'}, {"after": "1"}),
        ({"Link": '</without-the-sub-path?page=2>; rel="next"'}, {"state": "all", "page": "2"}),
        ({"Link": '<http://127.0.0.1:port/api>; rel="next"'}, {"state": "all", "page": "2"}),
        ({"X-Next-Page": "2"}, {"state": "all", "page": "2"}),
        ({"X-Total-Count": "2"}, {"state": "all", "page": "2"}),
    ],
)
def test_each_way_to_announce_a_next_page_is_followed(serve, listing, headers, query):
    server = serve(in_turn(Answer(200, [1], headers), Answer(200, [2], {"X-Next-Page": ""})))
    assert listing(server) == [1, 2]
    assert (server.calls[1].path, server.calls[1].query) == ("/api/list", query)


def test_a_link_to_another_server_is_read_as_the_next_page_here(serve, listing, elsewhere):
    link = {"Link": f'<{elsewhere.origin}/api/list?page=2>; rel="next"'}
    assert listing(serve(in_turn(Answer(200, [1], link), Answer(200, [2])))) == [1, 2]


def test_a_list_without_end_is_refused(serve, listing):
    server = serve(lambda call: Answer(200, [1], {"X-Next-Page": "2"}))
    assert "limit of 100 pages" in failure(listing, server).message
    assert len(server.calls) == 100


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_redirect_to_another_server_is_not_followed(serve, listing, elsewhere, status):
    server = serve(lambda call: Answer(status, b"", {"Location": f"{elsewhere.origin}/?{TOKEN}"}))
    assert f"{elsewhere.origin}, which gets no token" in failure(listing, server).message


@pytest.mark.parametrize(
    ("answer", "code", "words"),
    [
        (Answer(401, {"error": "invalid_token"}), "token_refused", "GITLAB_TOKEN"),
        (Answer(403, {"message": f"No scope in {TOKEN}"}), "forge_refused", "No scope in [token]"),
        (Answer(404, {"message": "Not Found"}), "forge_refused", "may lack access to a/b"),
        (Answer(404, b"<html>Not found</html>"), "forge_refused", "decapod.forgeUrl"),
        (Answer(422, {"message": "\x1b[2JNo"}), "forge_refused", "\\x1b[2JNo"),
        (Answer(502, b"<html>"), "forge_unreachable", "502"),
        (Answer(500, b'{"message": "\xff"}'), "forge_unreachable", "500"),
        (Answer(200, b"<html>Sign in</html>"), "forge_unreachable", "decapod.forgeUrl"),
        (Answer(200, b"[1]", {"Content-Encoding": "gzip"}), "forge_unreachable", "Cannot reach"),
        (Answer(302, b"", {"Location": "/api/list"}), "forge_unreachable", "circle"),
        (Answer(302, b"", {"Location": "//127.0.0.1:port"}), "forge_unreachable", "Cannot reach"),
    ],
)
def test_a_bad_answer_is_named(serve, listing, answer, code, words):
    error = failure(listing, serve(lambda call: answer))
    assert error.code == code
    assert words in error.message


def test_an_answer_without_end_is_refused(serve, listing):
    pieces = itertools.chain([b"HTTP/1.0 200 OK\r\n\r\n"], itertools.repeat(b" " * (1 << 20)))
    assert "32 MiB" in failure(listing, serve(lambda call: pieces)).message


def test_a_short_rate_limit_is_waited_out(serve, listing):
    server = serve(in_turn(Answer(429, b"", {"Retry-After": "1"}), Answer(200, [1])))
    began = time.monotonic()
    assert listing(server) == [1]
    assert time.monotonic() - began >= 1


@pytest.mark.parametrize(
    "answer",
    [
        Answer(403, {}, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "9999999999"}),
        Answer(403, {"message": "You have exceeded a secondary rate limit."}),
        Answer(429, b"Retry later", {"RateLimit-Reset": "9999999999"}),
        Answer(429, b"", {"RateLimit-Reset": "9" * 400}),
        Answer(429, b"", {"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"}),
    ],
)
def test_after_a_long_rate_limit_nothing_is_asked(serve, listing, answer):
    server = serve(lambda call: answer)
    assert [failure(listing, server).code for _ in range(2)] == ["rate_limited"] * 2
    assert len(server.calls) == 1


def test_a_rate_limit_ends(serve, listing, monkeypatch):
    server = serve(in_turn(Answer(429, b"", {"Retry-After": "60"}), Answer(200, [1])))
    failure(listing, server)
    monkeypatch.setattr("decapod_git.clock.now", lambda: "2999-01-01T00:00:00.000000Z")
    assert listing(server) == [1]


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nSlow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_dripping_answer_is_given_up(serve, listing, plain, start):
    def drip(call):
        yield start
        for _ in range(100):
            server.stopped.wait(0.1)
            yield b" "

    plain.git("config", "decapod.timeout", "1s")
    server = serve(drip)
    began = time.monotonic()
    assert "no answer in 1 s" in failure(listing, server).message
    assert time.monotonic() - began < 5


def test_a_private_authority_is_trusted_only_if_git_trusts_it(serve, listing, plain, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = [programs.need("openssl"), "req", "-x509", "-newkey", "ed25519", "-nodes"]
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*make, *names, "-keyout", key, "-out", certificate], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server = serve(lambda call: Answer(200, [1]), tls)
    assert "certificate" in failure(listing, server).message.lower()
    plain.git("config", "http.sslCAInfo", tmp_path / "absent.pem")
    assert "absent.pem" in failure(listing, server).message
    assert server.calls == []
    plain.git("config", "http.sslCAInfo", certificate)
    assert listing(server) == [1]


def test_a_proxy_that_cannot_be_used_is_named(listing, elsewhere, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", elsewhere.origin.replace("http://", f"odd://me:{TOKEN}@"))
    assert "proxy" in failure(listing, elsewhere).message


def test_a_silent_forge_holds_up_no_local_work(gitlab):
    project = gitlab.project
    work = project.by("ann").verified({"src/a.txt": "1\n"})
    project.ok("sync")
    assert gitlab.calls == []
    work.ok(*OPEN)

    gitlab.server.calls.clear()
    gitlab.interfere = lambda call: gitlab.server.stopped.wait(60) and Answer(503)
    other = project.by("bob").verified({"src/b.txt": "1\n"})
    other.ok("workspace", "publish")
    for command in (["status"], ["review"], ["agent", "init"], ["todo", "show", work.id]):
        work.ok(*command)
    assert gitlab.calls == []

    project.git("config", "decapod.timeout", "2s")
    assert "gave no answer in 2 s" in project.ok("sync").notes
    assert len(gitlab.calls) == 1
    failed = other.call(*OPEN)
    assert (failed.code, failed.ops[-1]) == ("forge_unreachable", "workspace.publish")


def test_sync_asks_only_of_open_pull_requests_and_outlives_a_token(github):
    project = github.project
    works = [project.by(name).verified({f"src/{name}.txt": "1\n"}) for name in ("ann", "bob")]
    for work in works:
        work.ok(*OPEN)
    github.close(github.pulls[0])
    project.ok("sync")
    github.server.calls.clear()
    project.ok("sync")
    asked = [call.path.partition(github.name)[2] for call in github.calls]
    assert asked == ["/pulls/2", "/pulls/2/reviews"]

    assert "has expired" in project.ok("sync", GH_TOKEN="expired").notes
    assert works[1].call(*OPEN, GH_TOKEN="expired").code == "token_refused"


def test_an_ssh_remote_gets_its_token_from_a_helper_or_pushes_nothing(gitlab, private_home):
    project = gitlab.set_up(gitlab.project, url=f"git@127.0.0.1:{gitlab.name}.git")
    project.env = {}
    work = project.by("ann").verified({"src/a.txt": "1\n"})
    assert work.bad(*OPEN).code == "no_token"
    assert project.remote.git("branch", "--list", work.branch) == ""
    stored = gitlab.server.origin.replace("//", f"//ann:{TOKEN}@")
    (private_home / ".git-credentials").write_text(f"{stored}\n")
    project.git("config", "credential.helper", "store")
    assert work.ok(*OPEN)["pull_request"]["number"] == 1


def test_a_token_in_the_remotes_url_is_used_and_kept_nowhere(gitlab, elsewhere):
    project = gitlab.project
    project.env = {"DECAPOD_DEBUG": "1"}
    project.git("remote", "set-url", "origin", gitlab.url().replace("//", f"//oauth2:{TOKEN}@"))
    work = project.by("ann").verified({"src/a.txt": "1\n"})
    results = [work.ok(*OPEN)]
    gitlab.request_changes(gitlab.pulls[0], f"Your log shows {TOKEN}.")
    results.append(project.ok("sync"))
    assert "sent back" in results[-1]["learned"][0]
    for answer in (
        Answer(500, {"message": f"Bearer {TOKEN}"}),
        Answer(307, b"", {"Location": elsewhere.origin}),
    ):
        gitlab.interfere = lambda call, answer=answer: answer
        results += [project.ok("sync"), work.text(*OPEN)]
    gitlab.server.stop()
    results += [project.text(command) for command in ("sync", "status", "doctor")]

    assert [result.output for result in results if TOKEN in result.output] == []
    assert TOKEN not in gitlab.pulls[0].body
    for place in (project, project.remote):
        assert TOKEN not in place.run("git", "cat-file", "--batch-all-objects", "--batch").stdout
    assert project.run("grep", "-rl", TOKEN, ".").stdout.split() == ["./.git/config"]


def test_a_token_that_is_the_urls_user_name_is_in_no_complaint_of_gits(shared, serve):
    server = serve(lambda call: Answer(401, b"", {"WWW-Authenticate": 'Basic realm="forge"'}))
    shared.git("remote", "set-url", "origin", server.origin.replace("//", f"//{TOKEN}@") + "/a/b")
    for command in ("sync", "doctor"):
        assert TOKEN not in shared.call(command).output
    assert server.calls
