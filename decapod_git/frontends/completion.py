"""Shell completion. The scripts ask this command for candidates, so they never go out of date."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click

from decapod_git.frontends import commands, terminal
from decapod_git.operations import catalog, dispatch, params, registry

# Git's own completion looks for a function of these names.
_SCRIPTS = {
    "bash": """\
_git_decapod() {
    local at=0 IFS=$'\\n'
    while [[ $at -lt $COMP_CWORD && ${COMP_WORDS[at]} != *decapod ]]; do at=$((at + 1)); done
    COMPREPLY=($(git-decapod completion --after -- "${COMP_WORDS[@]:at+1:COMP_CWORD-at}" 2>/dev/null | sed 's/$/ /'))
}
complete -o default -o nospace -F _git_decapod decapod git-decapod""",
    "zsh": """\
_git-decapod() {
    local -a found=(${(f)"$(git-decapod completion --after -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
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


def _candidates(before: Sequence[str], current: str) -> list[str]:
    known = [name.split() for name in (*map(catalog.words_of, catalog.NAMES), *commands.FRONT_ENDS)]
    if verbs := [
        name[len(before)]
        for name in known
        if name[: len(before)] == list(before) and name[len(before) :]
    ]:
        return verbs
    name = catalog.named(" ".join(before[:2])) or catalog.named(before[0])
    if name is None:
        return list(_SCRIPTS) if list(before) == ["completion"] else []
    operation = registry.find(name)
    flags = {"--" + key.replace("_", "-"): one for key, one in params.of(operation).items()}
    if current.startswith("-"):
        return [*flags, "--json"]
    wanted = flags.get(before[-1]) or flags.get("--" + "".join(operation.arguments[:1]))
    if wanted and wanted.description.startswith(("The task", "A verified task", "A task", "Tasks")):
        listed = dispatch.call("todo.list", {"all": True, "limit": 500}).envelope.result
        return [task.id for task in listed.tasks if not task.settled] if listed else []
    return wanted.choices if wanted else []


def run(given: Mapping[str, Any]) -> int:
    words = given.get("shell", [])
    if given.get("after"):
        *before, current = words or [""]
        terminal.write(
            sys.stdout,
            [one for one in dict.fromkeys(_candidates(before, current)) if one.startswith(current)],
        )
    elif len(words) == 1 and words[0].lower() in _SCRIPTS:
        terminal.write(sys.stdout, [_SCRIPTS[words[0].lower()]])
    else:
        raise click.UsageError(f"Name a shell: {', '.join(_SCRIPTS)}.")
    return 0
