import pytest

# Put together here, so that this file is no finding itself.
TOKEN = "ghp_" + "a1B2" * 9
SECRETS = {
    "private key": "-----BEGIN OPENSSH " + "PRIVATE KEY-----",
    "AWS access key": "AKIA" + "QRST2345" * 2,
    "GitHub token": TOKEN,
    "GitLab token": "glpat-" + "x7" * 10,
    "Slack token": "xoxb-" + "1234567890-" * 3,
    "Stripe key": "sk_live_" + "a1" * 12,
    "Google API key": "AIza" + "b" * 35,
    "npm token": "npm_" + "c3" * 18,
}


def test_each_format_is_found_by_file_and_line_and_never_repeated(local):
    workspace = local.work(
        {
            "conf ig/é.env": "\r\n".join(
                ["first", *(f'key = "{value}"' for value in SECRETS.values())]
            )
        }
    )
    refused = workspace.refused("verification_required", "done")
    assert refused.evidence["secrets"] == [
        {"path": "conf ig/é.env", "line": number, "kind": kind}
        for number, kind in enumerate(SECRETS, 2)
    ]
    assert not any(value in refused.output for value in SECRETS.values())
    assert (
        workspace.refused("verification_required", "validate").outcomes["Secrets Gate"] == "failed"
    )


def test_a_commit_and_even_an_unproven_push_are_refused(project):
    workspace = project.start(project.add())
    workspace.write({"a": TOKEN})
    workspace.git("add", "a")
    assert "a:1 (GitHub token)" in workspace.try_git("commit", "-m", "x").stderr
    workspace.commit({})
    assert "GitHub token" in workspace.try_git("push", "origin", "HEAD:refs/heads/wip/x").stderr


@pytest.mark.parametrize("hiding", [{"a": "gone"}, {".gitattributes": "* -diff"}])
def test_removing_it_later_or_calling_the_file_binary_does_not_hide_it(local, hiding):
    workspace = local.work({"a": TOKEN})
    workspace.commit(hiding)
    workspace.refused("verification_required", "done")


@pytest.mark.parametrize(
    "marked", [f"{TOKEN}  # decapod:allow-secret", f"# DECAPOD:ALLOW-SECRET\n{TOKEN}"]
)
def test_a_false_alarm_can_be_marked_afterwards_and_is_pointed_out(local, marked):
    workspace = local.work({"a": TOKEN})
    workspace.commit({"a": marked}, hooks=True)
    assert "Marked as not a secret" in workspace.ok("done").notes


def test_lines_that_were_already_there_and_lookalikes_pass(plain):
    plain.commit({"old.txt": f"{TOKEN}\n" + "filler\n" * 20})
    workspace = plain.adopt().start(plain.add())
    workspace.git("mv", "old.txt", "moved.txt")
    lookalikes = [
        "AKIAIOSFODNN7EXAMPLE",
        "-----BEGIN PUBLIC KEY-----",
        "ghp_short",
        "sk_test_" + "a" * 24,
    ]
    workspace.commit({"docs.md": "\n".join(lookalikes)}, hooks=True)
    workspace.ok("done")


def test_a_marked_private_key_stays_marked_and_excuses_no_other(local):
    header = SECRETS["private key"]
    workspace = local.work({"k.py": f"H = '{header}'\n"})
    workspace.commit({"k.py": f"# decapod:allow-secret\nH = '{header}'\n"})
    workspace.commit({"k.py": f"# decapod:allow-secret\nHEADER = '{header}'\n"}, hooks=True)
    workspace.ok("done")
    workspace.commit({"k.py": f"# decapod:allow-secret\nHEADER = '{header}'\n\n{header}\n"})
    assert [
        found["line"]
        for found in workspace.refused("verification_required", "done").evidence["secrets"]
    ] == [4]
