"""Many agents and clones: sync, heartbeats and what they must be told."""
