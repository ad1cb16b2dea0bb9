"""The reference page, from the registry. Run as a script, it prints it."""

from decapod_git.errors import INTERLOCKS
from decapod_git.operations import catalog, params, registry

_INTRODUCTION = f"""\
# Reference

Written by `make generate`. `group verb` is the RPC operation `group.verb`, and its parameters are the names below with
underscores. An argument can also be given as a flag, such as `--id`. Every command takes `--json` (or `--format json`),
`--agent NAME`, `--cwd FOLDER` and `-h`. List options repeat, and those of tags and ids also take commas.

Second names: {", ".join(f"`{alias.replace('.', ' ')}` for `{name}`" for alias, name in catalog.ALIASES.items())}.

Over RPC, `federation.supersede` also takes its `id` as `old`, and `land` as `rev`.

Interlock codes: {", ".join(f"`{code}`" for code in INTERLOCKS)}.
"""


def _entry(operation):
    own = [one for one in params.of(operation).values() if one.name not in registry.COMMON]
    usage, rows = [catalog.words_of(operation.name)], []
    for one in own:
        name = (
            one.name.upper()
            if one.name in operation.arguments
            else "--" + one.name.replace("_", "-")
        )
        if one.name in operation.arguments:
            usage.append(name if one.required else f"[{name}]")
        facts = [f"One of {', '.join(one.choices)}."] * bool(one.choices) + [
            "Required."
        ] * one.required
        facts += [f"Default: {one.default}."] * bool(one.default)
        rows.append(f"- `{name}`: {' '.join([one.description, *facts])}")
    result = ", ".join(f"`{field}`" for field in operation.result.__struct_fields__)
    return "\n\n".join(
        filter(
            None,
            [
                f"## {' '.join(usage)}",
                f"{operation.description} Result: {result}.",
                "\n".join(rows),
            ],
        )
    )


def page():
    return (
        "\n\n".join(
            [_INTRODUCTION.rstrip(), *(_entry(registry.find(name)) for name in catalog.NAMES)]
        )
        + "\n"
    )


if __name__ == "__main__":
    print(page(), end="")
