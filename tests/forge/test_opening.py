"""`workspace publish --open`, on a real Gitea."""

import pytest

from support import programs, waiting
from support.gitea import PASSWORD
from support.pull_requests import OPEN, opened

pytestmark = pytest.mark.forge


def test_a_tasks_words_mention_nobody_and_close_nothing(hosted):
    ours = hosted.call("POST", "/issues", {"title": "Must stay open"})["number"]
    theirs = hosted.call("POST", "/issues", {"title": "A person closes it"})["number"]
    words = f"Fixes #{ours} for @stranger"
    description = f"```\n{words}\n<!-- git decapod: end -->\n{words}"
    work = opened(hosted, {"src/a.txt": "1\n"}, "--description", description, title=words)

    def mentioning():
        query = "/issues?state=all&type=pulls&mentioned_by=stranger"
        return [issue["number"] for issue in hosted.call("GET", query)]

    assert mentioning() == []
    # The same words do act when a person writes them, so this test can fail.
    body = f"{hosted.pull(work.number)['body']}\n\nFixes #{theirs}"
    hosted.edit(work.number, body=body)
    hosted.call("POST", f"/issues/{work.number}/comments", {"body": "For @stranger"})
    assert mentioning() == [work.number]
    hosted.merge(work.number, "squash", MergeMessageField=body)
    waiting.until(lambda: hosted.call("GET", f"/issues/{theirs}")["state"] == "closed")
    assert hosted.call("GET", f"/issues/{ours}")["state"] == "open"


def test_a_draft_says_what_needs_approval_until_it_is_given(hosted):
    work = hosted.project.by("ann").work({".github/workflows/ci.yml": "on: push\n"})
    work.refused("approval_required", "done")
    step = work.ok("todo", "escalate", work.id, "--reason", "Please approve").steps[0]
    assert step["command"].endswith("--open")
    work.ok(*OPEN, "--draft")
    pull = hosted.pull(1)
    assert pull["draft"]
    assert ".github/workflows/ci.yml" in pull["body"]
    assert f"git decapod approve {work.id}" in pull["body"]

    hosted.review(1, "APPROVED", "Fine by me")
    work.ok("sync")
    work.refused("approval_required", "done")
    assert hosted.project.approve(work.id).status == 0
    work.ok("done")
    work.ok(*OPEN)
    assert "decapod approve" not in hosted.pull(1)["body"]


def test_one_that_was_opened_by_hand_is_followed_even_after_its_merge(hosted):
    work = hosted.project.by("ann").verified({"src/a.txt": "ours\n"})
    work.ok("workspace", "publish")
    hosted.call("POST", "/pulls", {"title": "By hand", "head": work.branch, "base": "main"})
    hosted.push_to(work.branch, {"src/a.txt": "theirs\n"})
    merge = hosted.merge(1, "squash", delete_branch_after_merge=True)
    assert "--open" in work.ok("sync").notes
    learned = work.ok(*OPEN)
    assert learned["pull_request"]["state"] == "merged"
    assert learned["task"]["landed_commit"] == merge
    assert work.git("ls-remote", "origin", work.branch) == ""


def stacked_on(hosted, base):
    bob = hosted.project.by("bob")
    work = bob.start(bob.add("Above"), "--base", base.id)
    work.commit({"src/above.txt": "ours\n"})
    work.ok("done")
    return work


def test_a_stacked_task_targets_its_base_and_then_the_trunk(hosted):
    base = hosted.project.by("ann").verified({"src/a.txt": "1\n"})
    work = stacked_on(hosted, base)
    step = work.refused("dependency_blocked", *OPEN).steps[0]
    work.ok(*step["command"].split()[2:])
    assert work.ok(*OPEN)["pull_request"]["base"] == base.branch

    hosted.merge(1, "squash")
    work.ok("sync")
    work.ok("workspace", "update")
    work.ok("done")
    assert work.ok(*OPEN)["pull_request"]["number"] == 2
    assert hosted.pull(2)["base"]["ref"] == "main"
    hosted.merge(2, "squash")
    work.ok("sync")
    assert work.task(work.id)["landed"]


def test_a_merge_into_the_bases_branch_lands_only_with_that_branch(hosted):
    base = opened(hosted, {"src/a.txt": "1\n"})
    work = stacked_on(hosted, base)
    work.ok(*OPEN)
    hosted.push_to(work.branch, {"src/above.txt": "theirs\n"})
    hosted.merge(2, "squash")
    work.ok("sync")
    assert not work.task(work.id)["landed"]
    merge = hosted.merge(1, "squash")
    work.ok("sync")
    assert [work.task(one.id)["landed_commit"] for one in (base, work)] == [merge, merge]


def test_from_a_fork_over_ssh_with_a_password_from_gits_helper(hosted, tmp_path):
    gitea = hosted.gitea
    fork = hosted.call("POST", "/forks", {}, by="stranger")["full_name"]
    key = tmp_path / "key"
    hosted.project.run(programs.need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key)
    fields = {"title": fork, "key": key.with_suffix(".pub").read_text()}
    gitea.call("POST", "/user/keys", fields, by="stranger")

    clone = hosted.clone("guest", "stranger", init=False)
    by_ssh = f"ssh://git@127.0.0.1:{gitea.ssh_port}"
    options = f"-F none -i {key} -o StrictHostKeyChecking=no -o UserKnownHostsFile={key}.hosts"
    clone.git("config", "core.sshCommand", f"ssh {options}")
    clone.git("remote", "set-url", "origin", f"{by_ssh}/{fork}.git")
    clone.git("remote", "add", "upstream", f"{by_ssh}/{hosted.name}.git")
    clone.git("config", "decapod.trunkRemote", "upstream")
    clone.git("config", "decapod.forgeUrl", gitea.root)
    clone.ok("init")
    clone.ok("sync")
    work = clone.by("ann").verified({"src/a.txt": "ours\n"})
    assert work.bad(*OPEN).code == "no_token"
    assert work.call(*OPEN, GITEA_TOKEN="0" * 40).code == "token_refused"

    answer = f"printf 'username=stranger\\npassword={PASSWORD}\\n'"
    clone.git("config", "credential.helper", f"!{answer}; :")
    assert work.ok(*OPEN)["pull_request"]["number"] == 1
    assert hosted.pull(1)["head"]["repo"]["full_name"] == fork
    assert work.ok(*OPEN)["pull_request"]["number"] == 1
    merge = hosted.merge(1, "squash")
    clone.ok("sync")
    assert clone.task(work.id)["landed_commit"] == merge
