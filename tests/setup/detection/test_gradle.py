"""Gradle's builds, the projects that they include, and their wrapper."""

from pathlib import Path

import pytest

from support import programs
from support.builds import CALC_JAVA, CALC_TEST_JAVA, Found, adopted, outcomes

CODE = {"src/main/java/Calc.java": CALC_JAVA, "src/test/java/CalcTest.java": CALC_TEST_JAVA}
OTHER_TEST = "public class OtherTest { @org.junit.Test public void b() {} }"
QUICK_JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
JARS = Path("/usr/share/java")
SCRIPT = f"""\
plugins {{ id 'java' }}
repositories {{ flatDir {{ dirs '{JARS}' }} }}
dependencies {{
    testImplementation ':junit4', ':hamcrest'
}}
"""


def project_in(folder, script=""):
    return {f"{folder}/{name}": text for name, text in {"build.gradle": script, **CODE}.items()}


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("settings.gradle", "include 'a',\n  ':b:c'\n// include 'off'\ninclude 'd'\n"),
        ("settings.gradle.kts", 'include(\n  "a", // one\n  "b:c",\n)\ninclude(":d")\n'),
    ],
)
def test_only_what_is_surely_included_counts_as_tested(tmp_path, name, settings):
    settings += 'project(":d").projectDir = file("$rootDir/moved")\n'
    settings += 'if (ci) {\n  include("off")\n}\n'
    files = {name: settings}
    for folder in ("a", "b/c", "moved", "off"):
        files |= project_in(folder)
    found = Found(tmp_path, files)
    assert list(found.by_folder) == ["."]
    assert found.untested == [f"off/{name}" for name in CODE]


def test_an_included_build_has_its_own_gate_and_build_logic_is_pinned(tmp_path):
    files = {
        "settings.gradle": "includeBuild 'lib'\nincludeBuild 'logic'\n",
        "gradlew": "#!/usr/bin/env bash\n",
        "gradle/wrapper/gradle-wrapper.jar": "",
        "lib/settings.gradle": "",
        "logic/settings.gradle": "",
        "logic/build.gradle.kts": "plugins { `kotlin-dsl` }",
        "logic/src/main/kotlin/Rules.kt": "",
    }
    found = Found(tmp_path, files | CODE | project_in("lib"))
    starts = {folder: one.gate.run.partition(" --")[0] for folder, one in found.by_folder.items()}
    assert starts == {".": "bash ./gradlew test", "lib": "bash ../gradlew test"}
    assert "logic/**" in found.gate.pinned
    assert found.untested == []


def test_a_wrapper_without_its_jar_is_not_used(tmp_path):
    assert Found(tmp_path, {"build.gradle": "", "gradlew": "", **CODE}).gate.run[:7] == "gradle "


@pytest.mark.parametrize(
    ("more", "gap"),
    [
        ({"build.gradle": "test.enabled = false"}, "turned off by build.gradle"),
        ({"build.gradle.kts": "tasks.test {\n  onlyIf { ci }\n}"}, "turned off by build.gradle"),
        ({"src/integrationTest/java/A.java": ""}, "source sets: integrationTest"),
        ({"settings.gradle": "include 'a'", "a/src/main/java/A.java": ""}, "of their own: a/"),
    ],
)
def test_what_does_not_run_is_said(tmp_path, more, gap):
    assert gap in Found(tmp_path, {"build.gradle": "", **CODE, **more}).gaps


@pytest.mark.runners
def test_with_the_real_gradle(tmp_path, private_home, monkeypatch):
    programs.need("gradle")
    monkeypatch.setenv("PATH", programs.path_with_tools())
    if not (JARS / "junit4.jar").exists():
        programs.lacking("Debian's junit4 is not installed")
    monkeypatch.setenv("GRADLE_USER_HOME", str(private_home / ".gradle"))
    monkeypatch.setenv("GRADLE_OPTS", QUICK_JAVA)
    properties = f"org.gradle.caching=true\norg.gradle.jvmargs={QUICK_JAVA}\n"
    files = {"settings.gradle": "include 'a'\n", "gradle.properties": properties}
    files |= project_in("a", SCRIPT)
    files["a/src/test/java/OtherTest.java"] = OTHER_TEST
    project = adopted(tmp_path, files)

    # Broken code whose failure the script hides. It needs a new dependency in order to build.
    broken = CALC_JAVA.replace("a + b", "org.apache.commons.io.IOUtils.EOF")
    script = SCRIPT.replace("dependencies {", "dependencies {\n    implementation ':commons-io'")
    workspace = project.work(
        {
            "a/src/main/java/Calc.java": broken,
            "a/build.gradle": script + "test.filter.excludeTestsMatching '*adds'\n",
        }
    )
    result = workspace.call("proof", "run")
    assert (result.status, outcomes(result)) == (1, {"plain": "passed", "pinned": "failed"})
    assert "CalcTest > adds FAILED" in result.output
