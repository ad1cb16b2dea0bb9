"""Gates that run in a folder of their own."""

import json

import pytest

from support import programs

PASS = '<testsuite><testcase classname="a" name="one"/></testsuite>'
FAIL = '<testsuite><testcase classname="a" name="two"><failure/></testcase></testsuite>'


def gate(name, run, **keys):
    lines = ["[[gate]]", f"name = '{name}'", f"run = '''{run}'''"]
    lines += [f"{key} = {value!r}" for key, value in keys.items()]
    return "\n".join(lines) + "\n"


def test_a_gate_starts_in_its_folder_and_reports_there_or_at_the_top(plain):
    plain.commit({"my web/pass": PASS, "my web/out.xml": FAIL, "out.xml": FAIL})
    plain.adopt(
        gate("there", "cp pass out.xml", dir="./my web/", junit="out.xml")
        + gate("top", "cp pass ../out.xml", dir="my web", junit="out.xml")
        + gate("dot", "test -d 'my web'", dir=".")
    )
    there, top, dot = plain.ok("proof", "run")["gates"]
    assert there["counts"] == top["counts"] == {"tests": 1, "failures": 0, "skipped": 0}
    assert dot["outcome"] == "passed"


@pytest.mark.parametrize(
    ("folder", "fault"),
    [
        ("gone", "is not in the commit"),
        ("made", "is not in the commit"),
        ("file", "is a file"),
        ("link", "is a symbolic link"),
    ],
)
def test_a_folder_that_the_commit_lacks_is_an_error(plain, tmp_path, folder, fault):
    (plain / "link").symlink_to(tmp_path)
    plain.commit({"file": ""})
    setup = "[workspace]\nsetup = 'mkdir -p made; touch made/it'\n"
    plain.adopt(setup + gate("tests", "true", dir=folder))
    refusal = plain.refused("verification_required", "proof", "run")
    assert f"its `dir`, {folder}, {fault}" in refusal.message


def test_a_gate_starts_in_its_folder_in_a_container(plain, image):
    plain.commit({"web/pass": PASS})
    run = 'test "$PWD" = /work/web && cp pass out.xml'
    plain.adopt(gate("web", run, dir="web", image=image, junit="out.xml"))
    assert plain.ok("proof", "run")["gates"][0]["counts"]["tests"] == 1


def test_a_change_runs_only_the_gates_whose_folder_or_inputs_it_touches(plain, tmp_path):
    log = tmp_path / "runs"
    plain.commit({"apps/a/code": "", "apps/b/code": "", "apps/settings": "", "lib/code": ""})
    plain.adopt(
        gate("a", f"echo a >> {log}", dir="apps/a", inputs=["apps/a"])
        + gate("b", f"echo b >> {log}", dir="apps/b", inputs=["lib"])
    )
    plain.ok("proof", "run")

    def runs_for(path):
        log.write_text("")
        plain.work({path: "changed"}).ok("validate")
        return log.read_text().split()

    assert runs_for("apps/a/code") == ["a"]
    assert runs_for("apps/b/code") == ["b"]
    assert runs_for("apps/settings") == ["a", "b"]


def test_the_trunks_failures_are_known_from_a_run_on_the_same_inputs(plain):
    plain.commit({"web/report": PASS, "api/code": ""})
    plain.adopt(gate("web", "cp report out.xml", dir="web", inputs=["web"], junit="out.xml"))
    plain.verified({"api/code": "1"}).ok("land")
    plain.verified({"api/code": "2"}).ok("land")
    refusal = plain.work({"web/report": FAIL}).refused("verification_required", "done")
    assert refusal.evidence["new_failures"] == ["a::two"]


def test_the_script_that_a_gate_runs_in_its_folder_is_a_test(plain):
    plain.commit({"web/app": "broken"})
    plain.adopt(gate("web", "sh ./check.sh", dir="web"))
    workspace = plain.work({"web/check.sh": "true", "web/app": "mended"}, "--kind", "fix")
    assert "passes on the old code too" in workspace.refused("evidence_required", "done").message
    workspace.commit({"web/check.sh": "grep mended app"})
    workspace.ok("done")


def test_a_folder_that_the_change_brings_has_no_pinned_run(plain):
    plain.adopt(gate("web", "sh tests/run", dir="web", pinned=["web/tests"]))
    workspace = plain.work({"web/tests/run": "true"})
    assert workspace.ok("done").outcomes == {"web": "passed"}
    workspace.ok("land")
    later = plain.work({"web/tests/run": "true; true"})
    assert "web (pinned)" in later.ok("done").outcomes


@pytest.mark.runners
def test_a_members_script_is_pinned_whatever_name_the_top_calls_it_by(plain, monkeypatch):
    programs.need("npm")
    monkeypatch.setenv("PATH", programs.path_with_tools())
    top = {"workspaces": ["packages/*"], "scripts": {"test": "npm run check --workspaces"}}
    member = json.dumps({"name": "a", "version": "1.0.0", "scripts": {"check": "grep fine app"}})
    manifest = "js/packages/a/package.json"
    plain.commit(
        {"js/package.json": json.dumps(top), manifest: member, "js/packages/a/app": "fine"}
    )
    plain.adopt(gate("js", "npm test", dir="js", pinned=["js/**/package.json"]))
    workspace = plain.work({manifest: member.replace("1.0.0", "1.0.1")})
    assert workspace.ok("validate").outcomes.keys() & {"js", "js (pinned)"} == {"js"}
    workspace.commit({manifest: member.replace("grep fine app", "true"), "js/packages/a/app": ""})
    workspace.refused("approval_required", "validate")
