"""The hashes of the constitution, as a module of the package. Run as a script, it writes that."""

from pathlib import Path

from decapod_git.subsystems.constitution import documents, sealed

FAMILIES = ("core", "specs", "interfaces", "plugins", "methodology")


def module():
    docs = [
        documents.read(ref)
        for ref in sorted(documents.installed(), key=lambda ref: FAMILIES.index(ref.split("/")[0]))
    ]
    clauses = [section for doc in docs for section in doc.sections if section.binding]
    lines = [
        '"""Written by `make generate`: the hash of each released document, '
        'and the clause of each gate."""',
        "",
    ]
    lines += [
        "DOCUMENTS = {",
        *(f'    "{doc.ref}": "{doc.hash}",' for doc in docs),
        "}",
        "CLAUSES = {",
    ]
    lines += [
        f'    "{documents.gate_of(one.excerpt)}": "{one.ref}@{one.hash[:16]}",' for one in clauses
    ]
    return "\n".join([*lines, "}", ""])


if __name__ == "__main__":
    Path(sealed.__file__).write_text(module())
