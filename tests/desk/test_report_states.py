"""How the report shows work that is demonstrated, stacked, sent back or reverted."""

import shlex
import sys

from playwright.sync_api import expect

from support import Project, browser

POLICY = f"""\
[[gate]]
name = "tests"
run = "{sys.executable} -m pytest -q --junitxml=report.xml"
junit = "report.xml"
"""
TEST = "from app import double\n\n\ndef test_{0}():\n    assert double({1}) == {2}\n"


def offered(card):
    return card.locator(".commands code").all_text_contents()


def test_a_demonstrated_task_names_its_tests_and_can_be_landed(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    files = {
        ".gitignore": "__pycache__/\nreport.xml\n",
        "app.py": "def double(n):\n    return n\n",
        "test_zero.py": TEST.format("zero", 0, 0),
    }
    project = Project.create(tmp_path / "project", files).adopt(POLICY)
    mended = {
        "app.py": "def double(n):\n    return 2 * n\n",
        "test_two.py": TEST.format("two", 2, 4),
    }
    fix = project.by("ann").verified(mended, "--kind", "fix")
    project.add("Not begun")
    with browser.report_of(project) as page:
        expect(page.locator(".wait")).to_contain_text("demonstrated by 1 test")
        page.get_by_label("Evidence").select_option("demonstrated")
        card = page.locator(".card:visible")
        expect(card).to_have_id(fix.id)
        expect(card.locator(".evidence code")).to_have_text("test_two")
        land = offered(card)[0]
    project.ok(*shlex.split(land)[2:])
    assert project.ok("todo", "show", fix.id)["task"]["landed"]


def test_a_stacked_task_shows_its_own_change_and_what_became_of_its_base(local):
    base = local.by("ann").verified({"src/base.txt": "base\n"}, title="The base")
    upper = local.by("bob").start(local.add("On top"), "--base", base.id)
    upper.commit({"src/upper.txt": "upper\n"})
    upper.ok("done")
    with browser.report_of(local) as page:
        expect(page.locator(".wait").last).to_contain_text("Stacked on The base")
        card = page.locator(f"#{upper.id}")
        expect(card.locator("summary").first).to_contain_text("stacked")
        expect(card.locator(".stack")).to_contain_text("has to land first")
        assert card.locator("ins").all_text_contents() == ["upper"]
        assert offered(card) == [f"git decapod reject {upper.id} --reason WHY"]

    local.ok("reject", base.id, "--reason", "Name it better")
    with browser.report_of(local) as page:
        expect(page.locator(f"#{upper.id} .stack")).to_contain_text("was sent back")
        card = page.locator('.group[data-group="sent_back"] .card')
        expect(card).to_have_id(base.id)
        expect(card.locator(".notice")).to_contain_text("Name it better")
        assert card.locator("ins").all_text_contents() == ["base"]
        assert offered(card) == []


def test_a_reverted_task_is_not_shown_as_landed(local):
    task = local.by("ann").verified({"src/new.txt": "new\n"}, title="Taken back")
    local.ok("land", task.id)
    local.git("-c", "core.hooksPath=/dev/null", "revert", "--no-edit", "HEAD")
    revert = local.git("rev-parse", "HEAD").strip()
    with browser.report_of(local) as page:
        expect(page.locator(".group h3")).to_have_text("Reverted 1")
        expect(page.locator(".legend")).to_contain_text("1 later reverted")
        expect(page.locator(f"#c-{revert}")).to_contain_text("reverts Taken back")
        page.locator(".strip .reverted").click()
        card = page.locator(".card[open]")
        expect(card.locator(".notice")).to_contain_text(f"Reverted in {revert[:12]}")
        expect(card.locator("ins")).to_have_text("new")
        (reopen,) = offered(card)
    local.ok(*shlex.split(reopen)[2:])
    with browser.report_of(local) as page:
        expect(page.locator(".group h3")).to_have_text("Ready 1")
