"""Putting the tool into a repository, checking it there, and taking it out."""
