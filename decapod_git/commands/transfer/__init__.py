"""Moving tasks in from other trackers, and out again."""
