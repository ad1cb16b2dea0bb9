"""The rules. Each is a function of a Case that gives a Finding, or None if it is satisfied."""
