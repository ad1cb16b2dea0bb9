"""What the docs tell people to run is run here."""

import re
import shlex
import shutil
from pathlib import Path
from textwrap import dedent

import pytest

from decapod_git.errors import INTERLOCKS
from decapod_git.subsystems.policy.model import parse

from support import Place, Project, reference
from support.commands import parses

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE
    )


def test_the_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text() == reference.page(), "run `make generate`"


def anchor_of(heading):
    """As forges make it: without punctuation."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / (target or page.name)
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
        assert not anchor or anchor in map(anchor_of, headings), f"{target}#{anchor}"
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text()


def test_troubleshooting_has_a_heading_for_each_interlock_code():
    page = (ROOT / "docs/troubleshooting.md").read_text()
    assert re.findall(r"(?m)^### `(\w+)`$", page) == sorted(INTERLOCKS)


def test_troubleshooting_lists_only_errors_that_exist():
    page = (ROOT / "docs/troubleshooting.md").read_text()
    table = page.partition("\n## Errors\n")[2].partition("\n## ")[0]
    first_cells = re.findall(r"(?m)^\| (`.*?) \|", table)
    codes = re.findall(r"\w+", " ".join(first_cells))
    source = "".join(path.read_text() for path in ROOT.glob("decapod_git/**/*.py"))
    assert codes and [code for code in codes if f'"{code}"' not in source] == []


@pytest.mark.parametrize("page", ["policy.md", "barrier.md"])
def test_the_example_policies_are_valid(page):
    policies = [parse(block.encode(), page) for block in blocks(page, "toml")]
    assert policies[-1].gate[0].witnesses == 1


@pytest.mark.parametrize(
    "page",
    [
        "workflow",
        "proofs",
        "evidence",
        "decisions",
        "context",
        "interview",
        "automation",
        "integrations",
        "import",
    ],
)
def test_a_pages_examples_run_in_order(local, page):
    workspace = local.work({"docs/cache.md": "# Cache\n\nIt is JSON.\n"})
    ran = workspace.run("sh", "-ec", "".join(blocks(f"{page}.md", "sh")))
    assert ran.status == 0 and ran.stdout, ran.output


def test_every_other_command_shown_parses():
    pages = [page for page in PAGES if page.name != "reference.md"]
    lines = [
        line
        for page in pages
        for line in re.findall(r"(?m)^    git decapod ([^&\n]*)", page.read_text())
    ]
    shown = [shlex.split(re.sub(r"[][]", "", line), comments=True) for line in lines]
    assert len(shown) > 5 and [args for args in shown if not parses(args)] == []


def test_the_readmes_flow_lands_a_change(tmp_path):
    project = Project.create(
        tmp_path / "project", {"Makefile": "test:\n\tgrep fixed code\n", "code": "wrong"}
    ).publish()
    flow = dedent(
        re.search(r"in a project of yours:\n\n(.*?)\n\n", PAGES[0].read_text(), re.DOTALL)[1]
    )
    work = "cd .decapod/workspaces/t-* && echo fixed > code && git commit -am Fix"
    ran = project.run("sh", "-ec", flow.replace("# cd there, edit and commit", work))
    assert ran.status == 0, ran.output
    assert project.remote.git("show", "main:code") == "fixed"


def test_the_example_subsystem_works_once_it_is_listed(project, tmp_path):
    package = shutil.copytree(ROOT / "decapod_git", tmp_path / "copy/decapod_git")
    (package / "subsystems/motto.py").write_text(blocks("architecture.md", "python")[0])
    entry = re.search(r'`("motto.choose".*?)`', (ROOT / "docs/architecture.md").read_text())[1]
    for name, old, new in (
        ("operations/catalog.py", "FUNCTIONS = {", f"FUNCTIONS = {{{entry},"),
        (
            "subsystems/streams.py",
            "STREAMS = (",
            "from decapod_git.subsystems.motto import MOTTO\nSTREAMS = (MOTTO, ",
        ),
    ):
        (package / name).write_text((package / name).read_text().replace(old, new))
    ran = project.sh(
        "git decapod motto choose Prove && git decapod sync", PYTHONPATH=str(package.parent)
    )
    assert ran.status == 0, ran.output
    assert '"text": "Prove"' in project.remote.git("show", "refs/decapod/motto:motto.json")


def test_the_demo_plays(tmp_path):
    played = Place(tmp_path).run("sh", ROOT / "docs/demo.sh")
    assert played.status == 0, played.output
    assert played.stderr.count("Refused (") == 3


def test_the_stock_git_commands_answer(local):
    workspace = local.verified({"a": "a"})
    answered = workspace.run("sh", "-ec", blocks("storage.md", "sh")[0])
    assert (
        answered.status == 0
        and '"outcome": "passed"' in answered.stdout
        and "Notes (decapod)" in answered.stdout
    )


def test_a_signature_can_be_checked_with_stock_tools(local, make_key):
    (key, _), (other, _) = make_key("ci"), make_key("other")
    local.ok("proof", "run", "--sign", key)
    for public, good in ((key, True), (other, False)):
        local.write({"witness.pub": Path(f"{public}.pub").read_text()})
        assert (local.sh(blocks("barrier.md", "sh")[0]).status == 0) == good
