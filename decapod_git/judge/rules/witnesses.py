"""A gate may ask for signed passes, from keys that the trunk's policy lists."""

from decapod_git.errors import Step
from decapod_git.judge.case import Case
from decapod_git.judge.findings import Finding
from decapod_git.subsystems.proof import witnesses
from decapod_git.text import count, one_line


def missing_witness(case: Case) -> Finding | None:
    commit = case.change.commit
    for check, result in zip(case.checks, case.results, strict=True):
        needed = witnesses.needed(case.change, check)
        if len(result.witnesses) >= needed:
            continue
        message = (
            f"The gate {one_line(check.name)} needs {count(needed, 'signature')} on {commit[:12]} "
            f"from the witnesses that the trunk's policy lists, and has {len(result.witnesses)}."
        )
        steps = [
            Step("sync", "Fetch the witnesses' results."),
            Step("proof.show", "See them.", {"rev": commit}),
        ]
        evidence = {
            "gate": check.name,
            "commit": commit,
            "witnesses_needed": needed,
            "witnesses": result.witnesses,
        }
        return Finding(
            "verification_required",
            message,
            "Push the commit on a work branch, where a witness can run it, then sync.",
            steps,
            evidence=evidence,
            result=case.gates(case.results),
        )
    return None
