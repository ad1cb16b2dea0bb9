"""Shell completion. The scripts ask this command for candidates, so they never go stale."""

import sys
from collections.abc import Mapping
from typing import Any

import click

from decapod_git.frontends import commands, terminal
from decapod_git.operations import catalog, dispatch, params, registry

# A parameter whose description begins so takes a task's id.
_ABOUT_A_TASK = ("The task", "A verified task", "A task", "Tasks")
_MOST_TASKS = 500
# Git's own completion looks for a function of these names.
_SCRIPTS = {
    "bash": """\
_git_decapod() {
    local at=0 IFS=$'\\n'
    while [[ $at -lt $COMP_CWORD && ${COMP_WORDS[at]} != *decapod ]]; do at=$((at + 1)); done
    COMPREPLY=($(git-decapod completion --after -- \
"${COMP_WORDS[@]:at+1:COMP_CWORD-at}" 2>/dev/null | sed 's/$/ /'))
}
complete -o default -o nospace -F _git_decapod decapod git-decapod""",
    "zsh": """\
_git-decapod() {
    local -a found=(${(f)"$(git-decapod completion --after -- \
"${(@)words[2,CURRENT]}" 2>/dev/null)"})
    compadd -a found || _files
}
compdef _git-decapod decapod git-decapod""",
    "fish": """\
function __git_decapod
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    test $words[1] = git; and set -e words[1]
    git-decapod completion --after -- $words[2..] "$current" 2>/dev/null
end
complete -c git -n '__fish_seen_subcommand_from decapod' -a '(__git_decapod)'
complete -c git-decapod -a '(__git_decapod)'
complete -c decapod -a '(__git_decapod)'""",
}

COMMAND = click.Command(
    "completion",
    commands.SETTINGS,
    params=[
        click.Argument(["shell"], nargs=-1, metavar="bash|zsh|fish"),
        click.Option(["--after"], is_flag=True, hidden=True),
    ],
    help='Print a completion script, for a line such as: eval "$(git decapod completion bash)"',
)


def _next_words(before: list[str]) -> list[str]:
    """The words that can go on with the name of a command."""
    found = []
    for name in commands.names():
        words = name.split()
        if len(words) > len(before) and words[: len(before)] == before:
            found.append(words[len(before)])
    return found


def _open_tasks() -> list[str]:
    listed = dispatch.call("todo.list", {"all": True, "limit": _MOST_TASKS}).envelope.result
    if not listed:
        return []
    return [task.id for task in listed.tasks if not task.settled]


def _candidates(before: list[str], current: str) -> list[str]:
    if not before:
        return [*_next_words([]), "help"]
    if before == ["help"] and current.startswith("-"):
        return ["--all"]
    if before[0] == "help":
        return _next_words(before[1:])
    if words := _next_words(before):
        return words
    if before == ["completion"]:
        return list(_SCRIPTS)
    name = catalog.named(" ".join(before[:2])) or catalog.named(before[0])
    if name is None:
        return []
    operation = registry.find(name)
    flags = {parameter.flag: parameter for parameter in params.of(operation).values()}
    if current.startswith("-"):
        return [*flags, "--json"]
    wanted = flags.get(before[-1])
    if wanted is None and operation.arguments:
        wanted = flags.get(f"--{operation.arguments[0]}")
    if wanted is None:
        return []
    if wanted.description.startswith(_ABOUT_A_TASK):
        return _open_tasks()
    return wanted.choices


def run(given: Mapping[str, Any]) -> int:
    words = given.get("shell", [])
    if given.get("after"):
        *before, current = words or [""]
        candidates = dict.fromkeys(_candidates(before, current))
        terminal.write(sys.stdout, [word for word in candidates if word.startswith(current)])
    elif len(words) == 1 and words[0].lower() in _SCRIPTS:
        terminal.write(sys.stdout, [_SCRIPTS[words[0].lower()]])
    else:
        raise click.UsageError(f"Name a shell: {', '.join(_SCRIPTS)}.")
    return 0
