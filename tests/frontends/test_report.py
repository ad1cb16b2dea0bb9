"""What the person sees: status, and the page in a real browser."""

import json
import os

import pytest
from playwright.sync_api import expect, sync_playwright

from support import programs

HOSTILE = (
    '</summary></svg></script><img src="http://127.0.0.1:9/x" onerror="document.title=1">{{ 7*7 }}'
)


@pytest.fixture
def busy(local):
    """Gives the tasks that are proven, awaiting approval and escalated."""
    proven = local.by("ann").work({"src/app.txt": "broken"}, title=HOSTILE)
    proven.call("done")
    proven.commit({"src/app.txt": "mended"})
    proven.ok("done")
    waiting = local.by("bob").work({".gitlab-ci.yml": "x"}, title="Change the pipeline")
    waiting.call("done")
    stuck = local.add("Needs a key", "--depends-on", proven.id, "--description", HOSTILE)
    local.ok("todo", "escalate", stuck, "--reason", "No access")
    local.ok(
        "federation", "supersede", local.decide(title="Floats"), "--by", local.decide(title=HOSTILE)
    )
    local.commit({"src/app.txt": "broken too"})
    local.ok("health", "claim", "green", "--subject", HOSTILE, "--gate", "tests")
    local.call("health", "check")
    return proven.id, waiting.id, stuck


@pytest.fixture
def opened(local, tmp_path):
    """Writes the report and opens it. It may load nothing else, and raise no error."""
    chromium, troubles = programs.need("chromium"), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 1400, "height": 900}
        )
        page.on(
            "request",
            lambda request: request.url.startswith("file:") or troubles.append(request.url),
        )
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda message: troubles.append(message.text))

        def open_it():
            local.ok("report", "--output", tmp_path / "report.html")
            page.goto((tmp_path / "report.html").as_uri())
            return page

        yield open_it
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{tmp_path.name}.png", full_page=True)
    assert troubles == []


def test_status_says_what_waits_for_a_person(local, busy):
    status = local.ok("status")
    assert [
        status[key][0]["id"] for key in ("unlanded", "approvals", "escalated", "unhealthy")
    ] == [*busy, "green"]
    assert all(
        words in local.text("status").stdout
        for words in (".gitlab-ci.yml", "No access", "CONTRADICTED")
    )
    local.approve(busy[1])
    assert local.ok("status")["approvals"] == []


def test_the_page_shows_it_all_and_text_stays_text(busy, opened):
    page = opened()
    expect(page.locator(".panel").first).to_contain_text(".gitlab-ci.yml")
    expect(page.locator(".panel").last).to_contain_text(f"CONTRADICTED {HOSTILE}")
    assert page.locator("img").count() == 0 and page.locator(".picture svg > path").count() == 2
    page.locator(f'.picture a[href="#{busy[0]}"]').click()
    card = page.locator(f"#{busy[0]}")
    expect(card.locator("b.passed")).to_be_visible()
    assert (
        card.locator("li b").all_inner_texts() == ["failed", "passed"]
        and HOSTILE in card.inner_text()
    )


def test_the_page_stays_usable_at_ten_thousand_tasks(local, opened, tmp_path):
    issues = [
        {"id": f"b-{n}", "title": f"Task number {n}!", "dependencies": []} for n in range(10_000)
    ]
    for n in range(1, 10_000, 3):
        issues[n]["dependencies"].append({"depends_on_id": f"b-{n // 3}"})
    (tmp_path / "issues.jsonl").write_text("\n".join(map(json.dumps, issues)))
    local.ok("import", tmp_path / "issues.jsonl")
    page = opened()
    assert (
        page.locator(".card").count() == 10_000 and page.locator(".page[open] .card").count() == 200
    )
    page.fill("#filter", "number 9876!")
    expect(page.locator(".card:not([hidden])")).to_have_count(1)
    expect(page.locator(".card:not([hidden])")).to_be_visible()
