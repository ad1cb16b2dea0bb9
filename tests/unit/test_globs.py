import os
import random
import subprocess
import time

import pytest

from decapod_git import globs
from decapod_git.git import history, workfiles
from decapod_git.git.repo import Repo
from decapod_git.git.scratch import Scratch

NAMES = ["a", "b", "ab", "ba", "aab", ".a", "a.b", "A", "1", "a-b", "]", "a b", "*", "!"]
PIECES = [
    *["a", "a", "b", "b", "*", "*", "*", "?", ".a", "-", "]", "1", r"\*", r"\a"],
    *["[ab]", "[!a]", "[^b]", "[a-b]", "[b-a]", "[]a]", "[a-]", r"[\]]", "[--b]", "[+-0]"],
    *["[[:alpha:]]", "[![:lower:]]", "[[:digit:][:punct:]]", "[[:no:]]", "[[:a]", "[a"],
]


def git(folder, *args, stdin=""):
    done = subprocess.run(["git", *args], cwd=folder, input=stdin, capture_output=True, text=True)
    assert not done.stderr
    return done.stdout


def random_name_glob(chance):
    if chance.random() < 0.2:
        return "**"
    name = "".join(chance.choices(PIECES, k=chance.choice([1, 1, 2, 3])))
    # Releases of git disagree about `a**/b`.
    return name.replace("**", "*?")


def random_glob(chance):
    names = [random_name_glob(chance) for _ in range(chance.choice([1, 1, 2, 2, 3]))]
    return "/".join(names) + chance.choice(["", "", "", "/"])


def random_paths(chance, names):
    return sorted({"/".join(chance.choices(names, k=chance.randint(1, 4))) for _ in range(300)})


def write(top, *names):
    for name in names:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(name)


def commit_all(top):
    git(top, "init", "--quiet")
    git(top, "add", "--all")
    git(top, "commit", "--quiet", "--message=Add files")
    return git(top, "rev-parse", "HEAD").strip()


@pytest.fixture
def top(tmp_path):
    (tmp_path / "top").mkdir()
    return tmp_path / "top"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("anywhere", [True, False])
def test_random_globs_match_what_git_ignores(top, seed, anywhere):
    chance = random.Random(seed)
    git(top, "init", "--quiet")
    paths = random_paths(chance, NAMES)
    for _ in range(100):
        glob = random_glob(chance)
        line = glob if anywhere else f"/{glob}"
        (top / ".gitignore").write_text(line + "\n")
        ignored = git(top, "check-ignore", "--no-index", "--stdin", "-z", stdin="\0".join(paths))
        matched = [path for path in paths if globs.matches(glob, path, anywhere=anywhere)]
        assert matched == ignored.split("\0")[:-1], glob


@pytest.mark.parametrize("seed", range(3))
def test_random_globs_match_the_branches_that_git_lists(top, seed):
    chance = random.Random(seed)
    write(top, "file")
    commit = commit_all(top)
    names = random_paths(chance, ["a", "b", "ab", "A", "1", "a-b", "]"])
    lines = [f"{commit} refs/heads/{name}\n" for name in names]
    (top / ".git/packed-refs").write_text("".join(lines))
    for _ in range(100):
        glob = random_glob(chance)
        listed = git(top, "branch", "--list", "--format=%(refname:lstrip=2)", "--", glob).split()
        matched = {name for name in [*names, "main"] if globs.matches_name(glob, name)}
        assert matched == set(listed), glob


def test_random_globs_select_the_same_in_a_commit_on_disk_and_in_a_list(top):
    chance = random.Random(0)
    paths = random_paths(chance, NAMES)
    folders = {path[:end] for path in paths for end in range(len(path)) if path[end] == "/"}
    write(top, *(set(paths) - folders))
    commit = commit_all(top)
    repo = Repo(top)
    every = [file.path for file in history.changes(repo, None, commit)]
    for _ in range(60):
        some = [random_glob(chance) for _ in range(chance.randint(1, 3))]
        expected = [
            path for path in every if any(globs.matches(g, path, anywhere=False) for g in some)
        ]
        assert globs.select(some, every) == expected, some
        assert [file.path for file in history.changes(repo, None, commit, some)] == expected, some
        on_disk = [globs.escape(path) for glob in some for path in globs.existing(top, glob)]
        assert globs.select(on_disk, every) == expected, some
        assert any(workfiles.has_any(repo, glob) for glob in some) == bool(expected), some


@pytest.mark.parametrize(
    ("glob", "matching", "others"),
    [
        ("**/migrations", ["db/migrations/1.sql", "migrations"], ["db/migrations.sql"]),
        ("*.py", ["a.py", ".py", "a.py/b"], ["src/a.py"]),
        ("src/", ["src/a", "src/"], ["src", "lib/src/a"]),
        ("src/**", ["src/a/b", "src/"], ["src"]),
        ("src/*", ["src/a/b"], ["src", "src/"]),
        ("./src//a", ["src/a"], ["a"]),
        (".", ["a", "a/b"], []),
        ("a**b", ["ab", "axb"], ["a/b"]),
        ("a?b", ["a\nb", "a\udcffb", "aéb"], ["a/b"]),
        ("app/[id]", ["app/[id]/page.tsx", "app/i"], ["app/id"]),
        ("a\\", [], ["a"]),
    ],
)
def test_paths_match_from_the_top(glob, matching, others):
    assert globs.select([glob], matching + others) == matching
    assert [path for path in matching + others if globs.matches_any([glob], path)] == matching


def test_no_globs_match_nothing():
    assert not globs.matches_any([], "a")


def test_a_name_has_no_folders():
    assert globs.matches_name("wip/*", "wip/a/b")
    assert not globs.matches_name("wip", "wip/a")
    assert not globs.matches_name("main", "old/main")


@pytest.mark.parametrize("glob", ["*a" * 200 + "b", "**/a/" * 200 + "b", "**/*a*a*/" * 50 + "b"])
def test_many_stars_take_little_time(glob):
    started = time.process_time()
    for path in ("a" * 4000, "a/" * 2000 + "a", "aaaaaaaa/" * 400 + "a"):
        assert not globs.matches(glob, path)
        assert not globs.matches_name(glob, path)
    assert time.process_time() - started < 2


def test_existing_gives_the_outermost_matches_and_hidden_files(top):
    write(top, ".env", "a/.env", "cache/x/1", "cache/2", ".git/.env")
    (top / "link").symlink_to("a")
    (top / "a/loop").symlink_to("..")
    assert globs.existing(top, "**/*env") == [".env", "a/.env"]
    assert globs.existing(top, "c*") == ["cache"]
    assert globs.existing(top, "cache/**") == ["cache/2", "cache/x"]
    assert globs.existing(top, "cache/*/") == ["cache/x"]
    assert globs.existing(top, "link/.env") == ["link/.env"]
    assert globs.existing(top, "missing/*") == []


def test_only_folders_that_could_hold_a_match_are_worth_a_look():
    folders = ["src", "src/a", "src/a/gen", "src/a/other", "lib"]
    assert [name for name in folders if globs.may_match_under("src/*/gen/*.c", name)] == folders[:3]


def test_a_submodule_counts_as_a_folder():
    submodule = history.FileChange("vendor", None, "160000 " + "1" * 40)
    file = history.FileChange("vendor", None, "100644 " + "1" * 40)
    assert history.matching([submodule], ["vendor/"]) == [submodule]
    assert history.matching([file], ["vendor/"]) == []


def test_a_scratch_checkout_keeps_what_the_globs_match(top, tmp_path):
    write(top, "src/a.c", "src/cache/tracked")
    commit = commit_all(top)
    scratch = Scratch(Repo(top), tmp_path / "files", tmp_path / "git")
    scratch.check_out(commit)
    kept = ["new/deep/cache/1", "src/cache/2", "made[1]/3"]
    write(scratch.path, *kept, "new/junk/4", "src/a.o", "made1/5")
    write(tmp_path, "outside/6")
    (scratch.path / "link").symlink_to(tmp_path / "outside")
    scratch.clean(["made[1]"], ["**/cache"])
    assert all((scratch.path / name).exists() for name in kept)
    assert sorted(os.listdir(scratch.path)) == [".git", "made[1]", "new", "src"]
    assert os.listdir(scratch.path / "new") == ["deep"]
    assert not (scratch.path / "src/a.o").exists()
    assert (tmp_path / "outside/6").exists()
    assert scratch.tracked_under([], ["**/cache"]) == ["src/cache/tracked"]


def test_the_shortcuts_for_scopes_never_rule_out_a_match():
    chance = random.Random(1)
    pieces = ["a", "b", "ab", "/", "/", "*", "**", "?", "[a/]", "[", "\\", "./"]
    names = ["a", "b", "ab", "[", "[a", "]", "*"]
    matched = 0
    for _ in range(600):
        glob = "".join(chance.choices(pieces, k=chance.randint(1, 5)))
        for _ in range(20):
            path = "/".join(chance.choices(names, k=chance.randint(1, 4)))
            if globs.matches(glob, f"{path}/"):
                matched += 1
                assert globs.landmark(glob) in globs.landmarks(path), (glob, path)
                assert globs.may_match_any(glob, [path]), (glob, path)
    assert matched > 1000
