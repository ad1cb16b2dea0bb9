"""What `status` tells a person."""


def test_status_says_what_waits_for_a_person(local):
    proven = local.by("ann").verified({"src/app.txt": "mended"})
    guarded = local.by("bob").work({".gitlab-ci.yml": "x"})
    guarded.call("done")
    stuck = local.add("Needs a key")
    local.ok("todo", "escalate", stuck, "--reason", "No access")
    local.commit({"src/app.txt": "broken"})
    local.ok("health", "claim", "green", "--subject", "It passes", "--gate", "tests")
    local.call("health", "check")

    status = local.ok("status")
    firsts = [status[key][0]["id"] for key in ("unlanded", "approvals", "escalated", "unhealthy")]
    assert firsts == [proven.id, guarded.id, stuck, "green"]
    text = local.text("status").stdout
    assert all(words in text for words in (".gitlab-ci.yml", "No access", "CONTRADICTED"))
    local.approve(guarded.id)
    assert local.ok("status")["approvals"] == []
