"""Turning a person's wishes into a spec, one question at a time."""
