"""The report where there is too much to show, or something is not in the clone."""

import json
import re

from playwright.sync_api import expect

from decapod_git.commands.report import limits

from support import browser


def written(place):
    file = place.path.with_name("report.html")
    place.ok("report", "--output", file)
    return file


def test_it_stays_usable_and_bounded_past_ten_thousand_tasks(local, tmp_path):
    issues = [
        {
            "id": f"b-{n}",
            "title": f"Task number {n}!",
            "description": "Words. " * 150,
            "dependencies": [],
        }
        for n in range(10_050)
    ]
    for n in range(10_000, 10_050):
        issues[n]["status"] = "closed"
    for n in range(1, 9_000, 3):
        issues[n]["dependencies"].append({"depends_on_id": f"b-{n // 3}"})
    (tmp_path / "issues.jsonl").write_text("\n".join(map(json.dumps, issues)))
    local.ok("import", tmp_path / "issues.jsonl")
    file = written(local)
    assert file.stat().st_size < 11_000_000
    with browser.chromium() as chromium, browser.opened(chromium, file) as page:
        expect(page.locator("#board .heading")).to_contain_text("10,000 of 10,050 are here")
        assert page.locator(".card").count() == 10_000
        assert page.locator(".page[open] .card").count() == 45
        page.fill("#filter", "number 9875!")
        found = page.locator(".card:not([hidden])")
        expect(found).to_have_count(1)
        expect(found).to_be_visible()


def test_a_huge_or_binary_diff_is_cut_and_says_so(local):
    files = {
        "src/a-long.txt": "line\n" * (limits.LINES + 99),
        "src/b-huge.txt": "x" * 500_000,
        "src/c-picture.png": b"\x89PNG\0\xff" * 1000,
        "src/d-latin.txt": b"caf\xe9\r\n",
        **{f"src/many/{n}.txt": f"{n}\n" for n in range(limits.FILES)},
    }
    local.verified(files)
    page = written(local).read_text()
    assert len(page) < 150_000
    assert "100 more lines" in page
    assert re.findall(r"Not shown: (.*)\.", page) == ["too long", "binary"]
    assert "caf\\udce9␍" in page
    assert "4 more files" in page


def test_it_fetches_nothing_runs_nothing_and_says_what_is_not_here(shared, tmp_path):
    ran = tmp_path / "ran"
    whole = shared.clone("whole")
    shared.remote.git("config", "uploadpack.allowFilter", "true")
    workspace = shared.verified({"src/new.txt": "a new line\n"}, "--gate", f"touch {ran}")
    workspace.ok("workspace", "publish")
    whole.ok("sync")
    partial = shared.clone("partial", "--filter=blob:none")
    partial.ok("sync")
    ran.unlink()

    for clone, words in ((whole, "are not in this clone"), (partial, "not in this partial clone")):
        objects = clone.git("count-objects", "-v")
        page = written(clone).read_text()
        assert words in page
        assert "a new line" not in page
        assert clone.git("count-objects", "-v") == objects
        clone.ok("review", workspace.id)
        assert "a new line" in written(clone).read_text()
    assert not ran.exists()
