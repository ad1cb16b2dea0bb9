"""What the tool puts into a repository: hooks, files and a detected policy."""
