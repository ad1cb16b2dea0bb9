"""The first lander of a queue is killed at the telling steps. `make stress` tries them all."""

from support import killed_landers


def test_in_one_clone(tmp_path, private_home):
    scene = killed_landers.in_one_clone(tmp_path, private_home)
    for step in ("during the gate #2", "during the move #1", "before writing *.answer #1"):
        assert scene.play(step)[-1] == step


def test_across_three_clones_with_the_release(tmp_path, private_home, released):
    scene = killed_landers.in_three_clones(tmp_path, private_home, released)
    for step in ("during git push main #1", "before the move #1"):
        assert scene.play(step)[-1] == step
