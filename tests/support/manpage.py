"""The man page, from the registry. Run as a script, it prints it."""

from decapod_git import __version__
from decapod_git.frontends import commands
from decapod_git.operations import catalog, registry

_HEAD = f"""\
.TH GIT-DECAPOD 1 "" "git-decapod {__version__}" "Git Manual"
.SH NAME
git-decapod \\- tasks, proofs and gates for coding agents, kept in git
.SH SYNOPSIS
.B git decapod
.I COMMAND
[\\fIARGS\\fR] [\\fB\\-\\-json\\fR] [\\fB\\-\\-agent\\fR \\fINAME\\fR] \
[\\fB\\-\\-cwd\\fR \\fIFOLDER\\fR]
.SH DESCRIPTION
It gives each agent a task and a worktree, runs the task's tests itself, \
and lets only proven work reach the trunk.
Every answer ends with the steps that can follow.
.PP
.B git decapod \\-h
lists the daily commands, and
.B git decapod help \\-\\-all
every one. With
.B \\-h
after it, a command gives its flags, and a group such as
.B todo
its commands.
.SH EXAMPLE
.nf
git decapod init \\-\\-commit
git decapod start \\-\\-title "Fix n=0" \\-\\-kind fix
# cd to the worktree that it names, edit and commit
git decapod done
git decapod land
.fi
.SH COMMANDS"""
_FOOT = """\
.SH EXIT STATUS
0 for done, 1 for a refusal or a failed gate, 2 for bad input, 3 for the environment or a bug.
.SH ENVIRONMENT
.TP
.B DECAPOD_AGENT_ID
Who is calling.
.TP
.B DECAPOD_OVERRIDE
A person's reason for going past a local hook. It is recorded, and verifies nothing.
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
.TP
.I .decapod/config.toml
The policy. The trunk's copy is in force."""


def _text(text):
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("`", "")


def page():
    lines = [_HEAD]
    for command in [
        *(commands.command_for(registry.find(name)) for name in catalog.NAMES),
        *commands.front_ends(),
    ]:
        arguments = [one.metavar for one in command.params if one.param_type_name == "argument"]
        lines += [
            f'.SS "{_text(" ".join([command.name, *arguments]))}"',
            "\n.br\n".join(map(_text, command.help.split("\n\n"))),
        ]
        for option in command.params:
            common = option.name in ("json", "format", "cwd", "agent") and option.help.startswith(
                ("Print", "`json", "Act", "Who")
            )
            if option.param_type_name == "option" and not option.hidden and not common:
                lines += [
                    ".TP",
                    f"\\fB{_text(option.opts[0])}\\fR {_text(option.metavar or '')}",
                    _text(option.help),
                ]
    return "\n".join([*lines, _FOOT, ""])


if __name__ == "__main__":
    print(page(), end="")
