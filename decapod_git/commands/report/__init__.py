"""One page for the person."""
