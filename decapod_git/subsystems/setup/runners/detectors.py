"""Every detector. In one folder, the first of each ecosystem that finds a gate wins."""

from decapod_git.subsystems.setup.runners import (
    cargo,
    deno,
    dotnet,
    go,
    gradle,
    javascript,
    maven,
    recipes,
    ruby,
)
from decapod_git.subsystems.setup.runners.project import Detector
from decapod_git.subsystems.setup.runners.python import detector as python

DETECTORS = [
    Detector("Python", python.MARKS, python.detect),
    Detector("JavaScript", javascript.MARKS, javascript.detect),
    Detector("JavaScript", deno.MARKS, deno.detect),
    Detector("Rust", cargo.MARKS, cargo.detect),
    Detector("Go", go.MARKS, go.detect),
    Detector("Ruby", ruby.MARKS, ruby.detect),
    Detector("JVM", maven.MARKS, maven.detect),
    Detector("JVM", gradle.MARKS, gradle.detect),
    Detector(".NET", dotnet.MARKS, dotnet.detect),
]
# For a folder where those leave most of the code untested.
RECIPES = [
    Detector(None, recipes.JUST_MARKS, recipes.just),
    Detector(None, recipes.MAKE_MARKS, recipes.make),
]
# At the top, when nothing else was found: Python's tests need no manifest.
LAST_RESORT = Detector("Python", python.MARKS, python.detect)
