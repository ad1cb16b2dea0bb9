"""The gates for a package.json, alone or in a workspace. test_javascript_tools.py runs them."""

import json

import pytest

from support.js_projects import found_in, package

MEMBERS = {
    "packages/a/package.json": package("a", "jest"),
    "packages/a/a.test.js": "",
    "packages/b/package.json": package("b", "jest", uses=["a"]),
    "packages/b/b.test.js": "",
}
WITHOUT_A_SCRIPT = {
    "packages/a/package.json": package("a"),
    "packages/a/index.js": "",
    "packages/a/a.test.js": "",
}


def root(test=None, **fields):
    return {"package.json": package("root", test, **{"workspaces": ["packages/*"], **fields})}


@pytest.mark.parametrize(
    ("scripts", "run"),
    [
        ({"test": 'echo "Error: no test specified" && exit 1'}, None),
        ({"test": "echo 'no tests; yet' ; exit 0"}, None),
        ({"test": "true"}, None),
        ({"test": "nodemon --exec ava"}, None),
        ({"test": "exit 0", "test:unit": "ava"}, "npm run test:unit"),
        ({"test": "eslint .", "test:unit": "ava"}, "npm run test:unit"),
        ({"test:unit": "ava -m unit", "test:ci": "ava"}, "npm run test:ci"),
        ({"test": "ava --watch", "test:ci": "ava"}, "npm run test:ci"),
        ({"test": "ava --watch"}, "&& ava"),
        ({"test": "ava || true"}, "&& ava"),
        ({"test": "npm run unit", "unit": "mocha -w"}, "&& mocha"),
        ({"test": "ng test --watch false"}, "npm test"),
        ({"test": "echo y | node check.js"}, "npm test"),
        ({"test": "echo later >&2"}, None),
        ({"test": "ng test"}, "&& ng test --watch=false"),
        ({"test": "ava", "prepare": "tsc"}, "npm run prepare && npm test"),
    ],
)
def test_the_gate_is_a_script_that_ends_and_can_fail(tmp_path, scripts, run):
    detected, untested = found_in(tmp_path, {"package.json": package(scripts=scripts), "a.js": ""})
    if run is None:
        assert (detected, untested) == ({}, ["a.js"])
    else:
        assert detected["."].gate.run.endswith(run)


@pytest.mark.parametrize(
    ("scripts", "gap"),
    [
        ({"test": "tsc --noEmit && eslint ."}, "runs no test"),
        ({"test": "jest", "test:e2e": "playwright test", "test:watch": "jest -o"}, ": test:e2e."),
        ({"test": "run-s test:*", "test:e2e": "playwright test"}, None),
    ],
)
def test_what_the_script_leaves_out_is_said(tmp_path, scripts, gap):
    detected, _ = found_in(tmp_path, {"package.json": package(scripts=scripts)})
    assert [gap in one for one in detected["."].gaps] == [True] * bool(gap)


@pytest.mark.parametrize(
    ("files", "named", "setup", "run"),
    [
        (["yarn.lock"], "", "yarn install --frozen-lockfile", "yarn test"),
        (["yarn.lock", ".yarnrc.yml"], "", "yarn install --immutable", "yarn test"),
        (["yarn.lock"], "yarn@4.1.0", "yarn install --immutable", "yarn test"),
        (["package-lock.json"], "pnpm@10.0.0", "pnpm install --no-lockfile", "pnpm test"),
        (["bun.lockb"], "", "bun install --frozen-lockfile", "bun run test"),
        (["bunfig.toml"], "", "bun install --no-save", "bun run test"),
    ],
)
def test_the_package_manager(tmp_path, files, named, setup, run):
    manifest = package("a", "ava", uses=["ava"], packageManager=named)
    detected, _ = found_in(tmp_path, {"package.json": manifest, **dict.fromkeys(files, "")})
    assert (detected["."].workspace.setup, detected["."].gate.run) == (setup, run)


@pytest.mark.parametrize(
    "script",
    [
        None,
        "npm test --workspaces --if-present",
        "eslint . && pnpm -r test",
        "yarn workspaces foreach -A run test",
        "bun run --filter '*' test",
        "turbo run build && turbo run test",
        "lerna run test",
        "nx run-many -t test",
        "cd packages/a && npm test",
    ],
)
def test_members_are_tested_directly_and_not_through_the_root(tmp_path, script):
    detected, untested = found_in(tmp_path, root(script) | MEMBERS)
    assert (list(detected), untested) == (["packages/a", "packages/b"], [])
    assert {one.setup_in for one in detected.values()} == {"../.."}
    assert "../a" in detected["packages/b"].uses
    assert "../b" not in detected["packages/a"].uses
    assert {"package.json", ".npmrc", "jest.config.*"} <= set(detected["packages/a"].gate.pinned)
    assert "../../.npmrc" in detected["packages/a"].pinned_above


def test_a_task_runner_that_has_to_be_used_has_its_cache_off(tmp_path):
    detected, _ = found_in(tmp_path, root("turbo test && nx e2e && node t.js") | MEMBERS)
    gate = detected["."].gate
    assert gate.env["TURBO_FORCE"] == gate.env["NX_SKIP_NX_CACHE"] == "true"
    assert {"**/turbo.json*", "packages/a/package.json"} <= set(gate.pinned)


@pytest.mark.parametrize(
    ("listing", "members"),
    [
        (root(workspaces={"packages": ["./packages/{a,c}/"]}), ["packages/a"]),
        (root(workspaces=["packages/**", "!packages/a"]), ["packages/b"]),
        ({"pnpm-workspace.yaml": "packages:\n- 'packages/*'\n- '!**/b/**'\n"}, ["packages/a"]),
        ({"pnpm-workspace.yaml": "packages: [", "package.json": "["}, []),
    ],
)
def test_a_package_that_is_not_listed_installs_by_itself(tmp_path, listing, members):
    detected, _ = found_in(tmp_path, listing | MEMBERS)
    assert len(detected) == 2
    assert [folder for folder, one in detected.items() if one.setup_in != "."] == members


@pytest.mark.parametrize(
    ("script", "settings", "is_reached"),
    [
        ("jest", {}, True),
        ("vitest run packages", {}, True),
        ("vitest", {"vitest.config.ts": "projects: ['packages/*'], exclude: ['**/dist/**']"}, True),
        ("mocha 'packages/*/*.test.js'", {}, True),
        ("jest test/", {}, False),
        ("jest", {"jest.config.js": "roots: ['<rootDir>/src']"}, False),
        ("jest", {"jest.config.js": "testPathIgnorePatterns: ['/packages/']"}, False),
        ("jest", {"jest.config.js": "projects: findThem()"}, False),
        ("vitest", {"vitest.workspace.json": '["apps/*"]'}, False),
        ("mocha", {}, False),
        ("node check.js", {}, False),
    ],
)
def test_a_member_with_no_script_is_tested_only_if_the_roots_runner_finds_it(
    tmp_path, script, settings, is_reached
):
    detected, untested = found_in(tmp_path, root(script) | WITHOUT_A_SCRIPT | settings)
    assert list(detected) == ["."]
    assert ("packages/a/index.js" not in untested) == is_reached


def test_a_member_with_no_tests_counts_only_where_another_uses_it(tmp_path):
    files = {
        "packages/used/package.json": package("used", "jest"),
        "packages/used/index.js": "",
        "packages/unused/package.json": package("unused", "echo none"),
        "packages/unused/index.js": "",
        "packages/a/index.js": "require('used/index.js')",
    }
    detected, untested = found_in(tmp_path, root() | MEMBERS | files)
    assert list(detected) == ["packages/a", "packages/b"]
    assert untested == ["packages/unused/index.js"]
    assert "../used" in detected["packages/b"].uses


def test_what_is_imported_is_built_first_and_in_order(tmp_path):
    built = {"scripts": {"build": "tsc"}, "exports": {".": {"import": "./dist/index.js"}}}
    files = {
        "packages/a/package.json": package("a", "ava", uses=["core"], **built),
        "packages/b/package.json": package("b", "ava", uses=["a"], **built),
        "packages/core/package.json": package("core", "ava", **built),
        "packages/core/test.js": "import core from './dist/index.js'",
    }
    detected, _ = found_in(tmp_path, root() | files)
    assert {folder: one.gate.run for folder, one in detected.items()} == {
        "packages/a": "(cd ../core && npm run build) && npm test",
        "packages/b": "(cd ../core && npm run build) && (cd ../a && npm run build) && npm test",
        "packages/core": "npm run build && npm test",
    }


def test_a_package_in_a_folder_has_no_gate_until_it_has_tests(tmp_path):
    files = {
        "web/package.json": package("web", "react-scripts test"),
        "web/app.js": "",
        "api/package.json": package("api", "jest"),
        "api/a.test.js": "",
        "api/esm/package.json": '{"type": "module"}',
        "api/esm/index.js": "",
    }
    detected, untested = found_in(tmp_path, files)
    assert (list(detected), untested) == (["api"], ["web/app.js"])


def test_bun_needs_no_script(tmp_path):
    files = {"package.json": package("a"), "bun.lock": "", "a.test.ts": ""}
    detected, _ = found_in(tmp_path, files)
    assert detected["."].gate.run.startswith("bun test --reporter=junit")


DENO_TEST = "Deno.test('a', () => {})"


@pytest.mark.parametrize(
    ("task", "run"),
    [
        (None, "deno test --allow-all --junit-path=decapod-junit.xml"),
        ("echo later", "deno test --allow-all --junit-path=decapod-junit.xml"),
        ("deno lint && deno test -R", "deno task test --junit-path=decapod-junit.xml"),
        ({"command": "deno test --watch -R"}, "deno test -R --junit-path=decapod-junit.xml"),
        ({"dependencies": ["unit"]}, "deno task test"),
        ("deno run check.ts", "deno task test"),
    ],
)
def test_denos_task(tmp_path, task, run):
    settings = f'// a note\n{{"url": "a//b", "tasks": {{"test": {json.dumps(task)},}}}}'
    detected, _ = found_in(tmp_path, {"deno.jsonc": settings, "a_test.ts": DENO_TEST})
    assert detected["."].gate.run == run


def test_a_deno_member_gets_a_gate_unless_the_roots_run_does_for_it(tmp_path):
    files = {"deno.json": '{"workspace": ["./m/*"], "exclude": ["m/left"]}'}
    for name in ("plain", "left", "own"):
        files |= {f"m/{name}/deno.json": "{}", f"m/{name}/a_test.ts": DENO_TEST}
    files["m/own/deno.json"] = '{"tasks": {"test": "deno test -R"}}'
    files |= {"m/bare/deno.json": "{}", "m/bare/mod.ts": ""}
    detected, untested = found_in(tmp_path, files)
    assert (list(detected), untested) == ([".", "m/left", "m/own"], ["m/bare/mod.ts"])


def test_a_deno_json_that_only_publishes_is_no_gate(tmp_path):
    detected, _ = found_in(tmp_path, {"deno.json": "{}", "a.test.ts": "import 'vitest'"})
    assert detected == {}
