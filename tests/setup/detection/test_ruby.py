"""RSpec, minitest and test-unit, with and without Bundler."""

import pytest

from support import programs
from support.builds import Found, adopted, outcomes

CALC = "module Calc\n  def self.add(a, b) = a + b\n  def self.first(list) = list.first.abs\nend\n"
FIXED = CALC.replace("first.abs", "first&.abs")
SPEC = """\
require "calc"
RSpec.describe Calc do
  it("adds") { expect(Calc.add(1, 2)).to eq 3 }
  it("waits") { skip }
  # more
end
"""
MINITEST = """\
require "minitest/autorun"
require "calc"
class CalcTest < Minitest::Test
  def test_add; puts "a = b"; assert_equal 3, Calc.add(1, 2); end
  def test_wait; skip; end
  # more
end
"""
TEST_UNIT = MINITEST.replace("minitest/autorun", "test/unit").replace("skip", "omit")
TEST_UNIT = TEST_UNIT.replace("Minitest::Test", "Test::Unit::TestCase")
RAKEFILE = """\
require "rake/testtask"
Rake::TestTask.new { |t| t.pattern = "test/**/*_test.rb" }
"""
RSPEC = {"lib/calc.rb": CALC, "spec/calc_spec.rb": SPEC}
GEMFILE = {"Gemfile": 'gem "rspec"\n'}


@pytest.mark.parametrize(
    ("more", "setup", "start"),
    [
        ({".rspec": ""}, None, "rspec "),
        ({"Gemfile": '# gem "rspec"\n'}, None, "rspec "),
        ({**GEMFILE, "Gemfile.lock": ""}, "BUNDLE_FROZEN", "bundle exec rspec "),
        ({**GEMFILE, ".gitignore": "/Gemfile.lock\n"}, "bundle install", "bundle exec rspec "),
        (GEMFILE, None, "(bundle check || bundle install) && bundle exec rspec "),
    ],
)
def test_bundler_is_used_without_leaving_a_lockfile_to_commit(tmp_path, more, setup, start):
    detected = Found(tmp_path, RSPEC | more).by_folder["."]
    assert detected.gate.run.startswith(start)
    if setup is None:
        assert detected.workspace.setup is None
    else:
        assert setup in detected.workspace.setup


def test_each_gem_has_a_gate_and_one_without_tests_is_named(tmp_path):
    files = {**GEMFILE, "Gemfile.lock": "", "c/c.gemspec": "", "c/lib/c.rb": ""}
    for gem in "ab":
        files |= {f"{gem}/{name}": text for name, text in (RSPEC | {"x.gemspec": ""}).items()}
    found = Found(tmp_path, files)
    assert {folder: one.setup_in for folder, one in found.by_folder.items()} == {
        "a": "..",
        "b": "..",
    }
    assert found.untested == ["c/lib/c.rb"]


def test_minitests_specs_are_not_given_to_rspec(tmp_path):
    found = Found(tmp_path, {"a.gemspec": "", "spec/calc_spec.rb": MINITEST})
    assert found.gate.run.startswith("ruby -Ilib -Ispec ")


def test_both_suites_run_and_cucumber_is_said_not_to(tmp_path):
    more = {"Rakefile": RAKEFILE, "test/a_test.rb": MINITEST, "features/a.feature": ""}
    found = Found(tmp_path, RSPEC | more)
    assert (found.gate.run, found.gate.junit) == ("rspec && rake test", None)
    assert "Cucumber" in found.gaps


def test_a_reporter_of_the_projects_own_is_not_read(tmp_path):
    files = {"Rakefile": RAKEFILE, "test/a_test.rb": f'require "minitest/reporters"\n{MINITEST}'}
    gate = Found(tmp_path, files).gate
    assert (gate.run, gate.junit) == ("rake test", None)


@pytest.mark.runners
@pytest.mark.parametrize(
    ("files", "new_test", "name", "silencing"),
    [
        (
            {"spec/calc_spec.rb": SPEC, **GEMFILE, ".gitignore": "Gemfile.lock\n"},
            'it("takes none") { expect(Calc.first([])).to be_nil }',
            "spec/calc_spec.rb::Calc takes none",
            {".rspec": "--example none\n"},
        ),
        (
            {"test/calc_test.rb": MINITEST, "Rakefile": RAKEFILE},
            "def test_none; assert_nil Calc.first([]); end",
            "CalcTest#test_none",
            {"Rakefile": RAKEFILE.replace("{ |t|", '{ |t| ENV["TESTOPTS"] = "-v -n/none/";')},
        ),
        (
            {"test/calc_test.rb": TEST_UNIT, "calc.gemspec": ""},
            "def test_none; assert_nil Calc.first([]); end",
            "CalcTest::test_none",
            None,
        ),
    ],
    ids=["rspec", "minitest", "test-unit"],
)
def test_with_the_real_runner(tmp_path, files, new_test, name, silencing):
    for program in ("rspec", "rake", "bundle"):
        programs.need(program)
    project = adopted(tmp_path, {"lib/calc.rb": CALC, **files})
    file, text = next(iter(files.items()))
    fix = {"lib/calc.rb": FIXED, file: text.replace("# more", new_test)}
    workspace = project.work(fix, "--kind", "fix")
    evidence = workspace.ok("done")["evidence"]
    assert (evidence["grade"], evidence["tests"]) == ("demonstrated", [name])
    assert "Only this was shown" not in evidence["reason"]
    assert workspace.git("status", "--porcelain") == ""

    workspace.commit({"lib/calc.rb": FIXED.replace("a + b", "a - b")})
    assert outcomes(workspace.refused("verification_required", "done"))["plain"] == "failed"
    if silencing:
        workspace.commit(silencing)
        result = workspace.call("done")
        assert (result.status, outcomes(result)) == (1, {"plain": "passed", "pinned": "failed"})
