"""The project's conventions: defaults for its languages, and its own overrides."""
