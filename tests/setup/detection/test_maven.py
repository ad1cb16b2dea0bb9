"""Maven's modules, and the settings that keep tests from running."""

from pathlib import Path

import pytest

from support import programs
from support.builds import CALC_JAVA, CALC_TEST_JAVA, Found, adopted, outcomes

DEBIAN_REPOSITORY = Path("/usr/share/maven-repo")
SETTINGS = f"""\
<settings><mirrors><mirror>
  <id>debian</id><mirrorOf>*</mirrorOf><url>{DEBIAN_REPOSITORY.as_uri()}</url>
</mirror></mirrors></settings>
"""
CODE = {"src/main/java/Calc.java": CALC_JAVA, "src/test/java/CalcTest.java": CALC_TEST_JAVA}


def pom(body="", name="top"):
    return f"""\
<?xml version="1.0" encoding="ISO-8859-1"?>
<!-- A licence -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>calc</groupId><artifactId>{name}</artifactId><version>1</version>
  {body}
</project>
"""


def modules(*names):
    return "<modules>" + "".join(f"<module>{name}</module>" for name in names) + "</modules>"


def module(folder, body=""):
    files = {"pom.xml": pom(body, folder), **CODE}
    return {f"{folder}/{name}": text for name, text in files.items()}


def surefire(settings):
    plugin = (
        f"<artifactId>maven-surefire-plugin</artifactId><configuration>{settings}</configuration>"
    )
    return f"<build><plugins><plugin>{plugin}</plugin></plugins></build>"


def test_modules_share_a_gate_and_those_of_a_profile_are_said_to_have_none(tmp_path):
    profile = f"<profiles><profile>{modules('extra')}</profile></profiles>"
    files = {"pom.xml": pom(modules("a") + profile), "stray/src/main/java/A.java": ""}
    files |= module("a", modules("b/pom.xml")) | module("a/b") | module("extra") | module("apart")
    found = Found(tmp_path, files)
    assert {folder: one.members for folder, one in found.by_folder.items()} == {
        ".": ["a", "a/b"],
        "apart": [],
    }
    assert found.untested == [f"extra/{name}" for name in CODE]
    assert "only in a profile, which may be off: extra." in found.gaps
    assert "in no module, and are not built: stray/." in found.gaps


def test_a_module_beside_the_build_is_pinned_and_one_outside_the_tree_is_passed_over(tmp_path):
    files = {"all/pom.xml": pom(modules("../lib", "../../away")), **module("lib")}
    (detected,) = Found(tmp_path, files).by_folder.values()
    assert detected.pinned_above == ["../lib/pom.xml", "../lib/src/test/**"]


@pytest.mark.parametrize(
    ("more", "start"),
    [({}, "mvn "), ({".mvn/wrapper/maven-wrapper.properties": ""}, "sh ./mvnw ")],
)
def test_the_wrapper_is_used_if_it_is_whole(tmp_path, more, start):
    files = {"pom.xml": pom(), "mvnw": "#!/bin/sh\n", **CODE, **more}
    assert Found(tmp_path, files).gate.run.startswith(start)


@pytest.mark.parametrize(
    ("body", "option"),
    [
        ("<properties><skipTests>true</skipTests></properties>", "-DskipTests=false"),
        (
            "<properties><off>true</off></properties>" + surefire("<skip>${off}</skip>"),
            "-Doff=false",
        ),
    ],
)
def test_a_property_that_skips_all_tests_is_turned_off(tmp_path, body, option):
    found = Found(tmp_path, {"pom.xml": pom(body), **CODE})
    assert found.gate.run.endswith(option)
    assert found.gaps == ""


@pytest.mark.parametrize(
    ("files", "gap"),
    [
        ({"pom.xml": pom(surefire("<skipTests>true</skipTests>")), **CODE}, "Tests are skipped"),
        ({"pom.xml": pom(), "src/main/java/A.java": ""}, "has no tests"),
        ({"pom.xml": "<project><name>&oslash;", "src/main/java/A.java": ""}, "has no tests"),
    ],
)
def test_a_gate_that_only_compiles_is_said_to(tmp_path, files, gap):
    found = Found(tmp_path, files)
    assert found.gate.junit is None
    assert gap in found.gaps


def dependency(group, artifact, version, scope="compile"):
    names = f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId>"
    return f"<dependency>{names}<version>{version}</version><scope>{scope}</scope></dependency>"


@pytest.mark.runners
def test_with_the_real_maven(tmp_path, private_home, monkeypatch):
    programs.need("mvn")
    if not (DEBIAN_REPOSITORY / "org/apache/maven/plugins/maven-surefire-plugin").is_dir():
        programs.lacking("Debian's Maven plugins are not installed")
    (private_home / ".m2").mkdir()
    (private_home / ".m2/settings.xml").write_text(SETTINGS)
    # Java does not take the home folder from HOME.
    monkeypatch.setenv(
        "MAVEN_OPTS", f"-Duser.home={private_home} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    )
    top = f"""<packaging>pom</packaging>
      <properties>
        <maven.compiler.source>8</maven.compiler.source>
        <maven.compiler.target>8</maven.compiler.target>
      </properties>
      <dependencies>{dependency("junit", "junit", "4.x", "test")}</dependencies>"""
    parent = (
        "<parent><groupId>calc</groupId><artifactId>top</artifactId><version>1</version></parent>"
    )
    files = {
        "pom.xml": pom(top + modules("a", "b")),
        **module("a", parent),
        **module("b", parent),
    }
    project = adopted(tmp_path, files)

    # A fix that needs a new dependency, which the pinned run of the old tests must have too.
    needs = f"<dependencies>{dependency('commons-io', 'commons-io', 'debian')}</dependencies>"
    fixed = CALC_JAVA.replace(
        "return name;", "return org.apache.commons.io.FilenameUtils.getName(name);"
    )
    new_test = '@Test public void names() { assertEquals("b", Calc.base("a/b")); }'
    fix = {
        "b/pom.xml": pom(parent + needs + surefire("<trimStackTrace>false</trimStackTrace>"), "b"),
        "b/src/main/java/Calc.java": fixed,
        "b/src/test/java/CalcTest.java": CALC_TEST_JAVA.replace("// more", new_test),
    }
    done = project.work(fix, "--kind", "fix").ok("done")
    assert outcomes(done) == {"plain": "passed", "pinned": "passed"}
    assert done["evidence"]["tests"] == ["CalcTest::names"]

    # Broken code in a module that the change takes out of the build.
    workspace = project.work({"b/src/main/java/Calc.java": CALC_JAVA.replace("a + b", "a - b")})
    workspace.commit({"pom.xml": pom(top + modules("a"))})
    result = workspace.call("done")
    assert (result.status, outcomes(result)) == (1, {"plain": "passed", "pinned": "failed"})
