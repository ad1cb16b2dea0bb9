"""The report of a busy project, in a real browser."""

import shlex
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from support import browser
from support.commands import parses

HOSTILE = (
    '</summary></svg></script><img src="http://127.0.0.1:9/x" onerror="document.title=1">{{ 7*7 }}'
)
HOSTILE_PATH = 'src/<img src=x onerror="document.title=1">\u202etxt.exe'
HOSTILE_AGENT = 'cy"><img src=x>'
_built = {}


def _build(local, file):
    landed = local.by("ann").verified({"src/old.txt": "old\n"}, title="Landed long ago")
    local.ok("land", landed.id)
    files = {"src/app.txt": "broken\n", HOSTILE_PATH: f"{HOSTILE}\u202e\n{'w' * 400}\n"}
    proven = local.by("ann").work(files, title=HOSTILE)
    proven.call("done")
    proven.commit({"src/app.txt": "mended\n", "tests/test_app.py": "zebra = 1\n"})
    proven.ok("done")
    guarded = local.by("bob").work({".gitlab-ci.yml": "x", "a.txt": "a"}, title="Change the CI")
    guarded.call("done")
    sent_back = local.by(HOSTILE_AGENT).verified({"src/b.txt": "b"}, title="Not good enough")
    local.ok("reject", sent_back.id, "--reason", HOSTILE)
    stuck = local.add("Needs a key", "--depends-on", proven.id, "--description", HOSTILE)
    local.ok("todo", "escalate", stuck, "--reason", "No access")
    newer = local.decide(title=HOSTILE)
    local.ok("federation", "supersede", local.decide(title="Floats"), "--by", newer)
    unproven = local.commit({"src/c.txt": "broken too"}, HOSTILE)
    local.ok("health", "claim", "green", "--subject", HOSTILE, "--gate", "tests")
    local.call("health", "check")
    local.ok("report", "--output", file)
    return SimpleNamespace(
        file=file,
        landed=landed.id,
        proven=proven.id,
        guarded=guarded.id,
        sent_back=sent_back.id,
        stuck=stuck,
        unproven=unproven,
    )


@pytest.fixture
def busy(request, tmp_path_factory):
    """The page's `file`, and the ids of its tasks. It is written once."""
    if not _built:
        file = tmp_path_factory.mktemp("report") / "report.html"
        _built["busy"] = _build(request.getfixturevalue("local"), file)
    return _built["busy"]


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as launched:
        yield launched


@pytest.fixture
def page(busy, chromium):
    with browser.opened(chromium, busy.file) as opened:
        yield opened


def expect_listed(page, *ids):
    cards = page.locator("#board .card:visible")
    expect(cards).to_have_count(len(ids))
    assert cards.evaluate_all("cards => cards.map(card => card.id)") == list(ids)


def unfold_everything(page):
    page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")


def test_what_waits_comes_first_with_the_command_to_type(busy, page):
    expect(page.locator("h2").first).to_have_text("3 tasks wait for you")
    assert page.locator(".wait .command code").all_inner_texts() == [
        f"git decapod approve {busy.guarded} --reason WHY",
        f"git decapod todo reopen {busy.stuck} --reason ANSWER",
        f"git decapod review {busy.proven}",
    ]
    expect(page.locator(".wait").nth(0)).to_contain_text(".gitlab-ci.yml")
    expect(page.locator(".wait").nth(1)).to_contain_text("No access")
    shown = page.locator("code", has_text="git decapod ").all_text_contents()
    commands = [line for line in shown if line != "git decapod report"]
    assert [line for line in commands if not parses(shlex.split(line)[2:])] == []


def test_a_command_is_copied(busy, page):
    page.locator(".wait button").last.click()
    expect(page.locator(".wait button").last).to_have_text("Copied")
    page.focus("#filter")
    page.keyboard.press("Control+V")
    expect(page.locator("#filter")).to_have_value(f"git decapod review {busy.proven}")


def test_a_task_opens_on_its_gates_its_trail_and_a_coloured_diff(busy, page):
    page.locator(f'.wait a[href="#{busy.proven}"]').click()
    card = page.locator(f"#{busy.proven}")
    expect(card.locator(".gates")).to_contain_text("passed tests")
    expect(card.locator(".evidence .badge")).to_be_visible()
    assert card.locator(".trail .badge").all_inner_texts()[:2] == ["failed", "passed"]
    expect(card.locator(".file").first).to_contain_text("tests/test_app.py")
    app = card.locator(".file", has_text="src/app.txt")
    expect(app.locator("del")).to_have_text("fine")
    expect(app.locator("ins")).to_have_text("mended")
    colours = "lines => new Set(lines.map(line => getComputedStyle(line).backgroundColor)).size"
    assert app.locator(".lines > *").evaluate_all(colours) == 3
    first_file = page.locator(f"#{busy.guarded} .file summary").first
    expect(first_file).to_contain_text(".gitlab-ci.yml guarded")
    expect(page.locator(f"#{busy.guarded} .commands")).to_contain_text(f"approve {busy.guarded}")


def test_users_text_stays_text(busy, page):
    unfold_everything(page)
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 1
    assert page.title() == "project: git decapod"
    assert "\u202e" not in page.content()
    card = page.locator(f"#{busy.proven}")
    expect(card.locator("summary").first).to_contain_text(HOSTILE)
    hostile_file = card.locator(".file", has_text=HOSTILE_PATH.replace("\u202e", "\\u202e"))
    expect(hostile_file.locator("ins").first).to_have_text(HOSTILE + "\\u202e")
    expect(page.locator(f"#{busy.sent_back} .notice").first).to_contain_text(HOSTILE)
    expect(page.locator("#health")).to_contain_text(f"CONTRADICTED {HOSTILE}")
    expect(page.locator("#agents")).to_contain_text(HOSTILE_AGENT)


def test_search_and_filters_narrow_the_board(busy, page):
    page.keyboard.press("/")
    page.keyboard.type("ZEBRA mended")
    expect_listed(page, busy.proven)
    page.keyboard.type(" nowhere")
    expect(page.locator("#no-match")).to_be_visible()
    page.keyboard.press("Escape")
    expect_listed(page, busy.proven, busy.guarded, busy.sent_back, busy.stuck, busy.landed)

    page.get_by_label("Agent").select_option(HOSTILE_AGENT)
    expect_listed(page, busy.sent_back)
    page.get_by_label("Agent").select_option("ann")
    expect_listed(page, busy.proven, busy.landed)
    page.get_by_role("button", name="Landed 1", exact=True).click()
    expect_listed(page, busy.landed)
    page.get_by_label("Evidence").select_option("demonstrated")
    expect_listed(page)


def test_a_link_opens_its_task_through_any_filter(busy, chromium):
    with browser.opened(chromium, busy.file, f"#{busy.landed}") as page:
        expect(page.locator(f"#{busy.landed} ins")).to_be_in_viewport()
        page.fill("#filter", "landed long")
        expect_listed(page, busy.landed)
        assert page.locator(".picture svg > path").count() == 2
        page.locator(f'.picture a[href="#{busy.stuck}"]').click()
        expect(page.locator(f"#{busy.stuck} .notice")).to_be_in_viewport()


def test_the_keyboard_moves_between_tasks(busy, page):
    for key in ("j", "j", "j", "k", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".card[open]")).to_have_id(busy.guarded)


def test_the_strip_tells_each_commit_and_leads_to_its_task(busy, page):
    expect(page.locator("#trunk h2")).to_have_text("main has 1 unproven commit")
    expect(page.locator("#waiting")).not_to_contain_text(busy.unproven[:12])
    cells = page.locator(".strip .cell")
    assert cells.all_inner_texts()[-2:] == ["✓", "✕"]
    cells.last.focus()
    expect(page.locator("#pointed")).to_contain_text(f"{busy.unproven[:12]} unproven")
    expect(page.locator("#pointed")).to_contain_text(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.locator(".commit:target")).to_contain_text(busy.unproven[:12])
    cells.last.focus()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.locator(".card[open]")).to_have_id(busy.landed)


def test_times_are_counted_from_when_the_page_is_read(busy, page):
    written = page.locator("header time")
    moment = datetime.fromisoformat(written.get_attribute("datetime"))
    page.clock.install(time=moment + timedelta(hours=3, minutes=20))
    page.reload()
    expect(written).to_have_text("3 hours ago")
    expect(written).to_have_attribute("title", f"{moment:%Y-%m-%d %H:%M:%S} UTC")
    page.clock.fast_forward(48 * 3600 * 1000)
    expect(written).to_have_text("2 days ago")


def test_it_can_be_read_with_scripts_off(busy, chromium):
    with browser.opened(chromium, busy.file, java_script_enabled=False) as page:
        assert page.locator("header time").inner_text().endswith(" UTC")
        assert page.locator("button:visible, input:visible").count() == 0
        page.locator(f"#{busy.landed} > summary").click()
        assert page.locator(f"#{busy.landed} ins").is_visible()


def test_a_phone_needs_no_sideways_scroll_and_may_be_dark(busy, page):
    ground = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(ground)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(ground) != light
    page.set_viewport_size({"width": 375, "height": 700})
    unfold_everything(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    # Panels clip what overflows them, which the page's width would not show.
    clipped = "parts => parts.filter(part => part.scrollWidth > part.clientWidth).length"
    assert page.locator(".group, .file").evaluate_all(clipped) == 0
