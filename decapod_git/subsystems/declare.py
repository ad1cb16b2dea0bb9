"""What an operation is declared with.

An operation is a function of a Session. Its docstring is its description, its parameters before
`*` are the command's arguments, those after it are the flags, and it returns a Reply.
"""

from collections.abc import Sequence
from typing import Annotated, Generic, TypeVar

from msgspec import Meta

from decapod_git.errors import Step
from decapod_git.reports import Report

Result = TypeVar("Result")


class Reply(Generic[Result]):
    """`result` is for programs and `text` for people.

    With `is_data` the text is an export, alone on stdout. With `is_paged` a terminal shows it
    through git's pager.
    """

    def __init__(
        self,
        result: Result,
        text: str,
        steps: Sequence[Step] = (),
        *,
        report: Report | None = None,
        is_data: bool = False,
        is_paged: bool = False,
    ) -> None:
        self.result = result
        self.text = text
        self.steps = list(steps)
        self.report = report
        self.is_data = is_data
        self.is_paged = is_paged


def about(
    description: str,
    *,
    most: int | None = None,
    commas: bool = False,
    names_operation: bool = False,
) -> Meta:
    """Describe a parameter.

    `most` limits its length. `commas` lets a list be one string. With `names_operation` the value
    must be an operation, a group of them, `edit`, `commit` or `push`.
    """
    extra = {"commas": commas, "names_operation": names_operation}
    return Meta(description=description, max_length=most, extra=extra)


MOST_TEXT = 100_000

TaskId = Annotated[str, about("The task's id, or a unique prefix of it.", most=2000)]
NodeId = Annotated[str, about("The node's id, or a unique prefix of it.", most=2000)]
Reason = Annotated[str, about("Why, for whoever reads the history.", most=MOST_TEXT)]
Revision = Annotated[str, about("A commit, in any form that git takes.", most=2000)]
Base = Annotated[
    str, about("The commit that it would replace, in place of the trunk's tip.", most=2000)
]
Limit = Annotated[int, Meta(description="How many rows to show; 0 shows all.", ge=0, le=10**9)]
Detach = Annotated[
    bool, about("Return at once, and go on in the background; `wait` gives the answer.")
]
KeyFile = Annotated[
    str, about("Sign with this SSH private key, or the public half of one in ssh-agent.", most=4096)
]
