"""Fitting into coding agents' own settings and hooks."""
