"""The first lander of a queue is killed at each of its steps in turn."""

import subprocess
import traceback

import pytest

from support import killed_landers


@pytest.mark.parametrize("clones", ["one", "three"])
def test_a_lander_is_killed_at_every_step(tmp_path, private_home, released, clones):
    if clones == "one":
        scene = killed_landers.in_one_clone(tmp_path, private_home)
    else:
        scene = killed_landers.in_three_clones(tmp_path, private_home, released)
    steps = scene.play("never")
    killed = 0
    failed = []
    for step in steps:
        try:
            killed += scene.play(step)[-1] == step
        except (AssertionError, subprocess.TimeoutExpired):
            print(f"Killed {step}:\n{traceback.format_exc()}", flush=True)
            failed.append(step)
    assert failed == []
    print(f"\nkilled at {killed} of {len(steps)} steps; nothing lost, landed twice or unproven")
    # Once a waiter has its answer, it may push the ledger first, and spare the victim a few steps.
    assert killed >= len(steps) - 6
