"""Stacked tasks."""


def stack_on(place, base, files=None, *flags):
    """The workspace of a new task that is stacked on `base`'s, with those files committed."""
    workspace = place.start(place.add("On top", *flags), "--base", base.id)
    if files:
        workspace.commit(files, "On top")
    return workspace
