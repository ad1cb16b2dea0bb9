"""What joins several subjects: start, done, land, status, the hooks and the like."""
