"""Loaded by any Python that a gate starts, of any version, and never by the tool itself.

An editable install names the folder that it was made in. This points it at the gate's checkout, so
that neither a changed nor a deleted module is found in the primary checkout or a workspace.
"""

import os
import sys


def _in_the_checkout(path: str) -> str:
    """The checkout's copy of a path that lies in a worktree. Other paths stay as they are."""
    checkout = os.environ["DECAPOD_CHECKOUT"]
    real = os.path.realpath(path) + os.sep
    if not os.path.isabs(path) or "-packages" + os.sep in real:
        return path
    stays = [checkout, sys.prefix, sys.base_prefix, os.path.dirname(__file__)]
    worktrees = os.environ["DECAPOD_WORKTREES"].split("\n")
    # Of folders that lie within one another, the innermost decides.
    for folder in sorted(stays + worktrees, key=len, reverse=True):
        top = os.path.realpath(folder) + os.sep
        if not real.startswith(top):
            continue
        if folder in stays:
            return path
        return os.path.normpath(os.path.join(checkout, real[len(top) :]))
    return path


def _redirect() -> None:
    sys.path[:] = [_in_the_checkout(path) for path in sys.path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools' import hook
            for package, path in getattr(module, "MAPPING", {}).items():
                module.MAPPING[package] = _in_the_checkout(path)
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = [_in_the_checkout(path) for path in paths]


def _run_the_one_that_this_hides() -> None:
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    others = [path for path in sys.path if not path.endswith("gate_site")]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if "DECAPOD_CHECKOUT" in os.environ:
    _redirect()
_run_the_one_that_this_hides()
