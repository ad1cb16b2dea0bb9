"""What a change may alter in a pinned pom, Gradle script or MSBuild file."""

import pytest

from decapod_git.subsystems.proof.build_files import kinds

POM = """\
<!-- A licence -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <parent><artifactId>top</artifactId><version>1</version></parent>
  <modules><module>a</module></modules>
  <dependencies>
    <dependency><groupId>junit</groupId><scope>test</scope></dependency><!--dependency-->
  </dependencies>
  <!--more-->
</project>
"""
GRADLE = "plugins { id 'java' }\nversion = '1.0'\ndependencies {\n  //dependency\n}\n//more\n"
CSPROJ = "<Project><ItemGroup><!--dependency--></ItemGroup><!--more--></Project>"
FILES = {"pom.xml": POM, "build.gradle": GRADLE, "A.csproj": CSPROJ, "gradle.properties": "a=b\n"}


def edited(name, more="", dependency=""):
    text = FILES[name]
    if name == "gradle.properties":
        return f"{text}{more}\n{dependency}\n"
    for word, addition in (("more", more), ("dependency", dependency)):
        text = text.replace(f"<!--{word}-->", addition)
        text = text.replace(f"//{word}", f"//{word}\n  {addition}")
    return text


DEPENDENCIES = {
    "pom.xml": "<dependency><groupId>guava</groupId><version>${guava}</version></dependency>",
    "build.gradle": 'implementation("org.guava:guava:$guavaVersion")',
    "A.csproj": '<PackageReference Include="guava" Version="1.0" />',
    "gradle.properties": "guavaVersion=1.0",
}


@pytest.mark.parametrize("name", FILES)
def test_a_dependency_may_be_added(name):
    assert not kinds.of(name).differ(FILES[name], edited(name, dependency=DEPENDENCIES[name]))


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("pom.xml", "<properties><skipTests>true</skipTests></properties>"),
        ("pom.xml", "<properties><groups>1.0</groups></properties>"),
        ("pom.xml", "<packaging>pom</packaging>"),
        ("pom.xml", "<build><testSourceDirectory>none</testSourceDirectory></build>"),
        ("pom.xml", "<profiles><profile/></profiles>"),
        ("build.gradle", "test.enabled = false"),
        ("build.gradle", "implementation 'a:b:1'; test.enabled = false"),
        ("build.gradle", 'implementation "a:b:${test.enabled = false}"'),
        ("gradle.properties", "skipTests=true"),
        ("A.csproj", "<PropertyGroup><IsTestProject>false</IsTestProject></PropertyGroup>"),
        ("A.csproj", '<ItemGroup><Compile Remove="*Tests.cs" /></ItemGroup>'),
    ],
)
def test_a_setting_is_put_back_and_the_new_dependency_stays(name, more):
    kind = kinds.of(name)
    after = edited(name, more, DEPENDENCIES[name])
    assert kind.differ(FILES[name], after)
    restored = kind.restored(FILES[name], after)
    assert more not in restored
    assert "guava" in restored


@pytest.mark.parametrize(
    "after",
    [
        POM.replace("<module>a</module>", ""),
        POM.replace(">top<", ">other<"),
        edited("pom.xml", dependency="<dependency><groupId>org.testng</groupId></dependency>"),
        "<!DOCTYPE project>" + POM,
        "<project>",
    ],
)
def test_a_poms_modules_parent_and_test_framework_are_pinned(after):
    assert kinds.of("pom.xml").differ(POM, after)


def test_a_restored_pom_keeps_its_licence_and_has_the_new_versions():
    versions = "<properties><guava>33.1</guava><skipTests>true</skipTests></properties>"
    after = edited("pom.xml", versions).replace("<version>1<", "<version>2<")
    restored = kinds.of("pom.xml").restored(POM, after)
    for part in ("<!-- A licence -->", "<guava>33.1</guava>", "<version>2</version>"):
        assert part in restored
