"""Firing reflexes. With no daemon, that happens in the course of agents' own calls."""
