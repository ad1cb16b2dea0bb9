"""The CI job that makes proof a required check on a forge."""
