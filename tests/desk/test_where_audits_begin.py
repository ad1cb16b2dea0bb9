"""`proof audit`, the warning of `status` and the report's strip cover the same commits."""

import re


def in_the_strip(place):
    file = place.path.with_name("report.html")
    place.ok("report", "--output", file)
    return len(re.findall(r'<a class="cell\b', file.read_text()))


def test_commits_before_the_first_proof_are_left_out_however_many(local):
    local.sh("for n in $(seq 60); do git commit -q --no-verify --allow-empty -m $n; done")
    local.commit({"a": "a"})
    local.ok("proof", "run")
    sneaked = local.commit({"b": "b"})
    local.publish()
    assert local.call("proof", "audit").evidence["unproven"] == [sneaked]
    assert local.ok("status")["unproven_trunk_commits"] == [sneaked]
    assert in_the_strip(local) == 2


def test_the_strip_has_both_sides_of_a_trunk_that_has_diverged(shared):
    shared.ok("proof", "run")
    other = shared.clone("other")
    other.commit({"a": "a"})
    other.git("push", "--no-verify")
    shared.commit({"b": "b"})
    assert len(shared.call("proof", "audit")["commits"]) == 3
    assert in_the_strip(shared) == 3
