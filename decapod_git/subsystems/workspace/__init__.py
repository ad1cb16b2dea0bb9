"""Worktrees that belong to an agent and a task."""
