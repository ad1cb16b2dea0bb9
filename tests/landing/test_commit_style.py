"""The commits that the tool makes suit the project's hooks, and never skip them."""

import pytest

from support import programs
from support.place import POLICY

CONVENTIONAL = r"^(feat|fix|chore): [a-z].{0,63}[^.]$"
LONG_TITLE = "API " + "calls fail " * 12 + "now."


def install(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def demand(place, pattern):
    script = f"head -1 \"$1\" | grep -Eq '{pattern}' || {{ echo 'Bad subject'; exit 1; }}"
    install(place / ".git/hooks/commit-msg", script)


def subject(place, rev="HEAD"):
    return place.git("log", "-1", "--format=%s", rev)


def test_a_hook_that_no_setting_tells_of_takes_every_commit_and_merge(plain):
    demand(plain, CONVENTIONAL)
    plain.adopt()
    assert subject(plain) == "chore: adopt git decapod"
    workspace = plain.start(plain.add(LONG_TITLE, "--kind", "chore"))
    workspace.write({"src/new.txt": "x\n"})
    workspace.ok("workspace", "commit")
    assert subject(workspace).startswith("chore: api calls fail")
    plain.commit({"src/new.txt": "y\n"})
    workspace.refused("merge_conflict", "workspace", "update")
    workspace.write({"src/new.txt": "z\n"})
    workspace.ok("workspace", "commit")
    assert subject(workspace) == "chore: merge main"
    plain.commit({"a": "a"})
    workspace.ok("workspace", "update")
    workspace.ok("done")
    plain.commit({"b": "b"})
    assert workspace.ok("land")["task"]["landed"]
    assert subject(plain).startswith(f"chore: land {workspace.id}")


def test_a_style_that_cannot_be_guessed_is_asked_for_with_nothing_lost(plain):
    demand(plain, "^AB-[0-9]+ ")
    plain.write({".decapod/config.toml": POLICY})
    step = plain.call("init", "--commit").envelope["allowed_next_ops"][0]
    assert (step["op"], step["required_params"]) == ("init", ["message"])
    plain.ok("init", "--commit", "--message", "AB-1 Adopt")
    assert "--message" in plain.text("doctor").stdout
    workspace = plain.work({"src/new.txt": "x\n"})
    plain.commit({"a": "a"})
    assert "Bad subject" in workspace.refused("dirty_workspace", "workspace", "update").message
    workspace.ok("workspace", "commit", "--message", "AB-2 Merge")
    workspace.ok("done")
    before = plain.commit({"b": "b"})
    assert "Bad subject" in workspace.refused("verification_required", "land").message
    assert plain.rev() == before
    workspace.ok("land", "--message", "AB-2 Land")
    assert subject(plain) == "AB-2 Land"


def test_a_server_that_wants_conventional_signed_off_commits_takes_the_merge(project):
    script = f"""while read old new ref; do
        [ "$ref" = refs/heads/main ] || continue
        for commit in $(git rev-list "$old..$new"); do
            git log -1 --format=%s "$commit" | grep -Eq '{CONVENTIONAL}' || exit 1
            git log -1 --format=%b "$commit" | grep -q '^Signed-off-by: Test <' || exit 1
        done
    done"""
    install(project.remote / "hooks/pre-receive", script)
    workspaces = [project.start(project.add(LONG_TITLE)) for _ in range(2)]
    for workspace in workspaces:
        message = "fix: mend it\n\nSigned-off-by: Test <test@example.test>"
        workspace.commit({f"src/{workspace.id}": "x\n"}, message)
        workspace.ok("done")
        workspace.ok("land", "--push")
    assert subject(project.remote, "main").startswith("chore: land")


@pytest.mark.runners
def test_commitlint_takes_them(plain):
    commitlint = programs.need("commitlint")
    preset = programs.TOOLS / "js/node_modules/@commitlint/config-conventional/lib/index.js"
    settings = f"""module.exports = {{
      extends: ["{preset}"],
      defaultIgnores: false,
      rules: {{
        "header-max-length": [2, "always", 40],
        "type-enum": [2, "always", ["feat", "fix", "build"]],
        "signed-off-by": [2, "always", "Signed-off-by:"],
      }},
    }};"""
    plain.commit({"commitlint.config.js": settings})
    begin = plain.rev()
    install(plain / ".git/hooks/commit-msg", f'exec "{commitlint}" --edit "$1"')
    workspace = plain.adopt().start(plain.add(LONG_TITLE))
    workspace.write({"src/new.txt": "x\n"})
    workspace.ok("workspace", "commit")
    workspace.ok("done")
    plain.commit({"a": "a"}, "fix: mend it\n\nSigned-off-by: Test <test@example.test>")
    workspace.ok("land")
    assert subject(plain).startswith("build: land")
    checked = plain.run(commitlint, "--from", begin)
    assert checked.status == 0, checked.output
