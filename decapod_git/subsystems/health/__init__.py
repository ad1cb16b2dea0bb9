"""Statements about the trunk, whose state follows from the attestations."""
