"""The help that lists commands: the daily ones, one group's, or all of them."""

from collections.abc import Sequence

from decapod_git.operations import catalog

# Written out, so that it fits 24 lines of 80 columns and imports no operation.
DAILY = """\
Usage: git decapod COMMAND [ARGS] [--json] [--agent NAME]

To set up, plan and review:
  init         Find the tests, write the policy and install the hooks
  todo add     Add a task; `todo list` shows the open ones
  status       Show what needs attention, and who is on what
  review       List what waits for a person, or read one task's work
  approve      Allow a change that needs a person; `reject` sends work back
  why          Show the task and the evidence behind a line of code
  doctor       Check the set-up, and mend what it can

To do a task, as an agent or a person:
  agent init   Begin a session with a short briefing
  start        Claim a task and make a worktree for it
  context      Give the rules and decisions that bear on the work
  done         Run the tests, and verify the task if they prove it
  land         Merge verified work into the trunk
  sync         Share tasks and proofs through the remote

git decapod COMMAND -h    One command's flags, or a group's commands: todo -h
git decapod help --all    Every command"""

_USAGE = "COMMAND [ARGS] [--json] [--agent NAME]"
# The headings of the full list, each with its commands' first words. The last takes the rest.
_SECTIONS = {
    "Every day": "status agent start done land wait validate sync context",
    "For the person": "review approve reject why report",
    "Tasks": "todo",
    "Workspaces and proofs": "workspace proof",
    "Decisions and context": "federation assurance standards docs internalize scaffold interview",
    "Automation": "health reflex work audit",
    "Setup and programs": "",
}


def asked_for(name: str, args: Sequence[str]) -> str | None:
    """The list that a command line asks for, if any. `name` is not that of an operation."""
    has_flag = "-h" in args or "--help" in args
    if name in catalog.GROUPS and has_flag:
        return _listing(_group_descriptions(name))
    if name or "--version" in args:
        return None
    if has_flag and ("--all" in args or "-a" in args):
        return _listing(_all_descriptions())
    if has_flag or not args:
        return DAILY
    return None


def _operation_descriptions(names: Sequence[str]) -> dict[str, str]:
    from decapod_git.operations import registry

    return {catalog.words_of(name): registry.find(name).description for name in names}


def _group_descriptions(group: str) -> dict[str, str]:
    return _operation_descriptions([name for name in catalog.NAMES if name.startswith(f"{group}.")])


def _all_descriptions() -> dict[str, str]:
    from decapod_git.frontends import commands

    found = _operation_descriptions(catalog.NAMES)
    for command in commands.front_ends():
        found[command.name or ""] = command.help or ""
    return found


def _heading_of(command: str) -> str:
    first_word = command.split()[0]
    for heading, words in _SECTIONS.items():
        if first_word in words.split():
            return heading
    return list(_SECTIONS)[-1]


def _listing(descriptions: dict[str, str]) -> str:
    import click

    from decapod_git.frontends import commands

    sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _SECTIONS}
    for command, description in descriptions.items():
        sections[_heading_of(command)].append((command, description))
    formatter = click.HelpFormatter(max_width=commands.HELP_WIDTH)
    formatter.write_usage("git decapod", _USAGE)
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl(rows)
    formatter.write_paragraph()
    formatter.write_text("`git decapod COMMAND -h` gives a command's flags.")
    return formatter.getvalue().rstrip()
