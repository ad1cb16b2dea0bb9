"""What an agent is told when its command would go round the gates. Each names a way on."""

_ESCALATE = 'If you cannot, run `git decapod todo escalate ID --reason "why"`.'

NO_VERIFY = (
    "Skipping the hooks is not allowed. Commit in your workspace (`git decapod start`), "
    "prove the work with `git decapod done`, and push unfinished work to a wip/ branch. "
    f"{_ESCALATE}"
)
HOOKS = (
    "The git hooks must stay on. Do what a refusal says; `git decapod doctor` mends broken hooks. "
    f"{_ESCALATE}"
)
OVERRIDE = (
    "DECAPOD_OVERRIDE is for a person in an emergency. Fix the cause and run `git decapod done`. "
    f"{_ESCALATE}"
)
REFS = (
    "refs/decapod/* changes only through the tool. "
    "Use `git decapod sync`, or `git decapod doctor` if it is damaged."
)
APPROVE = (
    'Only a person may approve. Run `git decapod todo escalate ID --reason "what needs approving"`.'
)
