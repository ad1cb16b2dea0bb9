"""Loaded by any Python that a gate starts, of any version; it is not part of the tool's own process.

An editable install names the folder that it was made in. This points it at the gate's checkout, so that neither a
changed nor a deleted module is found in the primary checkout or a workspace.
"""

import os
import sys


def _in_the_checkout(path: str) -> str:
    checkout, real = os.environ["DECAPOD_CHECKOUT"], os.path.realpath(path) + os.sep
    stays = [checkout, sys.prefix, sys.base_prefix, os.path.dirname(__file__)]
    if not os.path.isabs(path) or "-packages" + os.sep in real:
        return path
    # Of folders that lie within one another, the innermost decides.
    for folder in sorted(
        stays + os.environ["DECAPOD_WORKTREES"].split("\n"), key=len, reverse=True
    ):
        top = os.path.realpath(folder) + os.sep
        if real.startswith(top):
            return (
                path
                if folder in stays
                else os.path.normpath(os.path.join(checkout, real[len(top) :]))
            )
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

    spec = PathFinder.find_spec(
        "sitecustomize", [path for path in sys.path if not path.endswith("gate_site")]
    )
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if "DECAPOD_CHECKOUT" in os.environ:
    _redirect()
_run_the_one_that_this_hides()
