"""Build files that are pinned except for their dependencies: a module for each kind."""
