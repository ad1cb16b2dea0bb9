""".NET's solutions and projects.

No test package can be had without a registry, so the real run has a small test adapter of its
own. The SDK's test platform loads it, and the SDK's logger writes the report.
"""

import pytest

from support import programs
from support.builds import Found, adopted, outcomes

TEST_SDK = '<ItemGroup><PackageReference Include="Microsoft.NET.Test.Sdk" /></ItemGroup>'
NO_ANALYZERS = (
    "<Project><PropertyGroup><RunAnalyzers>false</RunAnalyzers></PropertyGroup></Project>"
)
CALC = "public static class Calc { public static int Add(int a, int b) => a + b; }\n"
TESTS = """\
public static class CalcTests {
  public static bool Adds() => Calc.Add(1, 2) == 3;
}
"""
ADAPTER = """\
using System.Collections.Generic;
using static System.Reflection.BindingFlags;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

[FileExtension(".dll"), DefaultExecutorUri("executor://calc"), ExtensionUri("executor://calc")]
public class Adapter : ITestDiscoverer, ITestExecutor {
  public void DiscoverTests(
    IEnumerable<string> s, IDiscoveryContext c, IMessageLogger l, ITestCaseDiscoverySink d) {}
  public void RunTests(IEnumerable<TestCase> t, IRunContext c, IFrameworkHandle h) {}
  public void Cancel() {}
  public void RunTests(IEnumerable<string> sources, IRunContext c, IFrameworkHandle handle) {
    foreach (var source in sources)
      foreach (var test in typeof(CalcTests).GetMethods(Static | Public)) {
        var one = new TestCase("CalcTests." + test.Name, new("executor://calc"), source);
        var passed = (bool)test.Invoke(null, null);
        handle.RecordResult(new TestResult(one) {
          Outcome = passed ? TestOutcome.Passed : TestOutcome.Failed,
          ErrorMessage = passed ? null : "It gave false",
        });
      }
  }
}
"""
WITH_THE_ADAPTER = """\
<PropertyGroup>
  <IsTestProject>true</IsTestProject>
  <AssemblyName>Calc.TestAdapter</AssemblyName>
  <GenerateDependencyFile>false</GenerateDependencyFile>
</PropertyGroup>
<ItemGroup>
  <Reference
    Include="$(MSBuildExtensionsPath)Microsoft.VisualStudio.TestPlatform.ObjectModel.dll" />
</ItemGroup>
"""


def csproj(body="", *references):
    items = "".join(f'<ProjectReference Include="{path}" />' for path in references)
    framework = "<PropertyGroup><TargetFramework>net8.0</TargetFramework></PropertyGroup>"
    content = f"{framework}{body}<ItemGroup>{items}</ItemGroup>"
    return f'<Project Sdk="Microsoft.NET.Sdk">{content}</Project>'


def sln(*paths, unbuilt=()):
    lines = ["Microsoft Visual Studio Solution File, Format Version 12.00"]
    builds = []
    for number, path in enumerate([*paths, *unbuilt]):
        guid = f"{{00000000-0000-0000-0000-{number + 1:012}}}"
        kind = "{FAE04EC0-301F-11D3-BF4B-00C04F79EFBC}"
        lines += [f'Project("{kind}") = "P{number}", "{path}", "{guid}"', "EndProject"]
        builds.append(f"{guid}.Debug|Any CPU.ActiveCfg = Debug|Any CPU")
        if path in paths:
            builds.append(f"{guid}.Debug|Any CPU.Build.0 = Debug|Any CPU")
    lines += ["Global", "GlobalSection(SolutionConfigurationPlatforms) = preSolution"]
    lines += ["Debug|Any CPU = Debug|Any CPU", "EndGlobalSection"]
    lines += ["GlobalSection(ProjectConfigurationPlatforms) = postSolution", *builds]
    return "\r\n".join([*lines, "EndGlobalSection", "EndGlobal", ""])


def library(name):
    return {f"src/{name}/{name}.csproj": csproj(), f"src/{name}/{name}.cs": CALC}


CALC_PROJECT = r"src\Calc\Calc.csproj"
TEST_PROJECT = r"tests\Calc.Tests\Calc.Tests.csproj"
TESTED = library("Calc") | {
    "tests/Calc.Tests/Calc.Tests.csproj": csproj(TEST_SDK, rf"..\..\{CALC_PROJECT}"),
    "tests/Calc.Tests/CalcTests.cs": TESTS,
}


def test_a_project_that_the_solution_lacks_or_does_not_build_is_named(tmp_path):
    solution = sln(CALC_PROJECT, TEST_PROJECT, "src/App/App.csproj", unbuilt=["src/Off/Off.csproj"])
    files = {"All.sln": solution} | TESTED | library("App") | library("Off") | library("Lost")
    found = Found(tmp_path, files)
    assert list(found.by_folder) == ["."]
    assert found.untested == ["src/Lost/Lost.cs", "src/Off/Off.cs"]
    assert found.gaps.endswith("only built: src/App/App.csproj.")


def test_a_solution_without_tests_is_said_to_be_only_built(tmp_path):
    solution = '<Solution><Folder><Project Path="src/Calc/Calc.csproj" /></Folder></Solution>'
    found = Found(tmp_path, {"All.slnx": solution} | TESTED)
    assert "dotnet test" not in found.gate.run
    assert "All.slnx has no test project" in found.gaps


def test_without_a_solution_a_project_is_tested_by_those_that_refer_to_it(tmp_path):
    found = Found(tmp_path, TESTED)
    gate = found.by_folder["src/Calc"].gate
    assert "dotnet test ./../../tests/Calc.Tests/Calc.Tests.csproj " in gate.run
    assert "../../tests/Calc.Tests/**" in found.by_folder["src/Calc"].pinned_above
    assert found.untested == []


def test_the_newer_test_platform_has_its_own_options_and_no_report(tmp_path):
    settings = '{"test": {"runner": "Microsoft.Testing.Platform"}}'
    files = {"All.sln": sln(CALC_PROJECT, TEST_PROJECT), "global.json": settings}
    gate = Found(tmp_path, files | TESTED).gate
    assert gate.run.endswith("dotnet test --solution ./All.sln --no-build")
    assert gate.junit is None


@pytest.mark.runners
def test_with_the_real_sdk(tmp_path, monkeypatch):
    programs.need("dotnet")
    monkeypatch.setenv("PATH", programs.path_with_tools())
    for name in ("CLI_TELEMETRY_OPTOUT", "CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "NOLOGO"):
        monkeypatch.setenv(f"DOTNET_{name}", "true")
    monkeypatch.setenv("DOTNET_GENERATE_ASPNET_CERTIFICATE", "false")
    monkeypatch.setenv("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
    files = {
        "All.sln": sln(CALC_PROJECT, TEST_PROJECT),
        "nuget.config": "<configuration><packageSources><clear /></packageSources></configuration>",
        "tests/Calc.Tests/Calc.Tests.csproj": csproj(WITH_THE_ADAPTER, rf"..\..\{CALC_PROJECT}"),
        "Directory.Build.props": NO_ANALYZERS,
        "tests/Calc.Tests/Adapter.cs": ADAPTER,
    }
    project = adopted(tmp_path, TESTED | files)

    # Broken code, with a test that was bent to suit it.
    workspace = project.work(
        {
            "src/Calc/Calc.cs": CALC.replace("a + b", "a * b"),
            "tests/Calc.Tests/CalcTests.cs": TESTS.replace("== 3", "== 2"),
        }
    )
    result = workspace.call("proof", "run")
    assert (result.status, outcomes(result)) == (1, {"plain": "passed", "pinned": "failed"})
    assert [gate["counts"]["failures"] for gate in result["gates"]] == [0, 1]
