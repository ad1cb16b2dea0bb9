"""The record of overrides, and the history of all streams."""
