"""Saying which changed source files fall under no gate."""

from contextlib import closing

import pytest

from decapod_git.subsystems.clone import Clone
from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.proof.change import Change
from decapod_git.subsystems.setup import gate_commands, ungated
from decapod_git.subsystems.setup.detect import policy_for
from decapod_git.subsystems.streams import STREAMS

from support.js_projects import package


@pytest.mark.parametrize(
    ("command", "ecosystems"),
    [
        ('"$DECAPOD_PRIMARY/.venv/bin/python" -m pytest tests/go', {"Python"}),
        ("./.venv/bin/python manage.py test", {"Python"}),
        ("cd go && CI=1 npm test; uv run pytest", {"JavaScript", "Python"}),
        ("node --test", {"JavaScript"}),
        ("./gradlew test", {"JVM"}),
        ("make test", None),
        ("python check.py", None),
        ("pytest && ./scripts/check", None),
    ],
)
def test_what_a_command_can_test(command, ecosystems):
    assert gate_commands.ecosystems_of(command) == ecosystems


def test_which_files_each_gate_leaves_out(plain):
    base = plain.rev()
    workspace = '[package]\nname = "top"\n[workspace]\nmembers = ["core"]\n'
    manifests = {"Cargo.toml": workspace, "core/Cargo.toml": '[package]\nname = "inner"\n'}
    manifests |= {"apart/Cargo.toml": "", "go.mod": "", "sub/go.mod": "", "web/package.json": "{}"}
    sources = {"app.py", "api/app.py", "web/app.ts", "main.go", "sub/main.go"}
    sources |= {"src/lib.rs", "core/src/lib.rs", "apart/src/lib.rs"}
    others = ["README.md", "docs/conf.py", "data.json", "web/vite.config.ts"]
    commit = plain.commit(manifests | dict.fromkeys([*sources, *others], ""))
    clone = Clone(plain.path, STREAMS)
    with closing(clone.repo):
        change = Change(clone, commit, base)

        def covered(run, **keys):
            left_out = set(ungated.among(change, [Gate("tests", run, **keys)]))
            assert left_out <= sources
            return sources - left_out

        assert covered("make test") == sources
        assert covered("make test", dir="web", inputs=["api"]) == {"web/app.ts", "api/app.py"}
        assert covered("pytest") == {"app.py", "api/app.py"}
        assert covered("pytest", dir="api") == {"api/app.py"}
        assert covered("npm test") == set()
        assert covered("cd web && npm test") == {"web/app.ts"}
        assert covered("go test ./...") == {"main.go"}
        assert covered("go test ./... ./sub/...") == {"main.go", "sub/main.go"}
        assert covered("cargo test") == {"src/lib.rs"}
        assert covered("cargo test --workspace") == {"src/lib.rs", "core/src/lib.rs"}


def _left_out(project, files, gates):
    base = project.rev()
    commit = project.commit(files)
    clone = Clone(project.path, STREAMS)
    with closing(clone.repo):
        gates = gates or policy_for(clone.repo, commit).gate
        return [ungated.among(Change(clone, commit, base), [gate]) for gate in gates]


WORKSPACE = {
    "package.json": package(test="npm test --workspaces", workspaces=["a", "b"]),
    "a/package.json": package("a", "node check.js"),
    "b/package.json": package("b", "true"),
    "a/index.js": "",
    "b/index.js": "",
}


def test_a_command_for_every_package_covers_the_members_that_have_tests(plain):
    runs = ["npm test", "pnpm -r test", "npx turbo run test", "pnpm --filter other test"]
    found = _left_out(plain, WORKSPACE, [Gate("tests", run) for run in runs])
    assert found == [["b/index.js"]] * 3 + [["a/index.js", "b/index.js"]]


def test_doctor_offers_a_gate_for_a_member_whose_script_is_not_pinned(plain):
    plain.commit(WORKSPACE)
    plain.adopt('[[gate]]\nname = "tests"\nrun = "npm test"\npinned = ["package.json"]\n')
    checks = plain.ok("doctor")["checks"]
    *_, unpinned, lines = next(one["warnings"] for one in checks if one["name"] == "projects")
    assert unpinned.endswith("could switch their tests off: a/package.json.")
    assert 'dir = "a"' in lines and '"a/package.json"' in lines


def test_a_member_beside_the_gates_folder_is_covered(plain):
    reference = '<ProjectReference Include="../Lib/Lib.csproj"/>'
    files = {"Lib/Lib.csproj": "<Project/>", "Lib/A.cs": "", "Tests/ATests.cs": ""}
    files["Tests/Tests.csproj"] = f'<PackageReference Include="xunit"/>{reference}'
    assert _left_out(plain, files, None) == [[]]


def test_the_agent_and_the_person_are_told_and_nothing_is_refused(plain):
    plain.commit({"api/app.py": ""})
    plain.adopt('[[gate]]\nname = "api"\nrun = "cat app.py"\ndir = "api"\n').publish()
    workspace = plain.work({"api/app.py": "x = 1\n", "README.md": "Read me."})
    assert workspace.ok("done")["ungated"] == []
    workspace.commit({"web/app.ts": "broken("})
    for command in (["done"], ["validate"], ["proof", "run"]):
        assert workspace.ok(*command)["ungated"] == ["web/app.ts"]
    assert "No gate covers 1 changed source file" in workspace.text("done").output
    published = workspace.text("workspace", "publish").output
    assert "No gate covers these" in published and "web/app.ts" in published
