"""The reference page, from the registry. Run as a script, it prints it."""

from decapod_git.errors import INTERLOCKS
from decapod_git.operations import catalog, params, registry

_SECOND_NAMES = [
    f"`{alias.replace('.', ' ')}` for `{name}`" for alias, name in catalog.ALIASES.items()
]
_CODES = [f"[`{code}`](troubleshooting.md#{code})" for code in INTERLOCKS]
_INTRODUCTION = f"""\
# Reference

Every command, with its flags and the fields of its JSON result. Type `git decapod` before each.
For the words, see the [glossary](glossary.md). This page is written by `make generate`.

- Every command takes `--json` (or `--format json`), `--agent NAME`, `--cwd FOLDER` and `-h`.
- An argument can also be given as a flag, such as `--id`.
- To give a list, repeat the flag. Lists of tags and ids also take commas.
- Over RPC, the command `todo add` is the operation `todo.add`, and `--depends-on` is the parameter
  `depends_on`. `federation.supersede` also takes its `id` as `old`, and `land` as `rev`.

Second names: {", ".join(_SECOND_NAMES)}.

A refusal has one of these interlock codes: {", ".join(_CODES)}.
"""


def _description(parameter):
    sentences = [parameter.description]
    if parameter.choices:
        sentences.append(f"One of {', '.join(parameter.choices)}.")
    if parameter.required:
        sentences.append("Required.")
    if parameter.default:
        sentences.append(f"Default: {parameter.default}.")
    return " ".join(sentences)


def _fields(struct):
    return ", ".join(f"`{field}`" for field in struct.__struct_fields__)


def _entry(operation):
    own = [one for one in params.of(operation).values() if one.name not in registry.COMMON]
    usage = [catalog.words_of(operation.name)]
    rows = []
    for one in own:
        if one.name in operation.arguments:
            name = one.name.upper()
            usage.append(name if one.required else f"[{name}]")
        else:
            name = "--" + one.name.replace("_", "-")
        rows.append(f"- `{name}`: {_description(one)}")
    result = "; or ".join(map(_fields, operation.results))
    paragraphs = [f"## {' '.join(usage)}", f"{operation.description} Result: {result}."]
    if rows:
        paragraphs.append("\n".join(rows))
    return "\n\n".join(paragraphs)


def page():
    entries = [_entry(registry.find(name)) for name in catalog.NAMES]
    return "\n\n".join([_INTRODUCTION.rstrip(), *entries]) + "\n"


if __name__ == "__main__":
    print(page(), end="")
