"""Sending verified work on: to the trunk, or to a pull request."""
