"""Asking about the past: `proof audit` and `why`."""
