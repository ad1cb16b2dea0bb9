"""The parser that spares most commands the import of click."""

import random

import click
import pytest

from decapod_git.frontends import commands, quick
from decapod_git.operations import catalog, params, registry


def test_the_quick_parser_reads_a_line_as_click_does_or_leaves_it_to_click():
    chance, taken = random.Random(1), 0
    for operation in map(registry.find, catalog.NAMES):
        command = commands.command_for(operation)
        flags = ["--" + name.replace("_", "-") for name in params.of(operation)]
        words = [
            *flags,
            *(f"{flag}={value}" for flag in flags for value in ("x", "")),
            "--json",
            "-h",
            "--",
            "-",
            "-v x",
        ]
        for _ in range(60):
            args = [
                chance.choice(chance.choice([words, ["a", "b c", "", "a=b"]]))
                for _ in range(chance.randint(0, 4))
            ]
            if (given := quick.parse(operation, args)) is not None:
                taken += 1
                try:
                    assert given == commands.parse(command, args), (operation.name, args)
                except click.UsageError:
                    pytest.fail(f"click refuses {operation.name} {args}")
    assert taken > 1000
