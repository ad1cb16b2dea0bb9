"""Trigger-to-action rules. With no daemon, they fire in the course of agents' own calls."""
