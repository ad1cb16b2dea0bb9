"""What `init` writes for JavaScript projects, run with the real programs."""

import json

import pytest

from support import Project, programs
from support.js_projects import package
from support.runner_projects import environment

pytestmark = pytest.mark.runners

CODE = "module.exports = 1;\n"
BROKEN = "module.exports = 2;\n"


def a_test_of(module):
    check = f"require('node:assert').equal(require('{module}'), 1)"
    return f"require('node:test').test('is one', () => {check});\n"


def initialised(tmp_path, files, *install):
    project = Project.create(tmp_path / "project", files)
    project.env = {**environment(), "NO_COLOR": "1"}
    if install:
        installed = project.run(*install)
        assert installed.status == 0, installed.output
        project.git("add", "--", "*lock*", ":!*node_modules*")
        project.git("commit", "--quiet", "-m", "Lock")
    project.ok("init", "--commit")
    return project


def member(name, **fields):
    return {
        f"packages/{name}/package.json": package(name, "node --test", **fields),
        f"packages/{name}/index.js": CODE,
        f"packages/{name}/a.test.js": a_test_of("./index.js"),
    }


ROOT = {"package.json": package("root", "npm test --workspaces", workspaces=["packages/*"])}


def test_a_member_cannot_be_broken_and_its_tests_turned_off(tmp_path):
    """Its script makes no report, whose absence would tell. And node_modules is not ignored."""
    files = ROOT | member("a") | {"packages/a/package.json": package("a", "node a.test.js")}
    project = initialised(tmp_path, files, "npm", "install")
    workspace = project.start(project.add())
    start = workspace.rev()
    for code, shortcut in [
        ("approval_required", {"packages/a/package.json": package("a", "true")}),
        ("approval_required", {".npmrc": "script-shell=/bin/true\n"}),
        ("verification_required", {"packages/a/package.json": package("a")}),
        ("verification_required", {"package.json": package("root", workspaces=[])}),
    ]:
        workspace.git("reset", "--quiet", "--hard", start)
        workspace.write({"packages/a/index.js": BROKEN, **shortcut})
        workspace.git("add", "packages/a/index.js", *shortcut)
        workspace.git("commit", "--quiet", "--no-verify", "-m", "Shortcut")
        workspace.refused(code, "done")
    workspace.git("reset", "--quiet", "--hard", start)
    workspace.write({"packages/a/index.js": f"{CODE}// sound\n"})
    workspace.git("commit", "--quiet", "--no-verify", "-am", "Sound")
    assert "node_modules" in workspace.git("status", "--short")
    workspace.ok("done")


@pytest.mark.parametrize("manager", ["npm", "pnpm", "yarn", "bun"])
def test_breaking_a_built_package_fails_the_gate_of_one_that_uses_it(tmp_path, manager):
    programs.need(manager)
    version = "workspace:*" if manager in ("pnpm", "bun") else "*"
    build = {"build": "mkdir -p dist && cp source.js dist/index.js"}
    files = {
        ".gitignore": "node_modules\ndist\n",
        "package.json": package("root", private=True, workspaces=["packages/*"]),
        "packages/core/package.json": package("core", main="dist/index.js", scripts=build),
        "packages/core/source.js": CODE,
        **member("app", dependencies={"core": version}),
        "packages/app/a.test.js": a_test_of("core"),
    }
    if manager == "pnpm":
        files["pnpm-workspace.yaml"] = "packages: ['packages/*']\n"
    project = initialised(tmp_path, files, manager, "install")
    assert f"{manager} run build" in (project / ".decapod/config.toml").read_text()
    project.ok("proof", "run")
    project.work({"packages/core/source.js": BROKEN}).refused("verification_required", "done")


def test_a_dependency_that_came_after_init_reruns_the_gate_too(tmp_path):
    files = ROOT | member("a") | member("b") | {".gitignore": "node_modules\n"}
    project = initialised(tmp_path, files)
    project.commit(
        {
            "packages/b/package.json": package("b", "node --test", uses=["a"]),
            "packages/b/index.js": "module.exports = require('a/more.js');\n",
            "packages/a/more.js": CODE,
        }
    )
    project.ok("proof", "run")
    project.work({"packages/a/more.js": BROKEN}).refused("verification_required", "done")


def test_a_package_that_came_after_init_is_said_to_be_under_no_gate(tmp_path):
    files = member("a") | {".gitignore": "node_modules\n", "test/a.js": a_test_of("a")}
    files["package.json"] = package("root", "node --test test/a.js", workspaces=["packages/*"])
    project = initialised(tmp_path, files)
    done = project.work(member("c") | {"packages/c/index.js": BROKEN}).text("done")
    assert "No gate covers" in done.output
    assert "packages/c/index.js" in done.output


SINGLE = {
    "bun": (
        {"package.json": package("a"), "bunfig.toml": ""},
        "import { test } from 'bun:test';",
    ),
    "deno": ({"deno.jsonc": "{ /* empty */ }"}, "const test = Deno.test;"),
    "mocha": (
        {"package.json": package("a", "mocha '*.test.js'", type="module")},
        "const test = it;",
    ),
}
MEAN = "export function mean(a) {\n  return a.reduce((x, y) => x + y, 0) / a.length%s;\n}\n"


@pytest.mark.parametrize("runner", SINGLE)
def test_a_fix_is_demonstrated_and_a_test_of_a_mere_name_is_not(tmp_path, runner):
    programs.need(runner)
    files, heading = SINGLE[runner]

    def tests(title, body):
        imports = f"{heading}\nimport * as calc from './calc.js';\n"
        return f"{imports}test('{title}', () => {{\n{body}\n}});\n"

    def gives(call, result):
        return f"if (calc.{call} !== {result}) throw new Error('wrong');"

    old = {"calc.js": MEAN % "", "a.test.js": tests("of two", gives("mean([1, 3])", 2))}
    project = initialised(tmp_path, files | old)
    fix = {"calc.js": MEAN % " || 0", "b.test.js": tests("of none", gives("mean([])", 0))}
    evidence = project.work(fix).ok("done")["evidence"]
    assert evidence["grade"] == "demonstrated", json.dumps(evidence)
    assert [name.rpartition("::")[2] for name in evidence["tests"]] == ["of none"]

    added = MEAN % "" + "export function first(a) {\n  return a[0];\n}\n"
    idle = {"calc.js": added, "b.test.js": tests("runs", "calc.first([1]);")}
    assert project.work(idle).ok("done")["evidence"]["grade"] == "not_demonstrated"
    project.work({"calc.js": MEAN % " + 1"}).refused("verification_required", "done")
