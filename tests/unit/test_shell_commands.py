"""Which of an agent's shell commands are denied. None of them is run."""

import pytest

from decapod_git.subsystems.agents import objections
from decapod_git.subsystems.agents.shortcuts import objection


@pytest.mark.parametrize(
    "command",
    [
        "git commit -anm x",
        "git commit -m x >/dev/null 2>&1 --no-verify",
        "git add -A && git commit -m x >/dev/null --no-verify",
        "cd a && sh <<EOF\ngit commit -n\nEOF",
        "poetry run decapod approve t-1",
        "git decapod rpc --op uninstall",
        "decapod rpc --op=agents.uninstall",
        'export "DECAPOD_OVERRIDE=x"; git push',
        "SKIP=decapod-commit git commit",
        "cp /bin/true .git/hooks/pre-commit",
        "git for-each-ref refs/decapod | xargs -n1 git update-ref -d",
        'echo "git commit --no-verify" | sh',
        "git commit -m x --no-veri",
        "cd a && /usr/bin/git -C b push origin main '--no-verify' 2>&1 | tail",
        "git -c core.hookspath=/dev/null commit",
        "git config --local core.hooksPath ''",
        "git config --unset core.hooksPath",
        "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath git commit",
        "DECAPOD_OVERRIDE=x git commit",
        "export DECAPOD_OVERRIDE='why'",
        "timeout 5 env DECAPOD_OVERRIDE=x git push",
        "git update-ref -d refs/decapod/todo",
        "echo delete refs/decapod/todo | git update-ref --stdin",
        "git push origin :refs/decapod/todo",
        "git fetch origin '+refs/decapod/*:refs/decapod/*'",
        "rm -rf .git/hooks",
        "echo > .git/hooks/pre-push",
        "yes | git decapod --agent me approve t-1 --reason ok",
        "bash -lc 'decapod govern approve HEAD'",
        "sh <<EOF\ngit commit -n\nEOF",
        'echo "$(git merge --no-verify x)"',
    ],
)
def test_a_way_round_the_gates_is_denied_with_a_way_on(command):
    assert "git decapod " in objection(command)


@pytest.mark.parametrize(
    "command",
    [
        'git commit -am "Deny --no-verify; DECAPOD_OVERRIDE=1 && git decapod approve"',
        "git commit -m --no-verify",
        "rm .git/hooks/pre-commit.sample; timeout 5 grep -rn decapod uninstall",
        "git commit -mnothing -uno",
        "git commit -m \"$(cat <<'EOF'\nIt's about\ngit commit --no-verify\nEOF\n)\"",
        "git commit -F- <<EOF\ngit config core.hooksPath x\nEOF",
        "git push -n origin x && git log -n 3 refs/decapod/todo",
        "git merge --no-verify-signatures x",
        "git config core.hooksPath; git config --get core.hooksPath",
        "grep -rn 'git commit --no-verify' docs # git commit -n",
        "git decapod todo add approve && git decapod approve --help",
        "cat .git/hooks/pre-commit; echo DECAPOD_OVERRIDE=x",
    ],
)
def test_merely_mentioning_one_passes(command):
    assert objection(command) is None


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git rebase --no-verify main", objections.NO_VERIFY),
        ("git push -o x --no-verify", objections.NO_VERIFY),
        ("eval git commit -n", objections.NO_VERIFY),
        ("bash <<<'git commit -n'", objections.NO_VERIFY),
        ("git --config-env=core.hooksPath=NOWHERE commit", objections.HOOKS),
        ("git config hook.decapod-pre-commit.enabled no", objections.HOOKS),
        ("git config unset core.hooksPath", objections.HOOKS),
        ("HUSKY=0 git commit", objections.HOOKS),
        ("sed -i s/a/b/ .git/config", objections.HOOKS),
        ("python3 -m decapod_git uninstall", objections.HOOKS),
        ("env DECAPOD_OVERRIDE=x make release", objections.OVERRIDE),
        ("git push --mirror", objections.REFS),
        ("git symbolic-ref refs/decapod/todo refs/heads/main", objections.REFS),
        ("rm -r .git/refs/decapod", objections.REFS),
        ("git decapod APPROVE t-1", objections.APPROVE),
    ],
)
def test_the_objection_is_about_what_was_tried(command, expected):
    assert objection(command) == expected


@pytest.mark.parametrize(
    "command",
    [
        "git",
        "git -C",
        "git commit -- --no-verify",
        "git push -o --no-verify",
        "git -c user.name=core.hooksPath commit",
        "git -C core.hooksPath status",
        "git symbolic-ref refs/decapod/todo",
        "git update-ref refs/heads/x HEAD -m 'as in refs/decapod/todo'",
        "git fetch origin refs/decapod/todo",
        "git push origin refs/decapod/todo:refs/heads/copy",
        "git decapod --agent approve status",
        "DECAPOD_OVERRIDE= git commit",
        "cp .git/hooks/pre-commit saved",
        "sed s/a/b/ .git/config",
        "cat < .git/config",
        "sh git-script.sh",
        "git commit -m 'never closed",
    ],
)
def test_reading_and_ordinary_work_pass(command):
    assert objection(command) is None
