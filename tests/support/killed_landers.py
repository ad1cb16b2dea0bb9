"""A queue whose first lander is killed at a chosen step, and what has to be true afterwards."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from support import landers, waiting

MORTAL = Path(__file__).with_name("mortal.py")


class Scene:
    """It is built once in `folder`, and put back before each kill.

    `works` are by the file that each adds. The first is the victim's, and `beside` wait behind it.
    The others are in other clones, and begin as it dies. The gate refuses one of left and right.
    """

    def __init__(self, folder, home, clones, works, beside, flags):
        self.folder = folder
        self.home = home
        self.clones = clones
        self.project = clones[0]
        self.trunk = self.project.remote or self.project
        self.works = works
        self.beside = beside
        self.flags = flags
        self.start = self.trunk.rev("main")
        self.proven = landers.runs(home)
        self.saved = folder.with_name("saved")
        shutil.copytree(folder, self.saved, symlinks=True)

    def _put_back(self):
        shutil.rmtree(self.folder)
        shutil.copytree(self.saved, self.folder, symlinks=True)
        for place in [*self.clones, *self.works.values()]:
            place.git("update-index", "--refresh")

    def _start_the_victim(self, workspace, log, step):
        victim = subprocess.Popen(
            [sys.executable, "-P", MORTAL, log, step, "land", *self.flags],
            cwd=workspace.path,
            env={**os.environ, **workspace.env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        waiting.until(lambda: landers.queued(self.project) or victim.poll() is not None)
        return victim

    def play(self, step):
        """Gives the steps that the victim came to. `step` is the last, if it was killed."""
        self._put_back()
        log = self.folder / "steps"
        first, *others = self.works
        running = {}
        with landers.turn_taken(self.project):
            victim = self._start_the_victim(self.works[first], log, step)
            for name in self.beside:
                running[name] = landers.join(self.project, self.works[name], *self.flags)
        assert victim.wait(landers.PATIENCE) in (0, -signal.SIGKILL)
        for name in others:
            if name not in running:
                running[name] = self.works[name].spawn("land", "--json", *self.flags)
        answers = {name: landers.answer_of(lander) for name, lander in running.items()}
        answers[first] = landers.answer_of(self.works[first].spawn("land", "--json", *self.flags))
        self._check_the_answers(answers)
        self._check_the_trunk()
        return log.read_text().splitlines()

    def _check_the_answers(self, answers):
        for name, answer in answers.items():
            arrivals = ["log", "--first-parent", "--format=%H", "main", "--", f"src/{name}"]
            arrived_with = self.trunk.git(*arrivals).split()
            if name == "right":
                assert (answer.code, arrived_with) == ("verification_required", [])
                continue
            assert answer.status == 0, answer.output
            assert arrived_with == [answer["task"]["landed_commit"]]
        subjects = self.trunk.git("log", "--merges", "--format=%s", "main").splitlines()
        assert len(subjects) == len(set(subjects))

    def _check_the_trunk(self):
        proven = [*self.proven, *landers.runs(self.home)]
        for place in {self.trunk, self.project}:
            tips = landers.trunk_tips(place)
            for tip in tips[tips.index(self.start) + 1 :]:
                assert place.rev(f"{tip}^{{tree}}") in proven
        assert self.project.rev("main") == self.trunk.rev("main")
        assert self.project.git("status", "--porcelain") == ""
        assert self.project.ok("status")["queue"] == []
        self.project.ok("fsck")


def _verified(place, names):
    return dict(zip(names, landers.verified(place, names), strict=True))


def in_one_clone(tmp_path, home):
    """The victim proves four, which fail, and then lands two."""
    project = landers.build(tmp_path / "scene/project")
    works = _verified(project, ["a", "left", "b", "right"])
    return Scene(tmp_path / "scene", home, [project], works, ["left", "b", "right"], [])


def in_three_clones(tmp_path, home, released):
    """The victim pushes two. The third clone has release 0.1."""
    project = landers.build(tmp_path / "scene/project").publish()
    project.ok("sync")
    project.remote.git("config", "core.logAllRefUpdates", "true")
    other = project.clone("other")
    other.git("config", "decapod.turnLease", "3s")
    old = released(project).clone("old")
    works = _verified(project, "ab") | _verified(other, "c") | _verified(old, "d")
    landers.verified(project, "z")[0].ok("land", "--push")
    return Scene(tmp_path / "scene", home, [project, other, old], works, ["b"], ["--push"])
