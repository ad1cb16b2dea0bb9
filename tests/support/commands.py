"""Whether a command line would be understood, without running it."""

import click

from decapod_git.errors import BadInput
from decapod_git.frontends import cli, commands
from decapod_git.operations import params, registry


def parses(args):
    name, rest = cli.route(args)
    try:
        if name in commands.FRONT_ENDS:
            commands.parse(next(one for one in commands.front_ends() if one.name == name), rest)
        else:
            given = commands.parse(commands.command_for(registry.find(name)), rest)
            params.read(
                registry.find(name), {key: value for key, value in given.items() if key != "json"}
            )
    except (click.UsageError, BadInput):
        return False
    return True
