"""A reader for each tracker whose tasks can be imported."""
