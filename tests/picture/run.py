"""Play two days of a small project with the real tool, and take the README's picture of its report.

With a folder as its argument, it leaves the project and the page there.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import ledgerly

from support import Place, Project, browser, clocks, tool

PICTURE = Path(__file__).parents[2] / "docs/report.png"
WIDTH = 1120
GIT_CONFIG = "[user]\nname = lead\nemail = lead@example.invalid\n"


class Story:
    """Runs each command as someone, on a clock that is `hours_ago` behind."""

    def __init__(self, project):
        self.project = project
        self.hours_ago = 0.0

    def run(self, who, *args, place=None, status=0):
        clock = clocks.shifted(-int(self.hours_ago * 3600))
        folder = (place or self.project).path
        result = tool.forked(["--json", *args], folder, {"DECAPOD_AGENT_ID": who}, before=clock)
        assert result.status == status, result.output
        return json.loads(result.stdout)["result"]

    def at(self, hours_ago):
        self.hours_ago = hours_ago
        moment = f"@{int(time.time() - hours_ago * 3600)} +0000"
        os.environ.update(GIT_AUTHOR_DATE=moment, GIT_COMMITTER_DATE=moment)

    def add(self, title, *flags):
        return self.run("lead", "todo", "add", title, *flags)["task"]["id"]

    def finish(self, agent, title, files, *flags, status=0):
        """Gives the task's id and its branch."""
        task = self.add(title, *flags)
        started = self.run(agent, "start", task)["workspace"]
        workspace = Place(started["path"])
        workspace.commit(files, title)
        self.run(agent, "done", place=workspace, status=status)
        return task, started["branch"]


def build_the_trunk(story):
    agents = ("claude-1", "codex", "claude-2")
    for number, title in enumerate(list(ledgerly.FEATURES)[:6]):
        story.at(50 - 5 * number)
        agent = agents[number % len(agents)]
        task, _ = story.finish(agent, title, ledgerly.feature(title), "--kind=feature")
        story.run(agent, "land", task)
        page = {f"docs/{number}.md": f"# {title}\n"}
        task, branch = story.finish(agent, f"Document how to {title.lower()}", page, "--kind=chore")
        if number == 3:
            story.project.commit({"ledgerly/rates.py": "VAT = 20\n"}, "Quick fix for the VAT rate")
            story.project.git("merge", "--no-verify", "--no-edit", branch)
        else:
            story.run(agent, "land", task)


def leave_work_waiting(story):
    """Gives the task that the picture shows open."""
    story.at(7)
    decision = ("--type=decision", "--title=Money is whole cents, never floats")
    story.run(
        "lead", "federation", "add", *decision, "--scope=ledgerly/**", "--sources=file:README.md"
    )
    story.run(
        "lead", "health", "claim", "green", "--subject=The tests pass on main", "--gate=tests"
    )
    story.run("lead", "health", "check")
    title = "Charge a late fee"
    late_fee, _ = story.finish("claude-2", title, ledgerly.feature(title), "--kind=feature")
    story.at(6)
    story.run("lead", "reject", late_fee, "--reason=This gives a float. Round to whole cents.")
    story.at(5)
    story.finish("codex", "Test on Python 3.13", ledgerly.NEWER_PYTHON, "--kind=chore", status=1)
    story.at(3)
    asked = "--description=Splitting 10.00 three ways gives 9.99. The shares must add up."
    title = "Splitting a bill loses a cent"
    fix, _ = story.finish("claude-1", title, ledgerly.SPLIT_FIX, "--kind=fix", asked)
    story.at(0.7)
    rates = story.add("Convert between currencies", "--kind=feature")
    story.run("claude-2", "start", rates)
    question = "--reason=Use the rate of the invoice's date, or of the payment's?"
    story.run("claude-2", "todo", "escalate", rates, question)
    story.add("Show totals in the customer's currency", f"--depends-on={rates}")
    story.add("Export invoices as CSV", "--kind=feature")
    return fix


def take_picture(page_file, task):
    viewport = {"width": WIDTH, "height": 800}
    with (
        browser.chromium() as chromium,
        browser.opened(chromium, page_file, viewport=viewport) as page,
    ):
        card = page.locator(f"#{task}")
        card.evaluate("card => card.open = true")
        last_file = card.locator(".file").last.bounding_box()
        height = last_file["y"] + last_file["height"] + 12
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": height}
        page.screenshot(path=PICTURE, full_page=True, clip=clip)


def play(folder):
    for name in list(os.environ):
        if name.startswith(("GIT_", "DECAPOD_", "XDG_")):
            del os.environ[name]
    os.environ.update(HOME=str(folder), GIT_CONFIG_NOSYSTEM="1", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    (folder / ".gitconfig").write_text(GIT_CONFIG)
    tool.preload()
    project = Project.create(folder / "ledgerly", ledgerly.BEGINNING).adopt(ledgerly.POLICY)
    story = Story(project)
    build_the_trunk(story)
    shown = leave_work_waiting(story)
    story.at(0)
    story.run("lead", "report", f"--output={folder / 'report.html'}")
    take_picture(folder / "report.html", shown)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        kept = Path(sys.argv[1]).resolve()
        kept.mkdir(parents=True)
        play(kept)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            play(Path(scratch))
    print(f"Wrote {PICTURE}")
