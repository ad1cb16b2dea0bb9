"""Asking the judge, running the gates that it finds missing, and approving."""
