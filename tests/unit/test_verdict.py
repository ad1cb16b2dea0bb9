"""The judge's own logic: which rules it applies, in what order, and when."""

from types import SimpleNamespace

import pytest

from decapod_git.errors import Step
from decapod_git.judge import rulebook, verdict
from decapod_git.judge.case import Destination
from decapod_git.judge.findings import Finding
from decapod_git.judge.rulebook import Rule
from decapod_git.judge.rules import gates, secrets
from decapod_git.subsystems.policy.model import Gate
from decapod_git.subsystems.proof.checks import Check
from decapod_git.subsystems.proof.model import GateResult
from decapod_git.subsystems.proof.secrets import in_text

SHOW = Step("proof.show", "See it.")
RUN = Step("proof.run", "Run it.")
HERE = (Destination.VERIFIED,)


def finding(message, **more):
    return Finding("verification_required", message, "Mend it.", [SHOW], **more)


@pytest.fixture
def asked():
    return []


@pytest.fixture
def rule(asked):
    def make(name, objects, applies_to=HERE, **more):
        def find(_case):
            asked.append(name)
            return finding(name) if objects else None

        return Rule(find, applies_to, **more)

    return make


@pytest.fixture
def judged_by(monkeypatch):
    def judge(*rules):
        monkeypatch.setattr(verdict, "RULES", rules)
        return verdict.judge(SimpleNamespace(destination=Destination.VERIFIED))

    return judge


def test_findings_come_in_the_order_of_the_rules(judged_by, rule):
    found = judged_by(rule("a", True), rule("b", False), rule("c", True))
    assert [one.message for one in found.findings()] == ["a", "c"]


def test_a_rule_is_applied_only_when_asked_for_and_only_once(judged_by, rule, asked):
    found = judged_by(rule("a", False), rule("b", True), rule("c", True))
    assert asked == []
    assert found.first.message == found.obstacle.message == "b"
    assert asked == ["a", "b"]


def test_a_rule_for_another_destination_is_not_applied(judged_by, rule, asked):
    assert judged_by(rule("a", True, (Destination.WORK_BRANCH,))).first is None
    assert asked == []


def test_what_a_run_could_clear_is_no_obstacle_to_running(judged_by, rule):
    found = judged_by(rule("gates", True, reads_runs=True))
    assert found.obstacle is None
    assert found.first.message == "gates"


def rules_for(destination):
    return [one for one in rulebook.RULES if destination in one.applies_to]


def test_a_protected_branch_is_held_to_every_rule_and_done_to_all_but_those_on_landing():
    assert rules_for(Destination.PROTECTED_BRANCH) == list(rulebook.RULES)
    later = [rule for rule in rulebook.RULES if rule not in rules_for(Destination.VERIFIED)]
    assert later == [rulebook.STACK, rulebook.WITNESSES]


def test_work_that_waits_for_a_person_can_reach_one_but_a_secret_goes_nowhere():
    assert rules_for(Destination.WORK_BRANCH) == [rulebook.SECRETS, rulebook.GATES]
    assert rules_for(Destination.UNPROVEN_BRANCH) == [rulebook.SECRETS]


def test_a_door_puts_its_own_retry_first_only_where_a_run_could_help():
    again = Step("done", "Again.")
    assert finding("x", to_prove=[RUN]).refusal().steps == [RUN, SHOW]
    assert finding("x", to_prove=[RUN]).refusal([again]).steps == [again, SHOW]
    assert finding("x").refusal([again]).steps == [SHOW]


@pytest.mark.parametrize("outcome", ["failed", "timeout", "error", "skipped"])
def test_only_a_pass_is_a_pass(outcome):
    checks = [Check(Gate(name, "true"), name) for name in "abc"]
    results = [GateResult("a", "passed"), GateResult("b", outcome), GateResult("c", "failed")]
    assert gates.first_not_passed(checks, results) == (checks[1], results[1])
    assert gates.first_not_passed(checks[:1], results[:1]) is None


def test_a_secrets_finding_says_where_and_never_what():
    token = "ghp_" + "a1B2" * 9
    found = secrets.finding(in_text("a.py", f"\nkey = '{token}'"), "the file", [SHOW])
    assert "a.py:2 (GitHub token)" in found.message
    assert token not in repr(found)
    assert in_text("a.py", f"# decapod:allow-secret\nkey = '{token}'") == []
