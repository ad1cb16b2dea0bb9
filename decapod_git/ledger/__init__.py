"""Streams of events under refs/decapod/: appending, merging, syncing, replaying and indexing."""
