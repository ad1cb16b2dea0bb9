"""Driving a coding agent's command line through tasks."""
