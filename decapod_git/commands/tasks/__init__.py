"""A task's way from ready to verified, or to a person."""
