"""Local servers that stand in for the forges which cannot be run here."""
