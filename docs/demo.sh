#!/bin/sh
# Plays the whole flow in a scratch repository. It stops if any step ends otherwise than it says.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset DECAPOD_AGENT_ID DECAPOD_OVERRIDE XDG_CACHE_HOME XDG_CONFIG_HOME $(git rev-parse --local-env-vars)
export HOME="$scratch" GIT_CONFIG_NOSYSTEM=1 GIT_PAGER=cat
git config --global user.name Demo
git config --global user.email demo@example.invalid

say() { printf '\n== %s\n' "$*"; }
run() { printf '$ %s\n' "$*" && eval "$*"; }
refused() { if run "$*"; then echo "That should have been refused." >&2 && exit 1; fi; }

git init --quiet --bare --initial-branch=main "$scratch/remote.git"
git init --quiet --initial-branch=main "$scratch/project"
cd "$scratch/project"
git remote add origin "$scratch/remote.git"
cat >chunks.py <<'PY'
def chunked(items, n):
    return [items[i : i + n] for i in range(0, len(items), n)]
PY
cat >test_chunks.py <<'PY'
from chunks import chunked


def test_pairs():
    assert chunked([1, 2, 3], 2) == [[1, 2], [3]]
PY
git add . && git commit --quiet -m "Add chunked"

say "Set the repository up, and add a task"
run git decapod init --commit
run git push --quiet --set-upstream origin main
run "git decapod todo add 'Fix chunked() for n=0' --kind fix"

say "A commit on main is refused"
refused "git commit --allow-empty -m 'Straight to main'"

say "Take the task, and only say that it is fixed. Every test passes, but none shows a change"
run git decapod start
cd .decapod/workspaces/t-*
echo "# n=0 is handled." >>chunks.py
run "git commit --quiet --all -m 'Fix n=0'"
refused git decapod done

say "Unproven work cannot be pushed"
refused git push origin HEAD:main

say "Fix it, with a test that fails on the old code, and land it"
cat >>test_chunks.py <<'PY'


def test_zero():
    assert chunked([1, 2, 3], 0) == []
PY
cat >chunks.py <<'PY'
def chunked(items, n):
    if n == 0:
        return []
    return [items[i : i + n] for i in range(0, len(items), n)]
PY
run "git commit --quiet --all -m 'Give no chunks for n=0'"
run git decapod done
run "git decapod land && git push"
test "$(git rev-parse HEAD)" = "$(git -C "$scratch/remote.git" rev-parse main)"

say "The record, read with git alone"
run "git log --first-parent --format=%s refs/decapod/todo"
run git notes --ref=decapod show main
