"""Detached runs: a `done` or a `land` that goes on in a process of its own."""
