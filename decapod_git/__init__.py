"""Tasks, proofs and gates for coding agents, kept in git."""

__version__ = "0.2.0"
