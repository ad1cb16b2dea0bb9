"""The main job: a task becomes verified only by proof, and only proven work reaches main."""

import json


def test_from_a_task_to_the_remote_trunk(any_kind):
    project = any_kind
    task = project.add("Fix chunked() for n=0")
    assert (
        "workspace_required" in project.try_git("commit", "--allow-empty", "-m", "On main").stderr
    )

    workspace = project.start()
    assert workspace.path.parent == project / ".decapod/workspaces"
    assert task in workspace.branch
    workspace.commit({"src/app.txt": "broken\n"}, hooks=True)
    failed = workspace.refused("verification_required", "done")
    assert (failed.outcomes, failed["task"]["state"]) == ({"tests": "failed"}, "claimed")
    assert "verification_required" in workspace.try_git("push", "origin", "HEAD").stderr

    fixed = workspace.commit({"src/app.txt": "mended\n"}, hooks=True)
    assert workspace.ok("done")["task"]["state"] == "verified"
    landing = workspace.ok("land")
    workspace.git("push")

    assert landing["task"]["landed"] is True
    assert landing["commit"] == fixed == project.remote.rev("main")
    assert (project / "src/app.txt").read_text() == "mended\n"
    assert project.git("status", "--porcelain") == ""
    note = project.git("notes", "--ref=decapod", "show", fixed)
    assert task in note and "tests passed" in note
    assert project.ok("fsck")["verified_tasks"] == 1
    project.git("fsck", "--strict")


def test_the_whole_flow_needs_no_remote(local):
    workspace = local.verified({"src/app.txt": "better\n"})
    assert local.ok("land")["task"]["id"] == workspace.id
    assert local.rev("main") == workspace.rev()


def test_following_the_first_offered_step_leads_from_agent_init_to_a_pushed_task(project):
    task = project.add("Write the greeting")
    answer, followed = project.run("git", "decapod", "rpc", "--op", "agent.init"), []
    while project.remote.try_git("cat-file", "-e", "main:src/greeting.txt").status:
        step = answer.steps[0]
        assert not step["required_params"] and len(followed) < 10
        if step["op"] == "done" and "done" not in followed:
            place = type(project)(step["params"]["cwd"])
            place.commit({"src/greeting.txt": "hello\n"}, hooks=True)
        followed.append(step["op"])
        answer = project.run(
            "git", "decapod", "rpc", "--op", step["op"], "--params", json.dumps(step["params"])
        )
        assert answer.status == 0, answer.output
    assert followed == ["start", "done", "land", "land"]
    assert project.task(task)["landed"]
