"""What the tests of pull requests share."""

OPEN = ("workspace", "publish", "--open")


def opened(hosted, files, *flags, agent="ann", title="A task"):
    work = hosted.project.by(agent).verified(files, *flags, title=title)
    work.number = work.ok(*OPEN)["pull_request"]["number"]
    return work


def is_ready(place, task_id):
    return task_id in [task["id"] for task in place.ok("todo", "ready")["tasks"]]


def standings(place):
    commits = place.call("proof", "audit")["commits"]
    return {one["commit"]: (one["standing"], one["task"]) for one in commits}
